//! The list of commands in `--help`, grouped by job. clap can only list them in one heap.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

const GROUPS: [(&str, &[&str]); 9] = [
    ("A first day", &["mount", "exec", "status", "try", "commit"]),
    ("Watch and steer", &["view", "check", "say", "pause", "resume", "resolve", "dismiss"]),
    ("History and git", &["log", "diff", "blame", "show", "why", "restore", "pull", "gc"]),
    ("Mounts and machines", &["unmount", "seat", "share", "join"]),
    ("For agents", &["claim", "release", "mcp", "setup"]),
    ("The task board", &["task", "review", "contract", "fleet", "rooms", "insights"]),
    ("Experiments", &["run", "score", "report"]),
    ("Try it out and check it", &["demo", "selftest", "doctor"]),
    ("Manuals and shells", &["man", "completions"]),
];

pub fn grouped(command: Command) -> Command {
    let styles = command.get_styles();
    let header = styles.get_header();
    let literal = styles.get_literal();
    let width = GROUPS.iter().flat_map(|(_, names)| *names).map(|name| name.len()).max().unwrap_or(0);
    let mut template = StyledStr::from("{about-with-newline}\n{usage-heading} {usage}\n");
    // Writing to a string cannot fail.
    for (title, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{title}:{header:#}");
        for name in names {
            let about =
                command.find_subcommand(name).and_then(Command::get_about).cloned().unwrap_or_default();
            let _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    let _ = writeln!(template, "\n{header}Options:{header:#}\n{{options}}");
    let _ = writeln!(template, "\n`agentroom help COMMAND` explains one command.");
    command.help_template(template)
}

#[test]
fn each_command_stands_in_one_group() {
    let command = super::command();
    let mut shown =
        Vec::from_iter(command.get_subcommands().filter(|it| !it.is_hide_set()).map(Command::get_name));
    let mut grouped = Vec::from_iter(GROUPS.iter().flat_map(|(_, names)| *names).copied());
    shown.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(shown, grouped);
}
