//! git moves text, and teaches nobody anything.

use super::*;

const HEAD: &str = "one\ntwo\nthree\n";

#[test]
fn text_that_leaves_and_returns_changes_nothing_for_anybody() {
    for stasher in 0..2 {
        let mut scene = Scene::with(HEAD);
        scene.save(scene.ann, "ann's\none\ntwo\nthree\n");
        scene.save(scene.bob, "one\nthree\nbob's\n");
        let working = scene.text();
        let stasher = [scene.ann, scene.bob][stasher];
        scene.git_writes(stasher, HEAD);
        scene.git_writes(stasher, &working);
        scene.save(scene.ann, "ann's\none\nmore\ntwo\nthree\n");
        assert_eq!(scene.text(), "ann's\none\nmore\nthree\nbob's\n");
    }
}

#[test]
fn a_look_during_a_stash_does_not_cover_what_the_pop_brings() {
    let mut scene = Scene::with(HEAD);
    scene.save(scene.bob, &format!("{HEAD}bob's\n"));
    scene.git_writes(scene.ann, HEAD);
    scene.cat(scene.ann);
    scene.git_writes(scene.ann, &format!("{HEAD}bob's\n"));
    scene.save(scene.ann, &format!("ann's\n{HEAD}"));
    assert_eq!(scene.text(), format!("ann's\n{HEAD}bob's\n"));
    assert_eq!(scene.last_change().findings.merged_with, ["bob".parse().unwrap()]);
}

#[test]
fn an_agent_alone_overwrites_what_its_own_git_wrote() {
    let mut scene = Scene::with(HEAD);
    scene.save(scene.ann, "one\nthree\n");
    scene.git_writes(scene.ann, "pulled\none\ntwo\nthree\n");
    scene.save(scene.ann, "one\nthree\nfour\n");
    assert_eq!((scene.text().as_str(), scene.evidence()), ("one\nthree\nfour\n", Evidence::Alone));
}

#[test]
fn a_line_that_an_agent_only_indented_is_not_its_to_bring_back() {
    let mut scene = Scene::with(HEAD);
    scene.save(scene.ann, "  one\n  two\n  three\n");
    scene.cat(scene.bob);
    scene.save(scene.bob, "  one\n  three\n");
    scene.save(scene.ann, "  one\n  two\n  three\n  four\n");
    assert_eq!(scene.text(), "  one\n  three\n  four\n");
}

#[test]
fn a_line_that_git_only_carried_back_does_not_give_way_to_a_wiped_one() {
    let mut scene = Scene::with("a\nz\n");
    scene.save(scene.bob, "a\nthe first of his lines\nsecond one\nz\n");
    scene.save(scene.bob, "a\nsecond one\nz\n");
    scene.cat(scene.ann);
    scene.save(scene.ann, "a\nthe first of his lines\nsecond one\nz\n");
    scene.save(scene.ann, "a\nthe first of his lines\nz\n");
    scene.git_writes(scene.ann, "a\nz\n");
    scene.git_writes(scene.ann, "a\nthe first of his lines\nz\n");
    scene.save(scene.bob, "a\nsecond one\nz\nlast\n");
    assert!(scene.text().contains("the first of his lines"), "{}", scene.text());
}
