//! Lists the bundled tasks and starters, so that an installed binary has them.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// What somebody who has tried a starter leaves in it.
const BUILT: [&str; 2] = ["node_modules", "dist"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut list = String::new();
    for folder in ["tasks", "repos"] {
        println!("cargo::rerun-if-changed={folder}");
        add(folder.as_ref(), &mut list)?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("bundle.rs"), format!("&[{list}]"))?)
}

fn add(path: &Path, list: &mut String) -> Result<(), Box<dyn Error>> {
    if path.is_file() {
        writeln!(list, r#"({path:?}, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/", {path:?}))),"#)?;
    } else if !BUILT.iter().any(|name| path.ends_with(name)) {
        let mut children =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        children.sort();
        children.iter().try_for_each(|child| add(child, list))?;
    }
    Ok(())
}
