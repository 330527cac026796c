//! The README's commands, and completions and man pages in the programs that read them.

use crate::support::{Room, assert_has, succeed};

#[test]
fn bash_completes_commands_and_options() {
    let room = Room::unmounted(&[]);
    let script = "source <(agentroom completions bash)
        complete_last() { COMP_WORDS=(agentroom \"$@\"); COMP_CWORD=$#; _agentroom agentroom \"${!#}\" \"${@: -2:1}\"; echo \"${COMPREPLY[@]}\"; }
        complete_last unm; complete_last mount --det";
    assert_eq!(room.sh(script), "unmount\n--detach\n");
    assert_has(&room.cli(&["completions", "zsh"]), "#compdef agentroom");
    assert_has(&room.refusal(&["completions", "dos"]), "fish");
}

#[test]
fn man_finds_a_page_for_each_command() {
    let room = Room::unmounted(&[]);
    assert_has(&room.sh("agentroom man | man -l -"), "agentroom-doctor(1)");
    assert_has(&room.sh("agentroom man pages/man1; man -M pages agentroom mount"), "--detach");
    assert_has(&room.refusal(&["man", "pages/man1/agentroom.1/below"]), "cannot write to");
}

#[test]
fn the_readmes_commands_print_what_it_says() {
    let readme = include_str!("../../README.md");
    let example = readme.split("```console\n").nth(1).unwrap().split("```").next().unwrap();
    let (commands, printed): (Vec<&str>, Vec<&str>) =
        example.lines().partition(|line| line.starts_with("$ "));
    let script: Vec<&str> = commands.iter().map(|line| &line[2..]).collect();
    let mut room = Room::unmounted(&[]);
    // The room's guard unmounts this folder.
    room.mount = room.root.join("app");
    let output = succeed(
        room.command("timeout").args(["60", "bash", "-ec", &script.join("\n")]).current_dir(&room.root),
    );
    assert_eq!(output.lines().collect::<Vec<_>>(), printed);
    assert_eq!(std::fs::read_to_string(room.mount.join("server.js")).unwrap().lines().count(), 3);
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    let top = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = ["docs", "docs/agents"].into_iter().flat_map(|folder| top.join(folder).read_dir().unwrap());
    for page in
        pages.map(|page| page.unwrap().path()).filter(|page| page.is_file()).chain([top.join("README.md")])
    {
        let text = std::fs::read_to_string(&page).unwrap();
        for target in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.contains("://") || page.parent().unwrap().join(target).exists(),
                "{page:?} links to {target}"
            );
        }
    }
}
