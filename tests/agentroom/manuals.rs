//! Completions and man pages, in the programs that read them.

use crate::support::{Room, assert_has};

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
