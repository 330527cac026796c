//! Between a blob and the text of its working file: line ends, encodings, `$Id$` and filters.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::io::{BufRead, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::index::Index;
use super::repository::Repository;
use super::tree::{Changes, Entry, records};
use crate::failure::{Failure, Result};
use crate::system::scratch::scratch;

/// The attributes by which a working file may differ from its blob.
const CONVERTING: [&str; 6] = ["text", "eol", "crlf", "filter", "ident", "working-tree-encoding"];

/// What git does to one path when it is added.
pub struct Conversion {
    pub changes_line_ends: bool,
    /// A filter or `ident` may drop text, so that many working files give one blob.
    pub is_lossy: bool,
}

impl Repository {
    pub fn conversion(&self, path: &Path) -> Result<Conversion> {
        let listing = self.git().run(&[
            &"check-attr",
            &"-z",
            &"text",
            &"eol",
            &"crlf",
            &"filter",
            &"ident",
            &"--",
            &path,
        ])?;
        let fields: Vec<&[u8]> = records(&listing).collect();
        let value = |name: &str| fields.chunks_exact(3).find(|it| it[1] == name.as_bytes()).map(|it| it[2]);
        let is_unset = |name: &str| value(name) == Some(b"unset");
        let is_set = |name: &str| !is_unset(name) && value(name) != Some(b"unspecified");
        let is_automatic = self.setting("core.autocrlf").is_some_and(|value| value != "false");
        Ok(Conversion {
            changes_line_ends: !is_unset("text")
                && (is_automatic || ["text", "eol", "crlf"].into_iter().any(is_set)),
            is_lossy: is_set("filter") || is_set("ident"),
        })
    }

    /// As git would check it out.
    pub fn checked_out(&self, path: &Path, entry: &Entry) -> Result<Vec<u8>> {
        self.git().run(&[&"cat-file", &"--filters", &path_option(path), &entry.id])
    }

    /// Of these files, those that git checks out just as they are stored, with their bytes. This takes three
    /// runs of git, however many there are.
    pub fn unconverted(&self, files: &[(&Path, &Entry)]) -> Result<HashMap<(PathBuf, String), Vec<u8>>> {
        if files.is_empty() || self.setting("core.autocrlf").is_some_and(|value| value != "false") {
            return Ok(HashMap::new());
        }
        let paths = Vec::from_iter(files.iter().flat_map(|(path, _)| [path.as_os_str().as_bytes(), b"\0"]));
        let listing =
            self.git().exchange(&[&"check-attr", &"-z", &"--all", &"--stdin"], &paths.concat(), &[0])?;
        let fields = Vec::from_iter(listing.split(|&byte| byte == 0));
        let converted =
            fields.chunks_exact(3).filter(|it| CONVERTING.iter().any(|name| name.as_bytes() == it[1]));
        let converted: HashSet<&[u8]> = converted.map(|it| it[0]).collect();
        let plain = files.iter().filter(|(path, _)| !converted.contains(path.as_os_str().as_bytes()));
        let keys = Vec::from_iter(plain.map(|(path, entry)| (path.to_path_buf(), entry.id.clone())));
        let blobs = self.blobs(&Vec::from_iter(keys.iter().map(|(_, id)| id.clone())))?;
        Ok(keys.into_iter().zip(blobs).collect())
    }

    pub fn blobs(&self, ids: &[String]) -> Result<Vec<Vec<u8>>> {
        let wanted: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        let printed =
            self.git().exchange(&[&"cat-file", &"--batch=%(objectsize)"], wanted.as_bytes(), &[0])?;
        let mut printed = printed.as_slice();
        let mut next = |id: &String| {
            let mut size = String::new();
            printed.read_line(&mut size)?;
            let size = size
                .trim_end()
                .parse()
                .map_err(|_| Failure::internal(format!("git lacks the object {id}")))?;
            let mut blob = vec![0; size];
            printed.read_exact(&mut blob)?;
            printed.skip_until(b'\n')?;
            Ok(blob)
        };
        ids.iter().map(&mut next).collect()
    }

    /// The id that a working file with `text` would get.
    pub fn id_of(&self, path: &Path, text: &[u8]) -> Result<String> {
        self.word(&[&"hash-object", &"--stdin", &path_option(path)], text)
    }

    /// Stores `text` as `git add` would a working file whose entry in the index is `old`. Returns its id.
    pub fn store_text(&self, path: &Path, old: Option<&Entry>, text: &[u8]) -> Result<String> {
        match old {
            Some(old) if old.mode.is_file() && has_crlf(text) && has_crlf(&self.blob(old)?) => {
                self.store_over_crlf(path, old, text)
            }
            _ => self.word(&[&"hash-object", &"-w", &"--stdin", &path_option(path)], text),
        }
    }

    /// `git add` keeps the CRLF of a file that has some in the index, and `hash-object` reads no index. So this
    /// adds the text in a working tree that holds only it and its attributes.
    fn store_over_crlf(&self, path: &Path, old: &Entry, text: &[u8]) -> Result<String> {
        let top = scratch()?;
        fs::create_dir_all(top.path().join(path.parent().unwrap_or(path)))?;
        for attributes in path.ancestors().skip(1).map(|folder| folder.join(".gitattributes")) {
            if let Ok(rules) = fs::read(self.top().join(&attributes)) {
                fs::write(top.path().join(attributes), rules)?;
            }
        }
        fs::write(top.path().join(path), text)?;

        let index = Index::of(self, None)?;
        index.change(&Changes::from([(path.into(), Some(old.clone()))]))?;
        let git = index.git().with("GIT_DIR", self.git_folder()).with("GIT_WORK_TREE", top.path());
        git.run(&[&"-C", &top.path(), &"update-index", &"--", &path])?;
        let stored = OsString::from_iter([":0:".as_ref(), path.as_os_str()]);
        Ok(index.git().line(&[&"rev-parse", &stored], &[])?.display().to_string())
    }
}

fn path_option(path: &Path) -> OsString {
    OsString::from_iter(["--path=".as_ref(), path.as_os_str()])
}

fn has_crlf(text: &[u8]) -> bool {
    text.windows(2).any(|pair| pair == b"\r\n")
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// The end that most lines of a text have.
pub fn usual_line_end(text: &[u8]) -> &'static [u8] {
    let count = |end: &[u8]| lines(text).filter(|line| line.ends_with(end)).count();
    if 2 * count(b"\r\n") > count(b"\n") { b"\r\n" } else { b"\n" }
}

pub fn with_line_ends(text: &[u8], end: &[u8]) -> Vec<u8> {
    let mut converted = Vec::with_capacity(text.len());
    for line in lines(text) {
        match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
            Some(bare) => converted.extend(bare.iter().chain(end)),
            None => converted.extend(line),
        }
    }
    converted
}
