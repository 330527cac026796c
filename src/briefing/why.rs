//! The text of `agentroom why`.

use std::fmt::{self, Display, Formatter};

use crate::event::{Seq, removal_command};
use crate::room::{Lines, Why};
use crate::text::{code_excerpt, counted, listed};

impl Display for Why {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { seq, agent, path, evidence, .. } = self;
        let verb = if self.is_delete { "deleted" } else { "saved" };
        writeln!(f, "Event {seq}: {agent} {verb} {path}.")?;
        write_base(f, self)?;
        write!(f, "\nEvidence: {evidence}.")?;
        write_lines(f, "Kept, although the save lacked them", &self.kept)?;
        write_lines(f, "Left out, since a teammate had removed or changed them", &self.left_out)?;
        write_lines(f, "Teammates' lines that the save removed or changed", &self.removed)?;
        if self.kept.count + self.left_out.count + self.removed.count == 0 {
            write!(
                f,
                "\nNo line was kept or left out against the save, and none of a teammate's was removed."
            )?;
        }
        if !self.kept_against.is_empty() {
            write!(
                f,
                "\n{agent} may have meant to remove the changes of {}. To do so, read the file and save it \
                 again without them, or take back all that they changed there since the base:\n  {}",
                listed(&self.kept_against, 5),
                removal_command(&self.kept_against, self.base, path)
            )?;
        }
        Ok(())
    }
}

fn write_base(f: &mut Formatter<'_>, why: &Why) -> fmt::Result {
    if why.was_current {
        return write!(f, "Base: all that the file held at that moment.");
    }
    if why.base == Seq::START {
        write!(f, "Base: the file as it was before its first event")?;
    } else {
        write!(f, "Base: the file as it stood after event {}", why.base)?;
    }
    write!(f, ", with any later edits by {}", why.agent)?;
    if why.carried > 0 {
        write!(f, " and {} that the save holds", counted(why.carried, "later change"))?;
    }
    write!(f, ".")
}

/// Each behind its author, as `blame` has them.
fn write_lines(f: &mut Formatter<'_>, title: &str, lines: &Lines) -> fmt::Result {
    if lines.count == 0 {
        return Ok(());
    }
    write!(f, "\n{title} ({}):", counted(lines.count, "line"))?;
    let names: Vec<&str> =
        lines.first.iter().map(|line| line.agent.as_ref().map_or("-", |name| name.as_str())).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0);
    for (name, line) in names.iter().zip(&lines.first) {
        write!(f, "\n  {name:width$}  {}", code_excerpt(line.text.as_bytes()))?;
    }
    if lines.count > lines.first.len() {
        write!(f, "\n  and {} more", lines.count - lines.first.len())?;
    }
    Ok(())
}
