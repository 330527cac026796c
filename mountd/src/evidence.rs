//! The reasons for which a save gets its base.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a save was taken to start from the version that it did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Evidence {
    /// The file was new or deleted, or it is no text.
    NothingToMerge,
    /// The file is one that does not merge, or was written in place.
    Unmerged,
    /// git wrote it.
    Git,
    /// The writer only appended.
    Appended,
    /// The save equals the file.
    Unchanged,
    /// It was written behind the mount.
    Outside,
    /// No teammate had saved the file since the writer last had it.
    Alone,
    /// The writer changed a part of the file that it had open.
    Opened,
    /// A hook announced an edit tool.
    AnnouncedEdit,
    /// The program had only one version.
    OnlyRead,
    /// The program read several versions, and the save does not prove that it took in a later one.
    EarlierRead,
    /// The program read several versions, and the save holds a part of a later one's changes.
    Reloaded,
    /// The user's program reloaded, and the save only takes changes back.
    TookBack,
    /// The user saved a second time without changes that were kept the first time.
    Insisted,
    /// The agent's last look.
    Look,
    /// The agent has not looked at the file since it joined.
    Joined,
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NothingToMerge => "the file was new, deleted or no text, so there was nothing to merge",
            Self::Unmerged => "the file does not merge or was written in place, so the last save wins",
            Self::Git => "git wrote it, and git writes exactly what it means to",
            Self::Appended => "the writer only appended",
            Self::Unchanged => "the save equals what the file held",
            Self::Outside => "it was written behind the mount, over what the project folder held",
            Self::Alone => "nobody else had saved the file since the writer last had it",
            Self::Opened => "the writer changed a part of the version that it had opened",
            Self::AnnouncedEdit => "a hook announced an edit tool, which read that version",
            Self::OnlyRead => "the program that saved had read or written only that version",
            Self::EarlierRead => {
                "the program had that version, and the save does not prove that it took in what it read later"
            }
            Self::Reloaded => "the program read the file again, and the save holds a part of what was new",
            Self::TookBack => "the program had reloaded the file, and the save only takes changes back",
            Self::Insisted => {
                "changes were kept against the program's last save, and it saved without them again"
            }
            Self::Look => "the writer last looked at that version; other reads allow no removal",
            Self::Joined => "the writer has not looked at the file, which stood like that when it joined",
        })
    }
}
