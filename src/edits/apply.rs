//! Carries out a restore through the mount, where it is a save like any other.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use mountd::Content;
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::path::RoomPath;
use crate::protocol::{Difference, Plan, Request};

/// Makes `path` hold `content`. A new file gets `mode`.
pub fn put(path: &Path, content: &Content, mode: u32) -> io::Result<()> {
    let is_link = matches!(content, Content::Link(_));
    // A plain file is written in place, so that the save merges. A link can only be replaced.
    let must_go =
        |old: fs::Metadata| !old.is_dir() && (old.is_symlink() || is_link || *content == Content::Absent);
    if path.symlink_metadata().is_ok_and(must_go) {
        fs::remove_file(path)?;
    }
    let Some(bytes) = content.bytes() else { return Ok(()) };
    create_folder_of(path)?;
    if is_link {
        return std::os::unix::fs::symlink(OsStr::from_bytes(bytes), path);
    }
    File::options().write(true).create(true).truncate(true).mode(mode).open(path)?.write_all(bytes)
}

fn create_folder_of(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

impl Plan {
    /// Refuses what cannot be done whole.
    pub fn check(&self, top: &Path) -> Result<()> {
        if let Some(lost) =
            self.differences.iter().find(|it| it.after == Content::Unkept && it.before != it.after)
        {
            let cause = format!("the earlier version of {} was too large to keep", lost.path);
            return Err(Failure::new(cause, "Give a path, to restore other files without it."));
        }
        if let Some(blocked) = self
            .differences
            .iter()
            .find(|it| top.join(&it.path).symlink_metadata().is_ok_and(|meta| meta.is_dir()))
        {
            return Err(Failure::new(format!("{} is a folder now", blocked.path), "Move it away first."));
        }
        let is_vacated = |path: &RoomPath| {
            self.renames.iter().any(|(from, _)| path.as_ref().starts_with(from))
                || self.differences.iter().any(|it| it.path == *path && it.after == Content::Absent)
        };
        match self.renames.iter().find(|(_, to)| top.join(to).symlink_metadata().is_ok() && !is_vacated(to)) {
            Some((from, to)) => Err(Failure::new(
                format!("{from} cannot go back to {to}, which is taken"),
                "Move that away first.",
            )),
            None => Ok(()),
        }
    }

    /// Returns false, with nothing changed, if a teammate has saved one of the files since the plan was made.
    pub fn apply_as_restore(&self, client: &Client) -> Result<bool> {
        let renamed = self.renames.iter().map(|(_, to)| to);
        let paths = self.differences.iter().map(|it| &it.path).chain(renamed).cloned().collect();
        client.call::<()>(&Request::Restoring { paths })?;
        let applied = self.apply(&client.label().mountpoint);
        client.call::<()>(&Request::Restoring { paths: Vec::new() }).and(applied)
    }

    fn apply(&self, top: &Path) -> Result<bool> {
        // These reads are the bases of the saves, so what a teammate saves from here on is merged.
        let is_current = |Difference { path, before, .. }: &Difference| match before {
            Content::Text(text) => fs::read(top.join(path)).is_ok_and(|now| now == *text),
            _ => true,
        };
        if !self.differences.iter().all(is_current) {
            return Ok(false);
        }
        let failed = |path| {
            move |error| {
                Failure::new(
                    format!("cannot restore {path}: {error}"),
                    "Remove the cause, and run this again.",
                )
            }
        };
        for Difference { path, after, mode, .. } in self.differences.iter().filter(|it| it.before != it.after)
        {
            put(&top.join(path), after, *mode).map_err(failed(path))?;
        }
        for (from, to) in self.renames.iter().filter(|(from, _)| top.join(from).symlink_metadata().is_ok()) {
            let target = top.join(to);
            create_folder_of(&target).map_err(failed(to))?;
            renameat_with(CWD, top.join(from), CWD, target, RenameFlags::NOREPLACE)
                .map_err(io::Error::from)
                .map_err(failed(to))?;
        }
        Ok(true)
    }
}
