//! Writes straight into the project folder.

use std::io::Write;

use rustix::fs::{OFlags, RenameFlags};

use super::*;

#[test]
fn a_writer_that_keeps_the_old_file_open_loses_nothing() {
    for style in crate::simulation::programs::WHOLE_FILE_STYLES {
        let mut scene = Scene::with("one\n");
        let mut log = File::options().append(true).open(scene.on_disk(F)).unwrap();
        scene.save_as(style, scene.ann, F, "zero\none\n");
        for line in ["two\n", "three\n"] {
            (0..5).for_each(|_| scene.think());
            log.write_all(line.as_bytes()).unwrap();
        }
        scene.think();
        assert_eq!(scene.text(), "zero\none\ntwo\nthree\n", "{style:?}");
        assert!(scene.last_change().agent.is_outside());
    }
}

#[test]
fn a_rewrite_of_the_old_file_is_taken_only_when_it_is_whole() {
    let mut scene = Scene::with("one\ntwo\nthree\n");
    let mut old = File::options().write(true).open(scene.on_disk(F)).unwrap();
    scene.save(scene.ann, "zero\none\ntwo\nthree\n");
    old.set_len(0).unwrap();
    old.write_all(b"one\n").unwrap();
    scene.think();
    assert_eq!(scene.text(), "zero\none\ntwo\nthree\n");
    old.write_all(b"three\n").unwrap();
    drop(old);
    // Another test's child may have the descriptor for a moment, between its fork and its exec.
    let is_taken = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        scene.think();
        scene.text() == "zero\none\nthree\n"
    };
    assert!((0..500).any(is_taken));
}

#[test]
fn an_append_to_a_file_that_was_just_made_outlives_its_next_save() {
    let mut scene = Scene::with("");
    scene.save_as(Style::Truncate, scene.ann, "new", "one\n");
    File::options().append(true).open(scene.on_disk("new")).unwrap().write_all(b"two\n").unwrap();
    scene.save_as(Style::Truncate, scene.ann, "new", "zero\none\n");
    assert_eq!(fs::read_to_string(scene.on_disk("new")).unwrap(), "zero\none\ntwo\n");
}

#[test]
fn an_editors_save_merges_with_a_change_behind_the_mount() {
    let mut scene = Scene::with("one\n");
    scene.read(scene.editor);
    fs::write(scene.on_disk(F), "one\ntwo\n").unwrap();
    scene.save(scene.editor, "zero\none\n");
    assert_eq!(scene.text(), "zero\none\ntwo\n");
}

#[test]
fn what_is_written_to_a_renamed_file_stays_out_of_the_file_that_takes_its_name() {
    let log = Path::new("old.log");
    let mut scene = Scene::with("one\n");
    let draft = scene.workspace.open_draft(F.as_ref(), OFlags::WRONLY | OFlags::APPEND, scene.ann).unwrap();
    scene.workspace.rename(F.as_ref(), log, RenameFlags::empty(), scene.ann).unwrap();
    scene.workspace.write(draft, None, b"for the log\n").unwrap();
    scene.workspace.close(draft).unwrap();
    scene.workspace.unlink_plain(log).unwrap();
    scene.save(scene.ann, "new\n");
    scene.think();
    assert_eq!(scene.text(), "new\n");
}
