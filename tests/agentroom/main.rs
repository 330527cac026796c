//! Tests through a real mount and the real binary.

mod agents;
mod bad_input;
mod board;
mod classes;
mod express_app;
mod fleet;
mod history;
mod hooks;
mod keeper;
mod news;
mod posix;
mod random_operations;
mod recovery;
mod room;
mod saves;
mod support;
mod vendors;
mod view;
mod watchers;
