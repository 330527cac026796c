//! What events say about a contract.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Id;
use crate::path::Pattern;
use crate::text::spelling::{display_as_in_json, json_as_displayed};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Terms {
    pub body: String,
    pub paths: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Step {
    Propose,
    Counter,
    Accept,
    Freeze,
}

display_as_in_json!(Step);

/// A step that was taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Negotiation {
    pub step: Step,
    pub contract: Id,
    pub version: usize,
    pub reason: String,
    pub terms: Option<Terms>,
}

/// Written as `api` or `api@2`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline, description = "")]
pub struct Reference {
    pub name: Id,
    pub version: Option<usize>,
}

json_as_displayed!(Reference);

impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, number) = text.split_once('@').map_or((text, None), |(name, number)| (name, Some(number)));
        let version = number.map(|number| number.trim_start_matches('v').parse()).transpose();
        Ok(Self {
            name: name.parse()?,
            version: version.map_err(|_| "write a contract's version as in api@2")?,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if let Some(version) = self.version {
            write!(f, "@{version}")?;
        }
        Ok(())
    }
}
