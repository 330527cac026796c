//! What a task's work needs of git and of other programs: a place to do it, a store for what is
//! delivered, and the gate that it must pass. The board only learns the results, as events.

pub mod confinement;
pub mod gate;
pub mod repository;
pub mod revisions;
mod survey;
pub mod workplace;
