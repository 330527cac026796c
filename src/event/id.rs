use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::text::quoted;

/// Names a task, a contract or a board. It is safe in a terminal, a command line and a file name.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, description = "")]
pub struct Id(String);

impl Id {
    /// Leaves space for a fleet to build its agents' names from it.
    const LONGEST: usize = 40;

    pub fn of_task(number: usize) -> Self {
        Self(format!("t{number}"))
    }

    /// Distinct across projects too, since boards are remembered together.
    pub fn of_new_board() -> Self {
        Self(format!("{:.10}", Uuid::new_v4().simple().to_string()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_valid = text.chars().count() <= Self::LONGEST
            && text.starts_with(char::is_alphanumeric)
            && text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        if is_valid {
            return Ok(Self(text));
        }
        Err(format!(
            "{} is no name: use 1 to {} letters, digits, '-', '_' or '.', starting with a letter or digit",
            quoted(&text.chars().take(2 * Self::LONGEST).collect::<String>()),
            Self::LONGEST
        ))
    }
}

impl FromStr for Id {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
