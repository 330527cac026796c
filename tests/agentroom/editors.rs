//! A person reviews and corrects an agent's work in a real editor, which runs in tmux.

use std::thread::sleep;

use serde_json::json;

use crate::support::{Agent, Puppet, Room, THINK, eventually, succeed};

const F: &str = "a.py";
const BASE: &str = "import os\n\n\ndef main():\n    start()\n    stop()\n";
const ADDED: &str = "    send(amount, retires=3)\n";

fn with_call(text: &str) -> String {
    text.replace("    stop", &format!("{ADDED}    stop"))
}

fn agent_adds_a_call(agent: &Agent) {
    agent.edit(F, "    stop", &format!("{ADDED}    stop"));
}

/// What to type, as the bytes that a terminal sends.
struct Keys {
    reload: &'static str,
    /// With `OLD` and `NEW` to be filled in.
    replace: &'static str,
    /// Deletes the line that has `OLD`.
    delete: &'static str,
    /// Takes the last save's message off the screen.
    clear: &'static str,
    save: &'static str,
    saved: &'static str,
    /// Questions about a file that has changed, and the answers that go ahead.
    questions: &'static [(&'static str, &'static str)],
}

const VI: Keys = Keys {
    reload: ":edit!\r",
    replace: ":%s/OLD/NEW/\r",
    delete: ":g/OLD/d\r",
    clear: ":redraw! | echo 'ready'\r",
    save: ":write\r",
    saved: " written",
    questions: &[("(y/n)?", "y")],
};

const NANO: Keys = Keys {
    // It can only open the file once more, in another buffer.
    reload: "\x12a.py\r",
    replace: "\x1cOLD\rNEW\ra",
    delete: "\x17OLD\r\x0b",
    clear: "\x03",
    save: "\x13",
    saved: "Wrote",
    questions: &[("continue saving?", "y")],
};

const EMACS: Keys = Keys {
    reload: "\x1b:(revert-buffer t t)\r",
    replace: "\x1b:(progn (goto-char 1) (search-forward \"OLD\") (replace-match \"NEW\"))\r",
    delete: "\x1b:(flush-lines \"OLD\" 1 (point-max))\r",
    clear: "\x1b:(set-buffer-modified-p t)\r",
    save: "\x18\x13",
    saved: "Wrote",
    questions: &[("really edit the buffer?", "y"), ("Save anyway?", "yes\r")],
};

struct Editor<'a> {
    room: &'a Room,
    keys: &'static Keys,
}

impl<'a> Editor<'a> {
    fn open(room: &'a Room, command: &str, keys: &'static Keys) -> Self {
        let editor = Self { room, keys };
        editor.tmux(&["new-session", "-d", "-x", "200", &format!("{command} {F}")]);
        editor.wait_until("the file is shown", |screen| screen.contains("stop()"));
        editor
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        succeed(self.room.command("tmux").arg("-S").arg(self.room.root.join("tmux")).args(arguments))
    }

    fn type_keys(&self, keys: &str) {
        self.tmux(&["send-keys", "-l", keys]);
    }

    /// Answers each question once, since it may stay on the screen.
    fn wait_until(&self, what: &str, is_done: impl Fn(&str) -> bool) {
        let mut unasked = self.keys.questions.to_vec();
        eventually(what, || {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if is_done(&screen) {
                return true;
            }
            for (_, answer) in unasked.extract_if(.., |(question, _)| screen.contains(*question)) {
                self.type_keys(answer);
            }
            false
        });
    }

    fn reload(&self) {
        self.type_keys(self.keys.reload);
        self.wait_until("the agent's line is shown", |screen| screen.contains(ADDED));
    }

    /// Replaces the word before a `(` or an `=`.
    fn replace(&self, old: &str, new: &str) {
        self.type_keys(&self.keys.replace.replace("OLD", old).replace("NEW", new));
        let has_new =
            |screen: &str| screen.contains(&format!("{new}(")) || screen.contains(&format!("{new}="));
        self.wait_until("the word is replaced", has_new);
    }

    fn delete_agents_line(&self) {
        self.type_keys(&self.keys.delete.replace("OLD", "amount"));
        self.wait_until("the line is gone", |screen| !screen.contains(ADDED));
    }

    /// Returns what the file then holds.
    fn save(&self) -> String {
        self.type_keys(self.keys.clear);
        self.wait_until("the last message is gone", |screen| !screen.contains(self.keys.saved));
        self.type_keys(self.keys.save);
        self.wait_until("the file is saved", |screen| screen.contains(self.keys.saved));
        self.room.text(F)
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        let socket = self.room.root.join("tmux");
        let _ = self.room.command("tmux").arg("-S").arg(socket).arg("kill-server").current_dir("/").output();
    }
}

/// Runs `work` on a fresh file that the editor has loaded, and to which an agent has then added a call.
fn after_an_agents_edit(command: &str, keys: &'static Keys, work: impl FnOnce(&Editor)) {
    let room = Room::with(&[(F, BASE)]);
    let [bob] = room.join(["bob"]);
    let editor = Editor::open(&room, command, keys);
    agent_adds_a_call(&bob);
    work(&editor);
}

fn a_person_corrects_an_agent(command: &str, keys: &'static Keys) {
    after_an_agents_edit(command, keys, |editor| {
        editor.reload();
        editor.replace("retires", "retries");
        assert_eq!(editor.save(), with_call(BASE).replace("retires", "retries"), "fixing a typo");
    });
    after_an_agents_edit(command, keys, |editor| {
        editor.reload();
        sleep(THINK);
        editor.delete_agents_line();
        assert_eq!(editor.save(), BASE, "deleting after a reload");
    });
    after_an_agents_edit(command, keys, |editor| {
        editor.replace("start", "begin");
        sleep(THINK);
        assert_eq!(editor.save(), with_call(BASE).replace("start", "begin"), "a stale save");
        editor.replace("begin", "launch");
        let mine = BASE.replace("start", "launch");
        assert_eq!(editor.save(), with_call(&mine), "a second stale save");
        editor.reload();
        sleep(THINK);
        editor.delete_agents_line();
        assert_eq!(editor.save(), mine, "deleting after stale saves");
    });
}

/// Below `/tmp` these editors would make no backup, and so save differently than in a project.
const VIM: &str = "vim --clean -c 'set backupskip='";

#[test]
fn vim() {
    a_person_corrects_an_agent(VIM, &VI);
}

/// It then reads the current file just before each save.
#[test]
fn vim_that_copies_its_backup() {
    a_person_corrects_an_agent(&format!("{VIM} -c 'set backupcopy=yes'"), &VI);
}

#[test]
fn neovim() {
    a_person_corrects_an_agent("nvim --clean -c 'set backupskip='", &VI);
}

#[test]
fn nano() {
    a_person_corrects_an_agent("nano --ignorercfiles --multibuffer", &NANO);
}

const EMACS_COMMAND: &str = "emacs -Q -nw --eval \"(setq backup-enable-predicate 'always)\"";

/// At the first key in a stale buffer it reads the current file, only to compare.
#[test]
fn emacs() {
    a_person_corrects_an_agent(EMACS_COMMAND, &EMACS);
}

#[test]
fn an_editor_that_exec_started_is_not_taken_for_a_models_cli() {
    after_an_agents_edit(&format!("agentroom exec --agent me -- {EMACS_COMMAND}"), &EMACS, |editor| {
        editor.replace("start", "begin");
        sleep(THINK);
        assert_eq!(editor.save(), with_call(BASE).replace("start", "begin"));
    });
}

/// See `support/ide.mjs`.
struct Ide(Puppet);

impl Ide {
    fn open(room: &Room) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agentroom/support/ide.mjs");
        Self(Puppet::start(room.command("node").args([script, F])).expect("these tests need Node.js"))
    }

    fn wait_for(&self, which: &str, text: &str) {
        eventually("the IDE has read the change", || self.0.call(json!([which])).unwrap() == text);
    }

    fn replace(&self, old: &str, new: &str) {
        self.0.call(json!(["replace", old, new])).unwrap();
    }

    fn save(&self) {
        self.0.call(json!(["save"])).unwrap();
    }
}

#[test]
fn an_ide_corrects_and_deletes_what_it_has_reloaded() {
    let fixed = ADDED.replace("retires", "retries");
    for replacement in [fixed.as_str(), ""] {
        let room = Room::with(&[(F, BASE)]);
        let [bob] = room.join(["bob"]);
        let ide = Ide::open(&room);
        agent_adds_a_call(&bob);
        ide.wait_for("buffer", &with_call(BASE));
        sleep(THINK);
        ide.replace(ADDED, replacement);
        ide.save();
        assert_eq!(room.text(F), with_call(BASE).replace(ADDED, replacement));
    }
}

#[test]
fn an_ides_edited_buffer_merges_and_can_then_delete_what_was_kept() {
    let room = Room::with(&[(F, BASE)]);
    let [bob] = room.join(["bob"]);
    let ide = Ide::open(&room);
    let mine = BASE.replace("import os", "import sys");
    ide.replace("import os", "import sys");
    agent_adds_a_call(&bob);
    ide.wait_for("lastRead", &with_call(BASE));
    sleep(THINK);
    ide.save();
    assert_eq!(room.text(F), with_call(&mine));

    ide.wait_for("buffer", &with_call(&mine));
    sleep(THINK);
    ide.replace(ADDED, "");
    ide.save();
    assert_eq!(room.text(F), mine);
}
