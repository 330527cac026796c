//! Keeps `docs/commands.md` equal to the help. `UPDATE_DOCS=1` rewrites it.

use clap::Command;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");

fn sections(command: &mut Command, name: &str) -> String {
    let help: String =
        command.render_help().to_string().lines().map(|line| format!("{}\n", line.trim_end())).collect();
    let listed = command.get_subcommands_mut().filter(|it| !it.is_hide_set() && it.get_name() != "help");
    let below: Vec<String> = listed.map(|it| sections(it, &format!("{name} {}", it.get_name()))).collect();
    format!("\n## {name}\n\n```text\n{help}```\n{}", below.concat())
}

#[test]
fn the_command_reference_is_current() {
    let mut command = super::command();
    command.build();
    let page = format!(
        "# Commands\n\nThis page is generated from the commands' help.\n{}",
        sections(&mut command, "agentroom")
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).unwrap() == page, "run `UPDATE_DOCS=1 ci/test command_reference`");
}
