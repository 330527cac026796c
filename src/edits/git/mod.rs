//! The project's repository, worked on through git's plumbing. Nothing here knows of agents.
//!
//! A path starts at the top of the repository, which is above the room's if a subfolder is mounted.

pub mod checkout;
pub mod conversion;
pub mod index;
pub mod lock;
pub mod merge;
pub mod mirror;
pub mod repository;
pub mod sides;
pub mod status;
pub mod tree;
