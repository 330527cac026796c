//! Saves, sequences and recovery, without a mount.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Mode, OFlags, RenameFlags};
use tempfile::TempDir;

use super::{Class, DraftId, Workspace};
use crate::change::Action;
use crate::identity::{Caller, ProcessId, Role};

const BASE: &str = "one\ntwo\n";
const FIRST: &str = "first\none\ntwo\n";
const LAST: &str = "one\ntwo\nlast\n";
const BOTH: &str = "first\none\ntwo\nlast\n";

struct Project {
    workspace: Workspace,
    top: TempDir,
}

fn open(top: &TempDir) -> Workspace {
    let root = File::open(top.path().join("project")).unwrap();
    Workspace::open(root, top.path(), crossbeam_channel::unbounded().0, crate::host::System::shared())
        .unwrap()
}

impl Project {
    fn with(files: &[(&str, &str)]) -> (Self, [Caller; 2]) {
        let top = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = top.path().join("project").join(path);
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text)).unwrap();
        }
        let mut workspace = open(&top);
        let callers = [("alice", 1), ("bob", 2)].map(|(name, started)| {
            let process = ProcessId { pid: 0, started };
            let agent = workspace.launch(&name.parse().unwrap(), process, workspace.now()).unwrap();
            Caller { agent, process, role: Role::Cli }
        });
        (Self { workspace, top }, callers)
    }

    fn after_a_crash(self) -> Self {
        drop(self.workspace);
        Self { workspace: open(&self.top), top: self.top }
    }

    /// Writes the whole file, and leaves it open.
    fn write(&mut self, writer: Caller, path: &str, text: &str) -> DraftId {
        let path = Path::new(path);
        let flags = OFlags::WRONLY | OFlags::TRUNC;
        let draft = match self.workspace.folder.pin(path) {
            Ok(_) => self.workspace.open_draft(path, flags, writer),
            Err(_) => self.workspace.create(path, flags, Mode::from_raw_mode(0o644), writer),
        };
        let draft = draft.unwrap();
        self.workspace.write(draft, Some(0), text.as_bytes()).unwrap();
        draft
    }

    fn save(&mut self, writer: Caller, path: &str, text: &str) {
        let draft = self.write(writer, path, text);
        self.workspace.flush(draft).and_then(|()| self.workspace.close(draft)).unwrap();
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.top.path().join("project").join(path)).unwrap()
    }

    fn changes(&mut self) -> Vec<(Action, String)> {
        self.workspace.settle_until(self.workspace.now()).unwrap();
        let changes = self.workspace.store().changes_from(Default::default()).unwrap().into_iter();
        changes.map(|change| (change.action, format!("{} {}", change.agent, change.path.display()))).collect()
    }
}

#[test]
fn a_temporary_file_and_its_rename_are_one_merged_save() {
    let (mut project, [alice, bob]) = Project::with(&[("f", BASE)]);
    project.save(alice, "f", FIRST);
    project.save(bob, "f.tmp", LAST);
    project.workspace.rename("f.tmp".as_ref(), "f".as_ref(), RenameFlags::empty(), bob).unwrap();
    assert_eq!(project.text("f"), BOTH);
    assert_eq!(project.changes(), [(Action::Write, "alice f".into()), (Action::Write, "bob f".into())]);
}

#[test]
fn a_crash_keeps_the_closed_draft_and_no_earlier_use_of_its_file() {
    let (mut project, [alice, bob]) = Project::with(&[("f", BASE), ("other", BASE), ("half", BASE)]);
    project.save(alice, "f", FIRST);
    project.save(alice, "other", "a text that is longer than the next one\n");
    let closed = project.write(bob, "f", LAST);
    project.workspace.flush(closed).unwrap();
    project.write(bob, "half", "on");
    let project = project.after_a_crash();
    assert_eq!(["f", "half"].map(|path| project.text(path)), [BOTH, BASE]);
    assert_eq!(fs::read_dir(project.top.path().join("drafts")).unwrap().count(), 0);
}

#[test]
fn a_recovered_save_neither_repeats_what_it_had_read_nor_removes_what_it_had_not() {
    let (mut project, [alice, bob]) = Project::with(&[("f", BASE)]);
    project.save(alice, "f", "one\ntwo\nread\n");
    project.save(alice, "f", "one\ntwo\nread\nunread\n");
    let closed = project.write(bob, "f", "one\ntwo\nbob's\nread\n");
    project.workspace.flush(closed).unwrap();
    assert_eq!(project.after_a_crash().text("f"), "one\ntwo\nbob's\nread\nunread\n");
}

#[test]
fn a_recovered_save_keeps_a_teammates_change_that_it_made_in_another_place() {
    for [base, alices, bobs, both] in [
        ["a\nb\nc\nd\n", "@x\na\nb\nc\nd\n", "a\nb\nc\n@x\nd\n", "@x\na\nb\nc\n@x\nd\n"],
        ["x\na\nb\nc\nx\n", "a\nb\nc\nx\n", "x\na\nb\nc\n", "a\nb\nc\n"],
    ] {
        let (mut project, [alice, bob]) = Project::with(&[("f", base)]);
        project.save(alice, "f", alices);
        let closed = project.write(bob, "f", bobs);
        project.workspace.flush(closed).unwrap();
        assert_eq!(project.after_a_crash().text("f"), both);
    }
}

#[test]
fn a_draft_that_a_power_cut_left_short_does_not_replace_the_file() {
    let (mut project, [alice, _]) = Project::with(&[("f", BASE)]);
    let closed = project.write(alice, "f", LAST);
    project.workspace.flush(closed).unwrap();
    project.workspace.draft(closed).unwrap().file().set_len(4).unwrap();
    let mut project = project.after_a_crash();
    assert_eq!((project.text("f").as_str(), project.changes()), (BASE, vec![]));
}

#[test]
fn the_clock_saves_a_quiet_draft_unless_its_save_is_under_way() {
    let (mut project, [alice, _]) = Project::with(&[("small", BASE), ("large", BASE)]);
    let large = project.write(alice, "large", &BASE.repeat(10_000));
    project.write(alice, "small", FIRST);
    assert!(project.workspace.rehearse_draft(large).unwrap().is_some());
    project.workspace.host.note_past((std::time::SystemTime::now() + Duration::from_secs(5)).into());
    project.workspace.tick().unwrap();
    assert_eq!(["small", "large"].map(|path| project.text(path)), [FIRST, BASE]);
}

#[test]
fn the_deepest_rule_decides_and_a_saved_rule_counts_at_once() {
    let rules = [
        (".gitignore", "*.gen\n/top\n"),
        ("a/b/.gitignore", "!*.gen\n/top\n"),
        ("a/.gitattributes", "b/*.lock -merge\n"),
    ];
    let (mut project, [alice, _]) = Project::with(&rules);
    for (path, class) in [
        ("a/x.gen", Class::Plain),
        ("a/b/c/x.gen", Class::Merged),
        ("top/x", Class::Plain),
        ("a/top", Class::Merged),
        ("a/b/top", Class::Plain),
        ("a/b/x.lock", Class::Kept),
        ("a/x.lock", Class::Merged),
    ] {
        assert_eq!(project.workspace.class(path.as_ref()), class, "{path}");
    }
    project.save(alice, ".gitignore", "*.lock\n");
    assert_eq!(project.workspace.class("a/x.lock".as_ref()), Class::Plain);
}
