//! Tests through a real mount and the real binary.

mod agents;
mod bad_input;
mod board;
mod classes;
mod doctor;
mod express_app;
mod fleet;
mod full_disk;
mod history;
mod hooks;
mod keeper;
mod manuals;
mod news;
mod posix;
mod random_operations;
mod recovery;
mod room;
mod saves;
mod support;
mod tools;
mod users;
mod vendors;
mod view;
mod watchers;
