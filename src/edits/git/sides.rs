//! Both sides of each file that differs between two trees.

use mountd::Content;

use super::repository::Repository;
use super::tree::{Mode, path_of, records};
use crate::failure::Result;
use crate::protocol::Difference;

/// At least one of them is there.
pub struct Sides {
    pub old: Option<Side>,
    pub new: Option<Side>,
}

#[derive(Hash)]
pub struct Side {
    pub path: String,
    pub mode: u32,
    pub bytes: Vec<u8>,
}

impl From<Difference> for Sides {
    fn from(Difference { path, before, after, mode, .. }: Difference) -> Self {
        let side = |content: Content| {
            let mode = match content {
                Content::Absent => return None,
                Content::Link(_) => Mode::Link,
                _ if mode & 0o100 != 0 => Mode::Executable,
                _ => Mode::Ordinary,
            };
            // What was too large to keep is shown like binary data.
            Some(Side {
                path: path.encode(),
                mode: mode as u32,
                bytes: content.bytes().unwrap_or(b"\0").into(),
            })
        };
        Self { old: side(before), new: side(after) }
    }
}

pub fn between(repository: &Repository, commit: Option<&str>, tree: &str) -> Result<Vec<Sides>> {
    let parent = repository.tree_id(commit)?;
    let listing = repository.git().run(&[&"diff-tree", &"-r", &"-z", &"--find-renames", &parent, &tree])?;
    let mut files = Vec::new();
    let mut wanted = Vec::new();
    let mut records = records(&listing);
    while let Some(facts) = records.next()
        && let [old_mode, new_mode, old_id, new_id, status] =
            String::from_utf8_lossy(&facts[1..]).split(' ').collect::<Vec<_>>()[..]
        && let Some(old_path) = records.next()
        && let Some(new_path) = if status.starts_with('R') { records.next() } else { Some(old_path) }
    {
        let mut side = |path: &[u8], mode: &str, id: &str| {
            if mode == "000000" {
                return None;
            }
            let mode = Mode::parse(mode);
            if mode != Mode::Submodule {
                wanted.push(id.to_owned());
            }
            let path = path_of(path);
            let path =
                repository.in_room(&path).map_or_else(|| repository.shown(&path), |path| path.encode());
            Some(Side { path, mode: mode as u32, bytes: format!("Commit {id}\n").into() })
        };
        files.push(Sides { old: side(old_path, old_mode, old_id), new: side(new_path, new_mode, new_id) });
    }

    let sides = files.iter_mut().flat_map(|file| file.old.iter_mut().chain(&mut file.new));
    let sides = sides.filter(|side| side.mode != Mode::Submodule as u32);
    for (side, blob) in sides.zip(repository.blobs(&wanted)?) {
        side.bytes = blob;
    }
    Ok(files)
}
