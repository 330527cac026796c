//! Units come apart whole.

use super::*;

const BASE: &str = "def first():\n    pass\n";
const ALICES: &str = "def first():\n    pass\n\n@cached\ndef second(a):\n    one()\n    two()\n";

#[test]
fn a_unit_that_a_teammate_has_built_on_stays_whole_and_is_committed_first() {
    for (old, new) in [
        ("two()\n", "two()\n    three()\n"),
        ("one()", "one(1)"),
        ("(a)", "(a, b)"),
        ("@cached", "@traced\n@cached"),
    ] {
        let both = ALICES.replace(old, new);
        let log = Log::new(BASE)
            .then(ALICE, &format!("import os\n{ALICES}"))
            .then(BOB, &format!("import os\n{both}"));
        let undone = log.undo(|save| save.owner == ALICE);
        assert_eq!((show(&undone.text), Vec::from_iter(undone.built_on_by)), (both.clone(), vec![BOB]));
        let named: Vec<&str> =
            undone.lines_left.iter().map(|&line| both.lines().nth(line).unwrap()).collect();
        assert!(named.contains(&"    two()") && !named.contains(&"    pass"), "{named:?}");
        assert_eq!(log.share(BASE, BOB), Err(vec![ALICE]), "{both}");
    }
}

#[test]
fn what_lies_between_a_teammates_units_stands_alone() {
    for [alices, both, bobs] in [
        ["import a\nimport c\n", "import a\nimport b\nimport c\n", "import b\n"],
        ["a {\n  1\n}\nc {\n  1\n}\n", "a {\n  1\n}\nb {\n  1\n}\nc {\n  1\n}\n", "b {\n  1\n}\n"],
    ] {
        let [alices, both, bobs] = [alices, both, bobs].map(|text| format!("start\n{text}"));
        let log = Log::new("start\n").then(ALICE, &alices).then(BOB, &both);
        assert_eq!([log.share("start\n", BOB), Ok(log.without(ALICE))], [Ok(bobs.clone()), Ok(bobs)]);
    }
    let log =
        Log::new("x\n").then(ALICE, "x\n\"\"\"\none\n\"\"\"\n").then(BOB, "x\n\"\"\"\none\ntwo\n\"\"\"\n");
    assert_eq!(log.share("x\n", BOB), Err(vec![ALICE]));
}

#[test]
fn a_deleted_line_does_not_outlive_its_unit() {
    let log = Log::new(ALICES).then(ALICE, &ALICES.replace("    two()\n", "")).then(BOB, BASE);
    assert_eq!(log.without(ALICE), BASE);
    assert_eq!(log.share(ALICES, BOB), Err(vec![ALICE]));
}

#[test]
fn a_refusal_names_all_that_the_share_depends_on() {
    let log = Log::new("a\n")
        .then(ALICE, "a\nx = 1\n")
        .then(BOB, "a\nx = 2\ny = 1\n")
        .then(AgentId::USER, "z\na\nx = 2\ny = 1\n")
        .then(CAROL, "z\na\nx = 2\ny = 3\n");
    assert_eq!(log.share("a\n", CAROL), Err(vec![ALICE, BOB]));
}

#[test]
fn an_edit_that_was_taken_back_is_no_footing() {
    let log = Log::new("x = 1\n").then(ALICE, "x = 2\n").then(ALICE, "x = 1\n").then(BOB, "x = 3\n");
    assert_eq!(log.share("x = 1\n", BOB), Ok("x = 3\n".into()));

    let stashed =
        Log::new("a\n").then(ALICE, "a\nb\nc\n").saved(BOB, 0, GIT, "a\n").saved(BOB, 0, GIT, "a\nb\nc\n");
    assert_eq!(stashed.then(ALICE, "a\nc\n").share("a\n", ALICE), Ok("a\nc\n".into()));
}

#[test]
fn a_unit_that_both_added_belongs_whole_to_both() {
    let unit = |name: &str| format!("\n{name}() {{\n  return 0\n}}\n");
    let base = format!("top\n{}", unit("old"));
    let carols = format!("top\n{}{}", unit("hers"), unit("old"));
    let same = format!("{carols}{}", unit("same"));
    let log =
        Log::new(&base).then(CAROL, &carols).then(ALICE, &same).saved(BOB, 1, !GIT, &format!("{same}last\n"));
    assert_eq!(log.share(&base, BOB), Ok(format!("{base}{}last\n", unit("same"))));
}

#[test]
fn a_share_is_checked_by_what_stands_under_what() {
    let base = "a:\n  one\nb:\n  two\n";
    let working = "a:\n  one\n  hers\nb:\n  two\n  his\n";
    let adds_up = |share: &str| {
        super::super::check::add_up(
            base.as_bytes(),
            share.as_bytes(),
            b"a:\n  one\nb:\n  two\n  his\n",
            working.as_bytes(),
        )
    };
    assert!(adds_up("a:\n  one\n  hers\nb:\n  two\n"));
    assert!(!adds_up("a:\n  one\nb:\n  hers\n  two\n"));
    assert!(!adds_up(base));
}

/// What goes before the units, one of them, what goes between two, and what after the last.
const STYLES: [[&str; 4]; 4] = [
    [
        "class K:\n",
        "    @property\n    def NAME(self):\n        if self is None:\n            return 0\n        return 1\n",
        "\n",
        "",
    ],
    ["", "def NAME():\n    \"\"\"Doc.\"\"\"\n    return 0\n", "\n\n", ""],
    ["impl K {\n", "    #[inline]\n    fn NAME() {\n        work();\n    }\n", "\n", "}\n"],
    ["<list>\n", "  <item>\n    <kind>a</kind>\n    <name>NAME</name>\n  </item>\n", "", "</list>\n"],
];

#[test]
fn look_alike_units_commit_and_undo_alone_in_any_order() {
    for seed in seeds(200) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let [start, unit, between, end] = STYLES[seed as usize % STYLES.len()];
        let text = |units: &[(AgentId, usize)], counts: &dyn Fn(AgentId) -> bool| {
            let counted = units.iter().filter(|(author, _)| !author.is_somebody() || counts(*author));
            let units: Vec<String> =
                counted.map(|(_, number)| unit.replace("NAME", &format!("n{number}"))).collect();
            format!("{start}{}{end}", units.join(between))
        };
        let mut units = vec![(AgentId::ORIGINAL, 0), (AgentId::ORIGINAL, 1)];
        let mut log = Log::new(&text(&units, &|_| true));
        for _ in 0..8 {
            let author = rng.choice(AGENTS).unwrap();
            for _ in 0..rng.u8(1..=2) {
                units.insert(rng.usize(..=units.len()), (author, units.len()));
            }
            log = log.then(author, &text(&units, &|_| true));
        }
        let mut order = AGENTS;
        rng.shuffle(&mut order);
        for (done, &agent) in order.iter().enumerate() {
            assert_eq!(log.without(agent), text(&units, &|author| author != agent), "seed {seed}");
            let committed = text(&units, &|author| order[..done].contains(&author));
            let wanted = text(&units, &|author| order[..=done].contains(&author));
            assert_eq!(log.share(&committed, agent), Ok(wanted), "seed {seed}");
        }
    }
}

#[test]
fn a_unit_has_nothing_of_a_look_alike_that_was_deleted() {
    let unit =
        |name: &str| format!("def {name}(self):\n    if self.connection is None:\n        return 0\n\n");
    let [base, both] = ["old", "new"].map(|name| format!("{}end()\n", unit(name)));
    let log = Log::new(&base).then(ALICE, "end()\n").then(BOB, &both);
    let bobs = format!("{}{both}", unit("old"));
    assert_eq!([log.share(&base, BOB), Ok(log.without(ALICE))], [Ok(bobs.clone()), Ok(bobs)]);
}

#[test]
fn an_undo_puts_two_sections_back_in_their_places_and_an_edit_stays_with_its_own() {
    let section =
        |name: &str, replicas: u8| format!("[{name}]\nreplicas = {replicas}\ntimeout = 60\nretries = 3\n");
    let file =
        |sections: [(&str, u8); 3]| sections.map(|(name, replicas)| section(name, replicas)).join("\n");
    let log = Log::new(&file([("web", 2), ("api", 1), ("worker", 1)]))
        .then(ALICE, &file([("worker", 1), ("api", 1), ("web", 2)]))
        .saved(BOB, 1, !GIT, &file([("web", 2), ("api", 1), ("worker", 4)]));
    let undone = log.without(ALICE);
    for kept in [section("web", 2), section("api", 1), section("worker", 4)] {
        assert_eq!(undone.matches(&kept).count(), 1, "{undone}");
    }
}
