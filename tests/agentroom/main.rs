//! Tests through a real mount and the real binary.

mod agents;
mod bad_input;
mod classes;
mod express_app;
mod history;
mod hooks;
mod news;
mod posix;
mod random_operations;
mod recovery;
mod room;
mod saves;
mod support;
mod vendors;
mod watchers;
