//! The room in words, for a model or a person. Nothing here decides anything or logs an event.
//!
//! Every reply has a bound on its size, since it goes into a model's context, and whatever a
//! teammate wrote is quoted.

mod conflict;
mod diff;
mod loss;
mod news;
mod replies;
mod topic;
mod unseen;
mod why;

pub use self::news::{Awaited, News, read, tell};
pub use self::unseen::unseen_changes;
