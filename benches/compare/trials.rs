//! What `try` and `check` cost, in a project of 10,000 tracked files with a full `node_modules`.

use crate::site::{Filesystem, Site};
use crate::{Options, median, seconds};

const FILL: &str = r#"cp -a "$0/node_modules" .; echo node_modules > .gitignore
    for folder in $(seq 100); do
        mkdir src$folder
        for file in $(seq 100); do echo "export const value = $folder * $file" > src$folder/$file.ts; done
    done
    git init -q; git add -A; git commit -qm start"#;
const WORK: &str = "grep -r value . > /dev/null";
const AGENTS: usize = 16;

pub fn measure(options: &Options) {
    if !options.wants("try and check") {
        return;
    }
    let project = options.project.canonicalize().unwrap();
    let site = Site::new(Filesystem::Room, |shell| shell.arg(FILL).arg(&project));
    for agent in 1..=AGENTS {
        site.sh(&format!(
            r#""$AGENTROOM" exec --agent a{agent} -- sh -c 'echo // a{agent} >> src{agent}/1.ts'"#
        ));
    }
    let time = |script: &str| seconds(|| site.sh(script));
    let trial = |command: &str| time(&format!(r#""$AGENTROOM" try --agent a1 -- sh -c '{command}'"#));
    let rounds = Vec::from_iter((0..=options.rounds).map(|round| {
        site.sh(r#"git commit -q --allow-empty -m next; rm -rf "$SITE"/state/*/trials"#);
        let worktree =
            time(&format!(r#"git -C "$SITE/project" worktree add -q --detach "$SITE/tree{round}""#));
        let first = trial("true");
        [worktree, first, first / worktree, trial("true"), time(WORK), trial(WORK)]
    }));
    let [worktree, first, ratio, again, on_mount, inside] =
        std::array::from_fn(|column| median(rounds[1..].iter().map(|round| round[column])));
    println!("A first try: {first:.3} s, {ratio:.2} times `git worktree add` ({worktree:.3} s)");
    println!("A repeated try: {again:.3} s");
    println!("`grep -r`: {inside:.3} s with the try, and {on_mount:.3} s on the mount");
    let check = site
        .shell()
        .arg(r#""$AGENTROOM" check --json -- sh -c '! grep -q a11 src11/1.ts'"#)
        .output()
        .unwrap();
    let found: serde_json::Value = serde_json::from_slice(&check.stdout).unwrap();
    println!("A check among {AGENTS} agents: {} runs to find {}", found["runs"], found["culprits"]);
}
