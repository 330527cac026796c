//! What the other modules need of the operating system: programs, signals and temporary folders.

pub mod budget;
pub mod deadline;
pub mod git;
pub mod interrupt;
pub mod progress;
pub mod scratch;
pub mod supervise;
