//! A mounted room, as all tabs of one `view` follow it.

use std::sync::Arc;
use std::time::Duration;

use mountd::AgentName;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde::Serialize;
use uuid::Uuid;

use super::feed::{Feed, Item};
use super::need::Need;
use super::recording::Captions;
use super::source::Source;
use crate::client::Client;
use crate::event::Seq;
use crate::failure::{Failure, Result};
use crate::places::Label;
use crate::protocol::{Request, UnderWay};

/// So that the page can draw while a long log is still loading.
const MOST_ITEMS_AT_ONCE: usize = 10_000;
/// A daemon that is suspended must not gather a waiting thread for each poll.
const PATIENCE: Duration = Duration::from_secs(3);

pub type Narrator = Arc<Mutex<Captions>>;

pub struct Live {
    pub client: Client,
    followed: Mutex<Followed>,
    narrator: Narrator,
}

struct Followed {
    feed: Feed,
    daemon: u32,
    /// Another mount may have another log, so the page begins anew with each.
    mount: Uuid,
}

/// `Update` in `page/types.d.ts`.
#[derive(Serialize)]
struct Update<'a> {
    mount: Uuid,
    items: &'a [Item],
    is_last: bool,
    present: Present,
}

#[derive(Default, Serialize)]
struct Present {
    needs: Vec<Card>,
    branch: Option<String>,
    members: Vec<Member>,
    machines: Vec<Machine>,
    under_way: Vec<UnderWay>,
    captions: Captions,
}

#[derive(Serialize)]
struct Machine {
    name: AgentName,
    is_connected: bool,
    summary: String,
}

#[derive(Serialize)]
struct Card {
    key: String,
    buttons: Vec<String>,
    #[serde(flatten)]
    need: Need,
}

#[derive(Serialize)]
struct Member {
    name: AgentName,
    subagents: Vec<String>,
    is_cut_off: bool,
}

impl Live {
    pub fn new(client: Client, narrator: Narrator) -> Self {
        let followed = Followed::anew(client.label().pid);
        Self { client, followed: Mutex::new(followed), narrator }
    }

    /// What a page lacks that has the events of `mount` up to `after`, as JSON.
    pub fn update(&self, mount: Option<Uuid>, after: Seq) -> Result<String> {
        let mut followed = self.followed()?;
        // Asked first, so that a step which gets its event meanwhile is shown twice rather than not at all.
        let under_way = self.client.call(&Request::UnderWay)?;
        let is_complete = followed.feed.advance(&self.client)?;
        let present =
            if is_complete { self.present(&mut followed.feed, under_way)? } else { Present::default() };
        let new = followed.feed.after(if mount == Some(followed.mount) { after } else { Seq::START });
        let items = &new[..new.len().min(MOST_ITEMS_AT_ONCE)];
        let is_last = is_complete && items.len() == new.len();
        Ok(serde_json::to_string(&Update { mount: followed.mount, items, is_last, present })?)
    }

    fn present(&self, feed: &mut Feed, under_way: Vec<UnderWay>) -> Result<Present> {
        let (state, needs) = feed.present(&self.client)?;
        let card = |need: Need| Card {
            key: need.key(),
            buttons: need.choices.iter().map(|it| it.label.clone()).collect(),
            need,
        };
        let members = state.agents.iter().map(|it| Member {
            name: it.name.clone(),
            subagents: it.subagents.clone(),
            is_cut_off: it.is_cut_off,
        });
        let machines = state.machines.iter().map(|it| Machine {
            name: it.name.clone(),
            is_connected: it.is_connected,
            summary: it.summary(),
        });
        Ok(Present {
            machines: machines.collect(),
            needs: needs.into_iter().map(card).collect(),
            branch: if state.is_detached { Some("detached HEAD".into()) } else { state.branch.clone() },
            members: members.collect(),
            under_way,
            captions: self.narrator.lock().clone(),
        })
    }

    /// With every save so far. It is refused for a page that shows another mount.
    pub fn settled_feed(&self, mount: Uuid) -> Result<MappedMutexGuard<'_, Feed>> {
        let mut followed = self.followed()?;
        if followed.mount != mount {
            return Err(Failure::new(
                "the room has been mounted again, so nothing was done",
                "Look at it anew.",
            ));
        }
        self.client.settle()?;
        followed.feed.catch_up(&self.client)?;
        followed.feed.forget_state();
        Ok(MutexGuard::map(followed, |followed| &mut followed.feed))
    }

    fn followed(&self) -> Result<MutexGuard<'_, Followed>> {
        let mut followed = self.followed.try_lock_for(PATIENCE).ok_or_else(|| {
            Failure::new("the room's daemon does not answer", "If it is suspended, let it go on.")
        })?;
        if let Some(label) = Label::of_mount_at(&self.client.label().mountpoint)
            && label.pid != followed.daemon
        {
            *followed = Followed::anew(label.pid);
        }
        Ok(followed)
    }
}

impl Followed {
    fn anew(daemon: u32) -> Self {
        Self { feed: Feed::default(), daemon, mount: Uuid::new_v4() }
    }
}
