//! Shows a room to a person: as a live page, as a page that replays it, and in a terminal.
//!
//! A [`Feed`] follows a [`Source`]. The `server` hands that on to the page as it grows, and a
//! [`Recording`] holds all of it at once. The page itself is in `page/`. What a person does there is an `action`.

mod action;
mod choice;
mod feed;
mod guard;
mod live;
mod need;
mod page;
mod patch;
mod recording;
mod review;
mod server;
mod source;
mod watch;

pub use self::live::Narrator;
pub use self::need::Need;
pub use self::page::write_page;
pub use self::recording::Recording;
pub use self::server::Server;
pub use self::source::Unmounted;
pub use self::watch::watch;
