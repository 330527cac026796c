//! Refuses a text that is too long.

use super::{Failure, Result};

pub fn check_length(what: &str, text: &str, most: usize) -> Result<()> {
    match text.chars().count() {
        length if length > most => Err(Failure::new(
            format!("the {what} has {length} characters, and the limit is {most}"),
            "Shorten it, or put the details in a file.",
        )),
        _ => Ok(()),
    }
}
