//! Puts the files of `page/` together into one document.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Serialize;
use uuid::Uuid;

use crate::failure::{Failure, Result};

macro_rules! scripts {
    ($($name:ident)+) => { concat!($(include_str!(concat!("page/", stringify!($name), ".js"))),+) };
}

/// Each comes after those that it imports. They become one module, so their top-level names must differ.
const SCRIPTS: &str = scripts!(
    dom room story state source actions parts code colours diff needs channel agents tree overview file timeline
    graph contracts task board patch verdict review replay header scrolling main
);
/// `page/vendor/README.md` has their origins and licences.
const LIBRARIES: &str =
    concat!(include_str!("page/vendor/dagre.min.js"), "\n", include_str!("page/vendor/highlight.min.js"));
const STYLE: &str = include_str!("page/style.css");
pub const SETUP: &str = r#"<script id="setup" type="application/json">"#;
/// The style comes before the setup, and may have been longer in another release.
const LONGEST_HEAD: u64 = 1 << 20;

/// Replaces no file but an earlier page of the same kind, which has `mark` in it.
pub fn write_page(file: &Path, html: &str, mark: &str) -> Result<()> {
    let is_page = || {
        let mut head = Vec::new();
        File::open(file).and_then(|file| file.take(LONGEST_HEAD).read_to_end(&mut head)).is_ok()
            && head.starts_with(b"<!doctype html>")
            && String::from_utf8_lossy(&head).contains(mark)
    };
    if file.metadata().is_ok_and(|meta| meta.is_file() && meta.len() > 0) && !is_page() {
        let cause = format!("{} is there already, and is no export", file.display());
        return Err(Failure::new(cause, "Give another name, such as page.html, or delete it first."));
    }
    std::fs::write(file, html).map_err(|error| Failure::cannot_write(file, error))
}

/// `Setup` in `page/types.d.ts`.
#[derive(Serialize)]
pub struct Page<'a, R> {
    pub title: &'a str,
    /// Stands above every view.
    pub notice: Option<&'a str>,
    /// Without one, the page asks the server.
    pub recording: Option<&'a R>,
}

impl<R: Serialize> Page<'_, R> {
    pub fn html(&self) -> Result<String> {
        // No text of an agent's can then end the element that holds it.
        let setup = serde_json::to_string(self)?.replace('<', r"\u003c");
        let script: String =
            SCRIPTS.split_inclusive('\n').filter(|line| !line.starts_with("import ")).collect();
        let nonce = Uuid::new_v4().simple();
        let server = if self.recording.is_some() { "'none'" } else { "'self'" };
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src {server}; \
             img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        );
        Ok(format!(
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>agentroom</title>
<link rel="icon" href="data:,">
<style nonce="{nonce}">{STYLE}</style>
{SETUP}{setup}</script>
<script nonce="{nonce}">{LIBRARIES}</script>
<script type="module" nonce="{nonce}">{script}</script>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
"#
        ))
    }
}
