//! Follows the home's `HEAD`.

use std::io::Write;
use std::time::Duration;

use serde_bytes::ByteBuf;

use super::Guest;
use crate::edits::git::mirror::Mirror;
use crate::failure::Result;
use crate::protocol::machines::{Call, GitHead, Pack};

const INTERVAL: Duration = Duration::from_millis(250);
/// `HEAD` here is compared with the home's at every this many rounds, since that runs git.
const ROUNDS_PER_COMPARISON: u64 = 20;
/// For the home to pack a large repository.
const PACK_TIME: Duration = Duration::from_secs(30 * 60);
const PIECE_TIME: Duration = Duration::from_secs(120);

/// The home's `HEAD` as it was last followed.
pub type Following = Option<GitHead>;

impl Guest {
    pub(super) fn keep_following_git(&self) {
        for round in (0..).take_while(|_| self.goes_on()) {
            let followed = self.follow_git();
            if followed.as_ref().is_ok_and(|has_moved| *has_moved)
                || followed.is_err()
                || round % ROUNDS_PER_COMPARISON == 0
            {
                let failed =
                    followed.err().map(|failure| format!("HEAD cannot follow the home's: {failure}"));
                let trouble = failed.or_else(|| self.divergence());
                self.contact.lock().git_trouble = trouble;
            }
            std::thread::sleep(INTERVAL);
        }
    }

    /// Returns whether the home's `HEAD` had moved.
    pub(super) fn follow_git(&self) -> Result<bool> {
        let mut following = self.git.lock();
        let Some(head) = self.line().ok().and_then(|(_, beat)| beat.head.clone()) else { return Ok(false) };
        if following.as_ref() == Some(&head) {
            return Ok(false);
        }
        let mirror = Mirror::at(&self.daemon.label.project);
        // A remount alone is no reason to undo what was staged here.
        if following.is_some() || !mirror.has_followed(&head) {
            mirror.follow(&self.fetch_objects(&mirror, &head)?)?;
            mirror.refresh_index();
            // What git now tracks is no longer ignored.
            self.files().retry_missing();
        }
        *following = Some(head);
        Ok(true)
    }

    pub(super) fn move_head(&self, mirror: &Mirror, head: GitHead) -> Result<()> {
        mirror.follow(&head)?;
        *self.git.lock() = Some(head);
        Ok(())
    }

    /// Returns the `HEAD` whose objects are here, which may be a later one.
    pub(super) fn fetch_objects(&self, mirror: &Mirror, head: &GitHead) -> Result<GitHead> {
        mirror.make_unless_there(head)?;
        let Some(haves) = mirror.haves_for(head)? else { return Ok(head.clone()) };
        let pack: Pack = self.call(Call::Pack { haves }, PACK_TIME)?;
        let mut file = tempfile::tempfile_in(&self.daemon.label.state)?;
        loop {
            let piece: ByteBuf = self.call(Call::Piece { offset: file.metadata()?.len() }, PIECE_TIME)?;
            if piece.is_empty() {
                break;
            }
            file.write_all(&piece)?;
        }
        mirror.take_pack(&pack, file)?;
        Ok(pack.head)
    }

    fn divergence(&self) -> Option<String> {
        let following = self.git.lock();
        let home = following.as_ref()?;
        let is_apart = Mirror::at(&self.daemon.label.project).head()?.commit != home.commit;
        is_apart.then(|| {
            "git has moved HEAD away from the home's, and its commits reach nobody. \
             Run `git reset agentroom/home`, and use `agentroom commit`."
                .into()
        })
    }
}
