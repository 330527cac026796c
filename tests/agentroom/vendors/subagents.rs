//! Where one process of a CLI is not one conversation, and what counts as seen.

use std::sync::Barrier;

use serde_json::json;

use super::{text, work};
use crate::support::clis::Reply::{self, Edit, Many, Read, Search, Shell, Write};
use crate::support::clis::{Cli, Model, play};
use crate::support::{Room, assert_has};

const STOP: &str = "leave the schema alone";

fn heredoc(file: &str, text: &str) -> Reply {
    Shell(format!("cat > {file} <<'EOF'\n{text}EOF"))
}

#[test]
fn what_a_subagent_has_read_and_heard_its_parent_has_not() {
    for cli in Cli::ALL {
        let room = Room::with_git(&[("a", &text(&[])), ("b", &text(&[]))]);
        let [bob] = room.join(["bob"]);
        let [a, b] = ["a", "b"].map(|name| room.place_of("alice").join(name));
        let mine = text(&[(2, "alice")]);
        let parent = [vec![Read(a.clone())], cli.delegating(&["one"]), vec![heredoc("a", &mine)]].concat();
        let child = [Read(a), Read(b), heredoc("b", &mine)];
        let model = Model::start(&room.home, move |turn| {
            if turn.subagent.is_some() && turn.step == 0 {
                ["a", "b"].iter().for_each(|file| bob.edit(file, "line8 original", "line8 bob"));
                bob.tool("room_broadcast", json!({"message": STOP}));
            }
            play(if turn.subagent.is_some() { &child } else { &parent }, turn)
        });
        let heard = work(&room, &model, cli, &[]);
        assert_eq!(room.text("a"), text(&[(2, "alice"), (8, "bob")]), "{cli:?}");
        assert_eq!(room.text("b"), text(&[(2, "alice")]), "{cli:?}: the subagent had seen bob's line");
        assert_eq!(heard.matches(STOP).count(), 1, "{cli:?}");
        let of_child = model.turns(cli).into_iter().rfind(|turn| turn.subagent.is_some()).unwrap();
        assert_eq!(of_child.text.matches(STOP).count(), 1, "{cli:?}");
        assert_has(&room.cli(&["diff", "--agent", "alice", "b"]), "+line2 alice");
    }
}

#[test]
fn two_subagents_merge_with_each_other_also_through_the_shell() {
    for cli in Cli::ALL {
        let room = Room::with(&[("a", &text(&[]))]);
        let file = room.place_of("alice").join("a");
        let both_have_read = Barrier::new(2);
        let parent = cli.delegating(&["one", "two"]);
        let model = Model::start(&room.home, move |turn| {
            let Some(name) = &turn.subagent else { return play(&parent, turn) };
            if turn.step == 1 {
                both_have_read.wait();
            }
            let line = if name == "one" { 2 } else { 8 };
            play(&[Read(file.clone()), heredoc("a", &text(&[(line, name)]))], turn)
        });
        work(&room, &model, cli, &[]);
        assert_eq!(room.text("a"), text(&[(2, "one"), (8, "two")]), "{cli:?}");
        assert_eq!(room.logged("merge", &["agent", "with"]), [r#"alice ["alice"]"#], "{cli:?}");
    }
}

/// What is left of bob's line when the model, after `look`, saves the file without it.
fn after(cli: Cli, look: impl Fn(&Room, Reply) -> Vec<Reply>) -> String {
    let room = Room::with_git(&[("a", &text(&[])), ("b", "b\n")]);
    let [bob] = room.join(["bob"]);
    let first = vec![Read(room.place_of("alice").join("a"))];
    let replies = [first, look(&room, heredoc("a", &text(&[(2, "alice")])))].concat();
    let model = Model::start(&room.home, move |turn| {
        if turn.step == 1 {
            bob.edit("a", "line8 original", "line8 bob");
        }
        play(&replies, turn)
    });
    work(&room, &model, cli, &[]);
    assert_has(&room.text("a"), "line2 alice");
    room.text("a").lines().nth(7).unwrap().into()
}

#[test]
fn a_look_counts_from_the_next_message_on() {
    for cli in Cli::ALL {
        let at_once = |room: &Room, save| {
            let file = room.place_of("alice").join("a");
            // Copilot's own tool writes only new files.
            let save = if cli == Cli::Copilot { save } else { Write(file.clone(), text(&[(2, "alice")])) };
            vec![Many(vec![Read(file), save])]
        };
        assert_eq!(after(cli, at_once), "line8 bob", "{cli:?}");
    }
}

#[test]
fn the_lines_of_a_diff_a_search_and_a_failed_command_are_seen() {
    for cli in Cli::ALL {
        let room = Room::with_git(&["diff", "grep", "failed", "tool"].map(|name| (name, "first\nlast\n")));
        let [bob] = room.join(["bob"]);
        let save = "for f in diff grep failed tool; do printf 'mine\\nfirst\\nlast\\n' > $f; done";
        let replies = [
            Shell("true".into()),
            Shell("git --no-pager diff -- '[d]iff'; grep -rn --exclude-dir=.git 'by bob in g' .".into()),
            Shell("cat failed; false".into()),
            Search("by bob in t"),
            Shell(save.into()),
        ];
        let model = Model::start(&room.home, move |turn| {
            if turn.step == 1 {
                bob.sh(
                    "for f in diff grep failed tool; do printf \"first\\nby bob in $f\\nlast\\n\" > $f; done",
                );
            }
            play(&replies, turn)
        });
        work(&room, &model, cli, &[]);
        for file in ["diff", "grep", "failed", "tool"] {
            assert_eq!(room.text(file), "mine\nfirst\nlast\n", "{cli:?} {file}");
        }
    }
}

#[test]
fn what_a_background_command_or_a_script_keeps_from_the_model_is_not_seen() {
    for cli in [Cli::Claude, Cli::Codex] {
        let unseen = |_: &Room, save| vec![Reply::Unseen("cat a".into()), Shell("sleep 0.5".into()), save];
        assert_eq!(after(cli, unseen), "line8 bob", "{cli:?}");
    }
}

#[test]
fn an_edit_beside_other_calls_removes_a_teammates_line() {
    for cli in [Cli::Claude, Cli::Opencode, Cli::Copilot] {
        let room = Room::with(&[("a", &text(&[])), ("b", &text(&[]))]);
        let [bob] = room.join(["bob"]);
        let [a, b] = ["a", "b"].map(|name| room.place_of("alice").join(name));
        let edits = vec![
            Edit(a.clone(), "line8 bob", "line8 fixed"),
            Edit(b.clone(), "line1 original", "first"),
            Shell("true".into()),
        ];
        let replies = [Read(a), Read(b), Many(edits)];
        let model = Model::start(&room.home, move |turn| {
            if turn.step == 2 {
                bob.edit("a", "line8 original", "line8 bob");
            }
            play(&replies, turn)
        });
        work(&room, &model, cli, &[]);
        assert_eq!(room.text("a"), text(&[(8, "fixed")]), "{cli:?}");
    }
}
