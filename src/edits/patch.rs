//! Differences as a patch. git writes it, since git is to read it: names, modes, links and binary data.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use mountd::Content;

use crate::failure::{Failure, Result};
use crate::protocol::Difference;
use crate::system::git::Git;
use crate::system::scratch::scratch;

/// One pack that is neither compressed nor synced is the quickest store for many files.
const SETTINGS: &str = "'core.abbrev=7' 'core.fsync=none' 'pack.compression=0' 'fastimport.unpackLimit=0'";
/// git searches a folder's entries for each file that it adds, so this many are compared at a time.
const BATCH: usize = 500;

pub fn patch(differences: &[Difference]) -> Result<Vec<u8>> {
    let (unkept, mut kept): (Vec<_>, Vec<_>) =
        differences.iter().partition(|it| [&it.before, &it.after].contains(&&Content::Unkept));
    for Difference { path, .. } in unkept {
        let left_out = Failure::new(format!("{path} is too large for the history"), "It is left out.");
        eprintln!("agentroom: {left_out}");
    }
    let mut commits = Vec::new();
    // As git orders them.
    kept.sort_by_key(|difference| difference.path.as_ref().as_os_str().as_bytes());
    for batch in kept.chunks(BATCH) {
        add_commit(&mut commits, "before", batch, |difference| &difference.before);
        add_commit(&mut commits, "after", batch, |difference| &difference.after);
    }

    let folder = scratch()?;
    let git = Git::at(folder.path())
        .with("GIT_DIR", folder.path())
        .with("GIT_CONFIG_GLOBAL", "/dev/null")
        .with("GIT_CONFIG_NOSYSTEM", "1")
        .with("GIT_CONFIG_PARAMETERS", SETTINGS);
    git.run(&[&"init", &"--quiet", &"--bare", &"--template="])?;
    git.exchange(&[&"fast-import", &"--quiet", &"--depth=0"], &commits, &[0])?;
    let patch = git.run(&[
        &"log",
        &"--all",
        &"--reverse",
        &"--grep=after",
        &"--format=",
        &"--no-renames",
        &"--no-ext-diff",
        &"--binary",
    ])?;
    Ok(with_released_headers(&patch))
}

/// Scripts compare these bytes: the header of a deleted file names its old side twice, and that of a new file its new side.
fn with_released_headers(patch: &[u8]) -> Vec<u8> {
    const HEADER: &[u8] = b"diff --git ";
    let mut result = Vec::with_capacity(patch.len());
    let mut lines = patch.split_inclusive(|&byte| byte == b'\n').peekable();
    while let Some(line) = lines.next() {
        // Both names are equally long, and each is followed by one byte.
        let names = line.strip_prefix(HEADER).map(|names| names.split_at(names.len() / 2));
        let name = match (names, lines.peek()) {
            (Some((old, _)), Some(next)) if next.starts_with(b"deleted file") => &old[..old.len() - 1],
            (Some((_, new)), Some(next)) if next.starts_with(b"new file") => &new[..new.len() - 1],
            _ => {
                result.extend(line);
                continue;
            }
        };
        result.extend([HEADER, name, b" ", name, b"\n"].concat());
    }
    result
}

/// In the language of `git fast-import`.
fn add_commit(
    stream: &mut Vec<u8>,
    message: &str,
    differences: &[&Difference],
    side: fn(&Difference) -> &Content,
) {
    stream.extend(b"commit refs/heads/patch\ncommitter agentroom <> 0 +0000\n");
    stream.extend(format!("data {}\n{message}\ndeleteall\n", message.len()).bytes());
    for difference in differences {
        let content = side(difference);
        let Some(bytes) = content.bytes() else { continue };
        let mode = match content {
            Content::Link(_) => "120000",
            _ if difference.mode & 0o100 != 0 => "100755",
            _ => "100644",
        };
        let path = quoted(difference.path.as_ref());
        stream.extend(format!("M {mode} inline {path}\ndata {}\n", bytes.len()).bytes());
        stream.extend(bytes);
    }
}

fn quoted(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\".contains(&byte) => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(path.as_os_str().as_bytes().iter().map(escape)))
}
