//! Tests through a real mount and the real binary.

mod agents;
mod bad_input;
mod classes;
mod doctor;
mod experiments;
mod express_app;
mod full_disk;
mod gc;
mod history;
mod hooks;
mod keeper;
mod large;
mod manuals;
mod news;
mod portable;
mod posix;
mod random_operations;
mod recovery;
mod room;
mod saves;
mod support;
mod tools;
mod users;
mod vendors;
mod watchers;
