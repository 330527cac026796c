//! Whether a git command would touch a teammate's uncommitted work, and what its agent can do instead.
//!
//! | Step | Modules |
//! |---|---|
//! | Read from the command line what it would touch | `threat`, over `words` and `facts` |
//! | Have git list those changes, and find whose they are | `victims`, over `unrecorded` |

mod facts;
mod threat;
mod unrecorded;
mod victims;
mod words;

use std::path::Path;

use mountd::{AgentName, GitCall};

pub use self::threat::is_watched;
use self::threat::{Deed, Reach, Threat, threats};
use self::victims::{Victims, victims};
use super::git::status::status_of;
use super::share::Project;
use crate::client::Client;
use crate::failure::Result;
use crate::places::repository::git_for;
use crate::text::{listed, printable};

/// What follows the command's name in the sentence that refuses it.
pub fn objection(client: &Client, call: &GitCall) -> Result<Option<String>> {
    let mut folder = call.folder.clone();
    folder.extend(call.line.values("--work-tree"));
    let git = git_for(&folder);
    // Only the room's own repository is asked more, as git runs what a repository's settings name.
    let top_from = |folder: &Path| git_for(folder).line(&[&"rev-parse", &"--show-toplevel"], &[]).ok();
    let top = top_from(&folder);
    if top.is_none() || top != top_from(&client.label().mountpoint) {
        return Ok(None);
    }
    let project = Project::open(client)?;
    let is_literal = call.line.values("--literal-pathspecs").next().is_some();
    let git = git.with("GIT_LITERAL_PATHSPECS", is_literal.to_string());
    for Threat { deed, reach, pathspecs } in threats(&call.line, project.repository()) {
        let with_untracked = matches!(reach, Reach::Untracked | Reach::All);
        let untracked = if with_untracked { "--untracked-files=all" } else { "--untracked-files=no" };
        let mut files = status_of(&git, &[untracked, "--ignore-submodules=all"], &pathspecs)?;
        files.retain(|_, status| reach.covers(*status));
        let victims = victims(&project, &call.agent, &files, reach)?;
        if !victims.agents.is_empty() {
            let deed = if call.is_in_commit { Deed::RollBack } else { deed };
            return Ok(Some(reason(&project, deed, victims, &call.agent)));
        }
    }
    Ok(None)
}

fn reason(project: &Project, deed: Deed, Victims { agents, files }: Victims, me: &AgentName) -> String {
    let commit = format!("agentroom commit --agent {me} -m MESSAGE");
    let undo = format!("`agentroom restore --undo --agent {me} [PATH]` takes back your own edits");
    let clean = "`agentroom try --clean -- CMD` runs a command without anybody's edits";
    let (harm, advice) = match deed {
        Deed::Discard => ("discard", format!("{undo}, and {clean}.")),
        Deed::Hide => (
            "hide",
            format!(
                "{clean}, and `agentroom try -- CMD` with only yours. {undo}. `agentroom pull` leaves all edits in place."
            ),
        ),
        Deed::Commit => ("commit", format!("`{commit}` commits your own edits alone.")),
        Deed::RollBack => (
            "let a commit's hook roll back",
            format!("`{commit} --hooks` commits your own edits, and runs the hooks on a copy."),
        ),
        Deed::Switch => (
            "move everybody to another branch, over",
            format!("`{commit} --branch NAME` puts your edits on a branch of their own."),
        ),
    };
    let whose = listed(&Vec::from_iter(agents), 8);
    let files = Vec::from_iter(files.iter().map(|file| project.repository().shown(file)));
    let files = printable(&listed(&files, 5));
    format!("was stopped: it would {harm} uncommitted work by {whose}, as in {files}. {advice}")
}
