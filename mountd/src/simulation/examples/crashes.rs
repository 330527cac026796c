//! What the next mount makes of a crash.

use rustix::fs::OFlags;

use super::*;
use crate::simulation::machine::Incident;

/// Writes the whole file, and closes it. The daemon does not live to hear that it was the last close.
fn close_just_before_a_crash(scene: &mut Scene, writer: Caller, text: &str) {
    let draft = scene.workspace.open_draft(F.as_ref(), OFlags::WRONLY | OFlags::TRUNC, writer).unwrap();
    if !text.is_empty() {
        scene.workspace.write(draft, Some(0), text.as_bytes()).unwrap();
    }
    scene.workspace.flush(draft).unwrap();
}

#[test]
fn an_emptied_file_stays_empty() {
    let mut scene = Scene::with("old\n");
    let ann = scene.ann;
    close_just_before_a_crash(&mut scene, ann, "");
    assert_eq!(scene.crash(|_| {}).text(), "");
}

#[test]
fn an_edit_of_a_new_file_before_the_next_mount_stays_as_it_is() {
    for edited in ["first\nSECOND\n", "first\nsecond\n", "zero\nfirst\nsecond\nthird\n"] {
        let mut scene = Scene::with("");
        scene.save_as(Style::Truncate, scene.ann, "new", "first\nsecond\nthird\n");
        let mut scene = scene.crash(|project| fs::write(project.join("new"), edited).unwrap());
        scene.workspace.track("new".as_ref()).unwrap();
        assert_eq!(fs::read_to_string(scene.on_disk("new")).unwrap(), edited);
        assert!(scene.last_change().agent.is_outside());
    }
}

#[test]
fn a_recovered_save_merges_with_an_edit_before_the_next_mount() {
    let mut scene = Scene::with("one\ntwo\n");
    let ann = scene.ann;
    close_just_before_a_crash(&mut scene, ann, "zero\none\ntwo\n");
    let scene = scene.crash(|project| fs::write(project.join(F), "one\ntwo\nthree\n").unwrap());
    assert_eq!(scene.text(), "zero\none\ntwo\nthree\n");
}

#[test]
fn a_recovered_tool_rewords_what_it_had_read() {
    let mut scene = Scene::with("one\n");
    scene.save(scene.bob, "one\nbob's first line\n");
    let sed = scene.start(scene.ann, Role::Tool);
    scene.read(sed);
    close_just_before_a_crash(&mut scene, sed, "one\nanother altogether\n");
    assert_eq!(scene.crash(|_| {}).text(), "one\nanother altogether\n");
}

#[test]
fn a_new_file_is_whole_wherever_its_appends_are_cut_off() {
    for writes in 0..30 {
        let mut scene = Scene::with("");
        scene.save_as(Style::Append, scene.ann, "new", "one\n");
        scene.machine.schedule(writes, Incident::Outage);
        let mut program = Program::saving(scene.ann, "new".as_ref(), "two\n", Style::Append);
        let _ = program.run(&mut scene.workspace, usize::MAX);
        let scene = scene.crash(|_| {});
        let wanted = if program.has_saved() { "one\ntwo\n" } else { "one\n" };
        assert_eq!(fs::read_to_string(scene.on_disk("new")).unwrap(), wanted, "after {writes} writes");
    }
}

#[test]
fn a_closed_draft_and_an_interrupted_rename_are_each_their_writers() {
    for writes in 0..30 {
        let mut scene = Scene::with("one\ntwo\nthree\n");
        let ann = scene.ann;
        close_just_before_a_crash(&mut scene, ann, "one\nthree\n");
        scene.machine.schedule(writes, Incident::Outage);
        let mut program =
            Program::saving(scene.bob, F.as_ref(), "zero\none\ntwo\nthree\n", Style::TemporaryFile);
        let _ = program.run(&mut scene.workspace, usize::MAX);
        let mut scene = scene.crash(|_| {});
        scene.think();
        let may_lack_bobs = !program.has_saved() && scene.text() == "one\nthree\n";
        assert!(
            may_lack_bobs || scene.text() == "zero\none\nthree\n",
            "after {writes} writes: {}",
            scene.text()
        );
        assert!(!scene.last_change().agent.is_outside(), "after {writes} writes");
    }
}
