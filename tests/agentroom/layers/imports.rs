//! Which file of a crate imports which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::source::{Mention, Names, mentions};

/// The files of a crate, each under its module's path.
pub struct Crate(BTreeMap<Names, Vec<Mention>>);

impl Crate {
    pub fn read(src: &Path) -> Self {
        let mut files = Vec::new();
        for entry in ignore::WalkBuilder::new(src).standard_filters(false).build() {
            let path = entry.unwrap().into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(src).unwrap().to_str().unwrap().to_owned();
                files.push((name, fs::read_to_string(&path).unwrap()));
            }
        }
        Self::of(files.iter().map(|(name, code)| (name.as_str(), code.as_str())))
    }

    pub fn of<'a>(files: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let module = |name: &str| match name {
            "lib.rs" | "main.rs" => Names::new(),
            _ => name.trim_end_matches(".rs").trim_end_matches("/mod").split('/').map(String::from).collect(),
        };
        Self(files.into_iter().map(|(name, code)| (module(name), mentions(code))).collect())
    }

    /// The modules that the root declares.
    pub fn layers(&self) -> BTreeSet<&str> {
        self.0.keys().filter_map(|file| file.first()).map(String::as_str).collect()
    }

    /// Each file with a file that defines something it names. Left out are tests, which may put
    /// any parts together, a parent's re-exports, and a child's use of what its parents define.
    pub fn imports(&self) -> BTreeSet<(&Names, &Names)> {
        let mut imports = BTreeSet::new();
        for (file, mentions) in &self.0 {
            for mention in mentions {
                let is_test = file.iter().chain(&mention.within).any(|name| name == "tests");
                let Some(source) = self.resolve(file, mention, &[]) else { continue };
                let is_passed_up = mention.is_reexport && source.starts_with(file);
                if !is_test && !is_passed_up && !file.starts_with(source) {
                    imports.insert((file, source));
                }
            }
        }
        imports
    }

    /// The file that defines what a mention, with `more` names after it, leads to. `None` for
    /// another crate, or for a name that is already in scope.
    fn resolve(&self, file: &Names, mention: &Mention, more: &[String]) -> Option<&Names> {
        let path = [&mention.path, more].concat();
        let mut module = [&file[..], &mention.within].concat();
        for (at, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if at == 0 => return None,
                _ => match self.binding(&module, name) {
                    Some(import) => return self.resolve(&module, import, &path[at + 1..]),
                    None => break,
                },
            }
        }
        // An inline module lies in the file of its parent.
        (0..=module.len()).rev().find_map(|len| Some(self.0.get_key_value(&module[..len])?.0))
    }

    /// The `use` by which a file has a name.
    fn binding(&self, file: &Names, name: &str) -> Option<&Mention> {
        let mut mentions = self.0.get(file)?.iter();
        mentions.find(|mention| mention.within.is_empty() && mention.binds.as_deref() == Some(name))
    }
}
