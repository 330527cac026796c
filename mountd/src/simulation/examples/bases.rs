//! The table of evidence in `docs/semantics.md`, row by row.

use super::*;

const MAIN: &str = "import os\n\ndef main():\n    start()\n    stop()\n";

/// `MAIN` with these lines above `stop()`.
fn with(lines: &str) -> String {
    MAIN.replace("    stop", &format!("{lines}    stop"))
}

/// The editor has loaded `MAIN`, bob has saved `theirs`, and the editor has read that.
fn reread(theirs: &str) -> Scene {
    let mut scene = Scene::with(MAIN);
    scene.read(scene.editor);
    scene.think();
    scene.save(scene.bob, theirs);
    scene.read(scene.editor);
    scene
}

#[test]
fn a_person_corrects_what_an_agent_wrote() {
    for (theirs, corrected) in [
        ("    send(amount, retires=3)\n", "    send(amount, retries=3)\n"),
        ("    send(amount, retries=3)\n", "    send(amount, attempts=5)\n"),
        ("    prnit(x)\n", "    print(x)\n"),
        ("    print(1)\n", "    print(2)\n"),
        ("    start(1)\n", "    start(2)\n"),
        ("    x = 1\n", "    x = 2\n"),
        ("    connect()\n    debug()\n", "    connect()\n"),
        ("    connect()\n    debug()\n", "    connect()\n    listen(port)\n"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let mut scene = Scene::with(&MAIN.replace('\n', line_end));
            scene.read(scene.editor);
            scene.save(scene.bob, &with(theirs).replace('\n', line_end));
            scene.read(scene.editor);
            scene.think();
            let wanted = format!("import sys\n{}", with(corrected)).replace('\n', line_end);
            scene.save(scene.editor, &wanted);
            assert_eq!((scene.text(), scene.evidence()), (wanted, Evidence::Reloaded));
        }
    }
}

#[test]
fn a_corrected_typing_error_needs_no_time_to_think() {
    let mut scene = reread(&with("    send(amount, retires=3)\n"));
    scene.save(scene.editor, &with("    send(amount, retries=3)\n"));
    assert_eq!(scene.text(), with("    send(amount, retries=3)\n"));
}

#[test]
fn proof_of_one_change_lets_a_person_remove_another() {
    let mut scene = reread(&format!("import debugger\n{}", with("    connect()\n")));
    scene.think();
    let wanted = with("    connect()\n") + "main()\n";
    scene.save(scene.editor, &wanted);
    assert_eq!(scene.text(), wanted);
    assert_eq!(scene.last_change().findings.overwritten, ["bob".parse().unwrap()]);
}

#[test]
fn a_person_takes_a_change_back_once_there_was_time_to_see_it() {
    let mut scene = reread(&with("    print(1)\n"));
    scene.think();
    scene.save(scene.editor, MAIN);
    assert_eq!((scene.text().as_str(), scene.evidence()), (MAIN, Evidence::TookBack));

    let mut scene = reread(&with("    print(1)\n"));
    scene.save(scene.editor, MAIN);
    assert_eq!((scene.text(), scene.was_warned()), (with("    print(1)\n"), true));
}

#[test]
fn a_stale_buffer_merges_although_its_editor_has_read_the_file() {
    for (theirs, mine) in [
        ("    import sys\n", "    import json\n"),
        ("    app.get('/health', ok)\n", "    app.get('/users', ok)\n"),
        ("    from typing import List\n", "    from typing import Dict\n"),
        ("    check(item1)\n", "    verify(item2)\n"),
        ("    if ready:\n        return\n", "    if late:\n        return\n"),
    ] {
        let mut scene = reread(&with(theirs));
        scene.think();
        scene.save(scene.editor, &with(mine));
        assert!(scene.text().contains(theirs) && scene.text().contains(mine), "{}", scene.text());
        assert!(scene.was_warned());
    }
}

#[test]
fn insisting_works_and_saving_a_stale_buffer_twice_does_not() {
    let mine = format!("{MAIN}main()\n");
    let both = with("    print(1)\n") + "main()\n";
    let kept = || {
        let mut scene = reread(&with("    print(1)\n"));
        scene.think();
        scene.save(scene.editor, &mine);
        assert_eq!((scene.text(), scene.was_warned()), (both.clone(), true));
        scene
    };
    let mut scene = kept();
    scene.read(scene.editor);
    scene.save(scene.editor, &mine);
    assert_eq!((scene.text(), scene.evidence()), (mine.clone(), Evidence::Insisted));

    let mut scene = kept();
    scene.read(scene.editor);
    scene.think();
    scene.save(scene.editor, &format!("{mine}exit()\n"));
    assert_eq!(scene.text(), format!("{mine}exit()\n"));

    for copies_to_backup in [false, true] {
        let mut scene = kept();
        scene.think();
        if copies_to_backup {
            scene.read(scene.editor);
        }
        scene.save(scene.editor, &format!("{mine}exit()\n"));
        assert_eq!(scene.text(), format!("{both}exit()\n"));
    }
}

#[test]
fn a_reload_proves_nothing_about_a_later_read() {
    for later_saves in [1, 40] {
        let mut scene = reread(&with("    connect()\n"));
        let mut theirs = with("    connect()\n");
        for number in 0..later_saves {
            theirs = format!("import module{number}\n{theirs}");
            scene.save(scene.bob, &theirs);
            scene.read(scene.editor);
        }
        scene.think();
        scene.save(scene.editor, &(with("    connect()\n") + "main()\n"));
        assert_eq!(scene.text(), theirs + "main()\n");
    }
}

#[test]
fn a_tool_that_saves_from_its_first_read_removes_nothing() {
    let group = |name: &str| format!("\n[dependency-groups]\ndev = [\n    \"{name}>=1.0.0\",\n]\n");
    for (theirs, mine) in
        [("six", "idna"), ("requests", "requests-mock"), ("types-six", "types-toml"), ("lib1", "lib2")]
    {
        let mut scene = Scene::with("[project]\n");
        let tool = scene.start(scene.ann, Role::Tool);
        scene.read(tool);
        scene.save(scene.bob, &format!("[project]\n{}", group(theirs)));
        scene.read(tool);
        scene.save(tool, &format!("[project]\n{}", group(mine)));
        let has = |name| scene.text().contains(&format!("\"{name}>=1.0.0\""));
        assert!(has(theirs) && has(mine), "{}", scene.text());
    }
}

#[test]
fn a_glance_allows_no_removal_even_after_the_same_fix() {
    let mut scene = Scene::with(&MAIN.replace("main", "mian"));
    scene.save(scene.ann, &format!("import sys\n{}", with("    connect()\n    listen()\n")));
    scene.grep(scene.bob);
    scene.read(scene.bob);
    scene.save(scene.bob, &(with("    connect()\n") + "main()\n"));
    assert_eq!(scene.text(), format!("import sys\n{}main()\n", with("    connect()\n    listen()\n")));
    assert!(scene.was_warned());
}

#[test]
fn a_glance_keeps_carried_text_from_returning() {
    let mut scene = Scene::with(MAIN);
    scene.save(scene.ann, &with("    connect()\n"));
    let found = scene.read(scene.bob);
    scene.save(scene.ann, &with("    reconnect(twice)\n"));
    scene.save(scene.bob, &(found + "main()\n"));
    assert_eq!(scene.text(), with("    reconnect(twice)\n") + "main()\n");
}

#[test]
fn a_long_lived_formatter_formats_what_it_last_read() {
    let mut scene = Scene::with(MAIN);
    let server = scene.start(scene.ann, Role::Tool);
    scene.read(server);
    scene.save(scene.bob, &with("    start( )\n    x=1\n"));
    scene.read(server);
    scene.save(server, &with("    start()\n    x = 1\n"));
    assert_eq!(scene.text(), with("    start()\n    x = 1\n"));
}

#[test]
fn a_reader_gets_the_last_version_while_a_file_is_made_anew() {
    for style in [Style::DeleteAndCreate, Style::Backup] {
        let mut scene = Scene::with(MAIN);
        let mut program = Program::saving(scene.ann, F.as_ref(), &with("    connect()\n"), style);
        program.run(&mut scene.workspace, 3).unwrap();
        assert_eq!(scene.cat(scene.bob), MAIN);
        program.run(&mut scene.workspace, usize::MAX).unwrap();
        scene.save(scene.bob, &format!("{MAIN}main()\n"));
        assert_eq!(scene.text(), with("    connect()\n") + "main()\n");
    }
}

#[test]
fn a_line_that_came_and_went_between_an_editors_reads_is_not_its_own() {
    let mut scene = Scene::with("a\nz\n");
    scene.read(scene.editor);
    scene.save(scene.ann, "a\nann's try\nz\n");
    scene.read(scene.editor);
    scene.think();
    scene.save(scene.ann, "a\nz\n");
    scene.read(scene.editor);
    scene.save(scene.editor, "first\na\nann's try\nz\n");
    assert_eq!(scene.text(), "first\na\nz\n");
}

#[test]
fn wiped_text_that_a_tool_brings_back_outlives_the_models_next_save() {
    let mut scene = Scene::with("a\nz\n");
    scene.save(scene.bob, "a\nbob's line\nz\n");
    let tool = scene.start(scene.bob, Role::Tool);
    scene.read(tool);
    scene.cat(scene.ann);
    scene.save(scene.ann, "a\nz\n");
    scene.save(tool, "first\na\nbob's line\nz\n");
    scene.save(scene.bob, "first\na\nbob's line\nz\nlast\n");
    assert_eq!(scene.text(), "first\na\nbob's line\nz\nlast\n");
}

#[test]
fn a_deleted_line_that_returns_without_its_authors_word_is_an_overlap() {
    let mut scene = Scene::with("a\nsend(one, two)\nz\n");
    scene.save(scene.bob, "a\nsend(one, two, three)\nz\n");
    scene.cat(scene.ann);
    scene.save(scene.ann, "a\nz\n");
    scene.save(scene.bob, "a\nsend(one, two)\nz\n");
    assert_eq!(
        (scene.text().as_str(), scene.last_change().findings.overlaps.len()),
        ("a\nsend(one, two)\nz\n", 1)
    );
}
