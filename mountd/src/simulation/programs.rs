//! The calls that programs make, as `fs` would pass them on to the workspace.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, RenameFlags};

use crate::error::Result;
use crate::folder::{Stamp, if_present};
use crate::identity::Caller;
use crate::workspace::{Class, DraftId, Workspace};

/// The ways in which programs put a whole text into a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Truncate,
    /// A shell's redirection, which closes a descriptor before it writes.
    Redirect,
    /// Writes over the old text, and then cuts the file to length.
    Overwrite,
    TemporaryFile,
    /// Renames the file to an ignored backup, and creates it again.
    Backup,
    DeleteAndCreate,
    /// Adds the text instead.
    Append,
}

pub const WHOLE_FILE_STYLES: [Style; 6] = [
    Style::Truncate,
    Style::Redirect,
    Style::Overwrite,
    Style::TemporaryFile,
    Style::Backup,
    Style::DeleteAndCreate,
];

#[derive(Debug)]
enum Call {
    /// With `O_CREAT`.
    Open(PathBuf, OFlags),
    Write(Option<u64>, Vec<u8>),
    Truncate(u64),
    Flush,
    /// The last `close()`, which returns before the workspace hears that it was the last.
    Close,
    Rename(PathBuf, PathBuf),
    Unlink(PathBuf),
}

/// One save, as the calls that are still to be made.
pub struct Program {
    caller: Caller,
    calls: VecDeque<Call>,
    draft: Option<DraftId>,
    /// How many calls are left once the writer has been told that the save is done.
    left_when_saved: usize,
}

/// `None` if there is no file.
pub fn read(workspace: &mut Workspace, path: &Path, reader: Caller) -> Result<Option<String>> {
    workspace.fill_placeholder(path)?;
    let Some(mut file) = if_present(workspace.folder().open_to_read(path))? else { return Ok(None) };
    workspace.note_read(path, reader, Stamp::from(&file.metadata()?));
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    Ok(Some(text))
}

impl Program {
    pub fn saving(caller: Caller, path: &Path, text: &str, style: Style) -> Self {
        let beside = |suffix: &str| PathBuf::from(format!("{}{suffix}", path.display()));
        let temporary = beside(&format!(".tmp{}", caller.process.pid));
        let backup = beside("~");
        let (first_half, second_half) = text.as_bytes().split_at(text.len() / 2);
        let truncating = |path: &Path| Call::Open(path.into(), OFlags::WRONLY | OFlags::TRUNC);
        let mut calls = match style {
            Style::Truncate => vec![truncating(path)],
            Style::Redirect => vec![truncating(path), Call::Flush],
            Style::Overwrite => vec![Call::Open(path.into(), OFlags::RDWR)],
            Style::TemporaryFile => vec![truncating(&temporary)],
            Style::Backup => vec![Call::Rename(path.into(), backup.clone()), truncating(path)],
            Style::DeleteAndCreate => vec![Call::Unlink(path.into()), truncating(path)],
            Style::Append => vec![Call::Open(path.into(), OFlags::WRONLY | OFlags::APPEND)],
        };
        if style == Style::Append {
            calls.push(Call::Write(None, text.into()));
        } else {
            calls.push(Call::Write(Some(0), first_half.into()));
            calls.push(Call::Write(Some(first_half.len() as u64), second_half.into()));
        }
        match style {
            Style::Overwrite => calls.extend([Call::Truncate(text.len() as u64), Call::Close]),
            Style::TemporaryFile => calls.extend([Call::Close, Call::Rename(temporary, path.into())]),
            Style::Backup => calls.extend([Call::Close, Call::Unlink(backup)]),
            _ => calls.push(Call::Close),
        }
        Self {
            caller,
            calls: calls.into(),
            draft: None,
            left_when_saved: usize::from(style == Style::Backup),
        }
    }

    pub fn caller(&self) -> Caller {
        self.caller
    }

    pub fn has_saved(&self) -> bool {
        self.calls.len() <= self.left_when_saved
    }

    /// How many calls it can make without having saved.
    pub fn calls_before_save(&self) -> usize {
        self.calls.len().saturating_sub(self.left_when_saved + 1)
    }

    /// Makes up to `most` calls. After a failure the program ends, which closes its file.
    pub fn run(&mut self, workspace: &mut Workspace, most: usize) -> Result<()> {
        for _ in 0..most {
            let Some(call) = self.calls.pop_front() else { break };
            if let Err(error) = self.make(workspace, &call) {
                self.calls.push_front(call);
                if let Some(draft) = self.draft.take() {
                    let _ = workspace.flush(draft);
                    let _ = workspace.close(draft);
                }
                return Err(error);
            }
        }
        Ok(())
    }

    fn make(&mut self, workspace: &mut Workspace, call: &Call) -> Result<()> {
        let caller = self.caller;
        let draft = self.draft.ok_or(rustix::io::Errno::BADF);
        let exists = |workspace: &Workspace, path: &Path| workspace.folder().pin(path).is_ok();
        match call {
            Call::Open(path, flags) if exists(workspace, path) => {
                self.draft = Some(workspace.open_draft(path, *flags, caller)?);
            }
            Call::Open(path, flags) => {
                self.draft = Some(workspace.create(path, *flags, Mode::from_raw_mode(0o644), caller)?);
            }
            Call::Write(offset, bytes) => workspace.write(draft?, *offset, bytes)?,
            Call::Truncate(len) => workspace.resize(draft?, *len)?,
            Call::Flush => workspace.flush(draft?)?,
            Call::Close => {
                workspace.flush(draft?)?;
                self.draft = None;
                // Nobody hears of a failure from here on.
                let _ = workspace.close(draft?);
            }
            // A teammate's save may have taken the file away for a moment.
            Call::Rename(path, _) | Call::Unlink(path) if !exists(workspace, path) => {}
            Call::Rename(from, to) => workspace.rename(from, to, RenameFlags::empty(), caller)?,
            Call::Unlink(path) if workspace.class(path) == Class::Plain => workspace.unlink_plain(path)?,
            Call::Unlink(path) => workspace.unlink(path, caller)?,
        }
        Ok(())
    }
}
