//! What the daemons would carry between the machines, and the ways in which that goes wrong.

use std::ffi::OsString;

use super::site::Site;
use crate::error::Result;
use crate::workspace::{Parcel, Stop, Update};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Arrives,
    Lost,
    /// It arrives, and its answer does not.
    Unanswered,
    /// It arrives after later ones.
    Late,
    /// It arrives now, and again after later ones.
    Repeated,
}

impl Fate {
    pub const ALL: [Self; 5] = [Self::Arrives, Self::Lost, Self::Unanswered, Self::Late, Self::Repeated];

    fn arrives(self) -> bool {
        !matches!(self, Self::Lost | Self::Late)
    }

    fn comes_later(self) -> bool {
        matches!(self, Self::Late | Self::Repeated)
    }
}

enum Straggler {
    Delivery { after: u64, parcels: Vec<Parcel>, asks: Vec<OsString> },
    Update(Update),
}

/// The home is the first of the sites.
#[derive(Default)]
pub struct Network {
    epoch: u64,
    /// Each with its guest.
    stragglers: Vec<(usize, Straggler)>,
}

impl Network {
    pub fn begin_epoch(&mut self, home: &Site) {
        self.epoch += 1;
        home.files().as_home().begin(self.epoch);
    }

    /// Returns whether the guest had to start over.
    pub fn pulse(&self, sites: &[Site], guest: usize) -> bool {
        let told = sites[0].files().as_home().position();
        let files = sites[guest].files().as_guest();
        let is_behind = files.position() != Some(told);
        if is_behind {
            files.follow_from(told);
        }
        is_behind
    }

    /// Returns whether there was anything to send.
    pub fn deliver(&mut self, sites: &mut [Site], guest: usize, fate: Fate) -> Result<bool> {
        let site = &sites[guest];
        let files = site.files().as_guest();
        let after = site.delivered;
        let parcels = files.parcels_after(after)?;
        let asks = files.take_asks()?;
        if parcels.is_empty() && asks.is_empty() {
            return Ok(false);
        }
        let answer = fate.arrives().then(|| take(sites, guest, after, &parcels, &asks));
        if fate.comes_later() {
            self.stragglers.push((guest, Straggler::Delivery { after, parcels, asks }));
        }
        match answer.filter(|_| fate != Fate::Unanswered) {
            Some(Ok((last, stop))) => {
                if let Some(Stop::Refused { deed, reason }) = stop {
                    files.take_refusal(deed, &reason)?;
                }
                sites[guest].delivered = last;
            }
            failed => {
                files.ask_again();
                failed.transpose()?;
            }
        }
        Ok(true)
    }

    /// `fate` is that of the update on its way to `unlucky`. Returns whether there was one.
    pub fn tell(&mut self, sites: &[Site], unlucky: usize, fate: Fate) -> Result<bool> {
        let Some(update) = sites[0].files().as_home().next_update()? else { return Ok(false) };
        for (guest, site) in sites.iter().enumerate().skip(1) {
            let fate = if guest == unlucky { fate } else { Fate::Arrives };
            if fate.comes_later() {
                self.stragglers.push((guest, Straggler::Update(update.clone())));
            }
            if fate.arrives() {
                site.files().as_guest().take(&site.name, update.clone())?;
            }
        }
        Ok(true)
    }

    pub fn release_straggler(&mut self, sites: &[Site], choice: usize) -> Result<()> {
        if self.stragglers.is_empty() {
            return Ok(());
        }
        match self.stragglers.remove(choice % self.stragglers.len()) {
            (guest, Straggler::Delivery { after, parcels, asks }) => {
                take(sites, guest, after, &parcels, &asks).map(drop)
            }
            (guest, Straggler::Update(update)) => {
                sites[guest].files().as_guest().take(&sites[guest].name, update)
            }
        }
    }
}

fn take(
    sites: &[Site],
    guest: usize,
    after: u64,
    parcels: &[Parcel],
    asks: &[OsString],
) -> Result<(u64, Option<Stop>)> {
    let home = sites[0].files().as_home();
    home.note_asked(asks);
    home.take(&sites[guest].name, after, parcels)
}
