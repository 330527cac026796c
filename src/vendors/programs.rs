//! The one table of the programs that the filesystem knows by name: the adapters, `programs.toml`, and the user's own.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use mountd::AgentName;
use serde::Deserialize;

use super::{ALL, Vendor};
use crate::failure::{Failure, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    #[serde(default)]
    kind: Kind,
    package: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    #[default]
    #[serde(alias = "Agent", alias = "AGENT")]
    Agent,
    #[serde(alias = "Ide", alias = "IDE")]
    Ide,
    /// Another program that happens to have an agent's name.
    #[serde(alias = "Other", alias = "OTHER")]
    Other,
}

type Table = BTreeMap<AgentName, Row>;

/// What the filesystem has to know of each program.
pub fn for_filesystem() -> Result<Vec<mountd::Vendor>> {
    let mut table: Table = toml::from_str(include_str!("programs.toml")).map_err(Failure::internal)?;
    table.extend(of_user()?);
    let mut known = Vec::new();
    for vendor in ALL {
        let name = vendor.name().parse().map_err(Failure::internal)?;
        if !table.contains_key(&name) {
            known.push(described(vendor, name));
        }
    }
    for (name, Row { kind, package }) in table {
        // No path has a NUL in it.
        let program = mountd::Vendor::new(name, package.as_deref().unwrap_or("\0"));
        match kind {
            Kind::Agent => known.push(program),
            Kind::Ide => known.push(program.being_an_ide()),
            Kind::Other => {}
        }
    }
    Ok(known)
}

fn described(vendor: &dyn Vendor, name: AgentName) -> mountd::Vendor {
    let sessions = vendor.sessions();
    let cli = mountd::Vendor::new(name, vendor.package())
        .launching_sessions_as(sessions.launchers)
        .serving_sessions_as(sessions.daemons, sessions.variable);
    match vendor.size_checked_suffix() {
        Some(suffix) => cli.checking_size_after_rename(suffix),
        None => cli,
    }
}

fn of_user() -> Result<Table> {
    let from_xdg = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let Some(folder) = from_xdg.or_else(|| Some(std::env::home_dir()?.join(".config"))) else {
        return Ok(Table::new());
    };
    let file = folder.join("agentroom/programs.toml");
    let refusal = |cause: &dyn std::fmt::Display| {
        let fix = r#"Write one program a line in UTF-8, as `acme = {}` or `myeditor = { kind = "ide" }`."#;
        Failure::new(format!("cannot read {}: {cause}", file.display()), fix)
    };
    match std::fs::read_to_string(&file) {
        Ok(text) => toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            refusal(&format!("line {line}: {}", error.message()))
        }),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Table::new()),
        Err(error) => Err(refusal(&error)),
    }
}
