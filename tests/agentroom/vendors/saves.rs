//! Saves through each CLI's own tools, while a teammate changes the same file.

use std::sync::Barrier;
use std::thread;

use super::{command, text, work};
use crate::support::clis::{Cli, Model, Reply, play};
use crate::support::{BINARY, Room, THINK, succeed};

#[test]
fn stale_saves_keep_a_teammates_line_and_a_deliberate_fix_goes_through() {
    let (base, mine) = (text(&[]), text(&[(2, "alice")]));
    for cli in Cli::ALL {
        let room = Room::with(&[("write", &base), ("heredoc", &base), ("part", &base), ("fix", &base)]);
        let [bob] = room.join(["bob"]);
        let at = |name| room.place_of("alice").join(name);
        // Each reply, and the file that bob changes just before it.
        let (replies, rivals): (Vec<_>, Vec<_>) = [
            (Reply::Read(at("write")), None),
            // Without it Claude Code would refuse the write. The edit carries bob's line along unseen.
            (Reply::Edit(at("write"), "line2 original", "line2 alice"), Some("write")),
            (Reply::Write(at("write"), text(&[(2, "alice"), (4, "alice")])), None),
            (Reply::Read(at("heredoc")), None),
            (Reply::Shell("grep -c line *".into()), Some("heredoc")),
            (Reply::Shell(format!("cat > heredoc <<'EOF'\n{mine}EOF")), None),
            (Reply::Read(at("part")), None),
            (Reply::Peek(at("part")), Some("part")),
            (Reply::Shell(format!("sleep 1.3; cat > part <<'EOF'\n{mine}EOF")), None),
            (Reply::Read(at("fix")), Some("fix")),
            (Reply::Edit(at("fix"), "line8 bob", "line8 fixed"), None),
        ]
        .into_iter()
        .unzip();
        let model = Model::start(&room.home, move |turn| {
            if let Some(Some(file)) = rivals.get(turn.step) {
                bob.edit(file, "line8 original", "line8 bob");
            }
            play(&replies, turn)
        });
        let heard = work(&room, &model, cli, &[]);
        // Qwen Code refuses to change a file that has changed since the model read it.
        let signed: &[_] =
            if cli == Cli::Qwen { &[(8, "bob")] } else { &[(2, "alice"), (4, "alice"), (8, "bob")] };
        assert_eq!(room.text("write"), text(signed), "{cli:?}");
        assert_eq!(room.text("heredoc"), text(&[(2, "alice"), (8, "bob")]), "{cli:?}");
        assert_eq!(room.text("part"), room.text("heredoc"), "{cli:?}");
        assert_eq!(room.text("fix"), text(&[(8, "fixed")]), "{cli:?}");
        assert!(!heard.contains("verification failed"), "{cli:?} took a merged save for a failed one");
    }
}

#[test]
fn two_vendors_save_one_file_at_once() {
    for pair in [[Cli::Claude, Cli::Codex], [Cli::Gemini, Cli::Opencode], [Cli::Copilot, Cli::Qwen]] {
        let room = Room::with(&[("shared", &text(&[]))]);
        let files = pair.map(|cli| room.place_of(&format!("{}-1", cli.name())).join("shared"));
        let both_have_read = Barrier::new(2);
        let model = Model::start(&room.home, move |turn| {
            let (line, file) = if turn.cli == pair[0] { (2, &files[0]) } else { (8, &files[1]) };
            let mine = text(&[(line, turn.cli.name())]);
            if turn.step == 1 {
                both_have_read.wait();
                thread::sleep(THINK);
            }
            let save = match turn.cli {
                // Its own tool refuses to write a file that has changed.
                Cli::Claude | Cli::Qwen => Reply::Shell(format!("cat > shared <<'EOF'\n{mine}EOF")),
                _ => Reply::Write(file.clone(), mine),
            };
            play(&[Reply::Read(file.clone()), save], turn)
        });
        thread::scope(|scope| {
            for cli in pair {
                let mut command = command(&room, &model, &[BINARY, "exec", "--"], cli);
                scope.spawn(move || succeed(&mut command));
            }
        });
        assert_eq!(room.text("shared"), text(&[(2, pair[0].name()), (8, pair[1].name())]));
        let mut writers = room.logged("write", &["agent"]);
        writers.sort();
        assert_eq!(writers, pair.map(|cli| format!("{}-1", cli.name())));
        assert_eq!(room.events("merge").len(), 1);
    }
}
