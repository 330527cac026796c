//! Shows a room to a person: as a live page, as a page that replays it, and in a terminal.
//!
//! A [`Feed`] follows a [`Source`]. The `server` hands that on to the page as it grows, and a
//! [`Recording`] holds all of it at once. The page itself is in `page/`.

mod feed;
mod guard;
mod need;
mod page;
mod recording;
mod server;
mod source;
mod watch;

pub use self::need::Need;
pub use self::recording::Recording;
pub use self::server::Server;
pub use self::source::Unmounted;
pub use self::watch::watch;
