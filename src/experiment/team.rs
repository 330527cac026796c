//! Who works on a task.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::spelling::json_as_displayed;
use crate::vendors::{self, Vendor};

const SCRIPTED: &str = "scripted";
/// The only model of the scripted engine beside its default: it leaves a stub and exits.
pub const STUB: &str = "stub";
const ALIASES: [&str; 5] = ["claude-haiku", "claude-opus", "claude-sonnet", "gemini-flash", "gemini-pro"];

/// An engine and its model, written `ENGINE` or `ENGINE:MODEL`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Agent {
    engine: String,
    pub model: Option<String>,
}

/// Never empty. The order counts: some modes use the first alone, or let the later win.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Vec<Agent>")]
pub struct Team(Vec<Agent>);

impl Agent {
    /// `None` for the scripted engine.
    pub fn vendor(&self) -> Option<&'static dyn Vendor> {
        vendors::named(&self.engine).ok()
    }
}

json_as_displayed!(Agent);

impl FromStr for Agent {
    type Err = String;

    fn from_str(given: &str) -> Result<Self, String> {
        let given = given.trim();
        let alias = ALIASES.into_iter().find(|alias| alias.eq_ignore_ascii_case(given));
        let parts = alias.map_or(given.split_once(':'), |alias| alias.split_once('-'));
        let (engine, model) = parts.map_or((given, None), |(engine, model)| (engine, Some(model)));
        let agent = Self { engine: engine.to_lowercase(), model: model.map(String::from) };
        let is_known = match agent.vendor() {
            Some(_) => {
                model.is_none_or(|model| !model.is_empty() && model.chars().all(|c| c.is_ascii_graphic()))
            }
            None => agent.engine == SCRIPTED && model.is_none_or(|model| model == STUB),
        };
        if is_known {
            return Ok(agent);
        }
        let clis = vendors::names().join(", ");
        let aliases = ALIASES.join(", ");
        Err(format!(
            "{given:?} is no agent. Choose a CLI ({clis}), CLI:MODEL, an alias ({aliases}), {SCRIPTED} or \
                 {SCRIPTED}:{STUB}."
        ))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.engine)?;
        if let Some(model) = &self.model {
            write!(f, ":{model}")?;
        }
        Ok(())
    }
}

impl Team {
    pub fn agents(&self) -> &[Agent] {
        &self.0
    }

    /// One scripted agent brings the reference in, so nothing that its team does is evidence.
    pub fn is_scripted(&self) -> bool {
        self.0.iter().any(|agent| agent.vendor().is_none())
    }
}

impl TryFrom<Vec<Agent>> for Team {
    type Error = String;

    fn try_from(agents: Vec<Agent>) -> Result<Self, String> {
        if agents.is_empty() { Err("a team needs an agent".into()) } else { Ok(Self(agents)) }
    }
}

impl FromStr for Team {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        list.split(',').map(str::parse).collect::<Result<Vec<_>, _>>()?.try_into()
    }
}

impl fmt::Display for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Agent::to_string).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aliases_and_letter_case_lead_to_one_spelling() {
        let team: Team = "Claude-Sonnet, CODEX,opencode:ollama/Qwen:7b".parse().unwrap();
        assert_eq!(team.to_string(), "claude:sonnet,codex,opencode:ollama/Qwen:7b");
        assert!(!team.is_scripted() && "codex,scripted".parse::<Team>().unwrap().is_scripted());
    }

    #[test]
    fn anything_else_is_refused_with_the_choices() {
        for list in ["", "claude,", "claude-sonet", "claude:", "claude:a b", "scripted:fast"] {
            assert!(list.parse::<Team>().unwrap_err().contains("claude-sonnet"), "{list}");
        }
    }
}
