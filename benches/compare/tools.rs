//! Development tools on each filesystem, in alternating rounds.

use crate::site::{Filesystem, Site};
use crate::{Options, median, seconds};

/// The disk comes first.
const FILESYSTEMS: [Filesystem; 4] =
    [Filesystem::Disk, Filesystem::Room, Filesystem::Bindfs, Filesystem::Overlay];

/// Commits the copy, makes a branch that changes 1,000 files, and packs about 2,000 files of packages.
const FILL: &str = r#"cp -a "$0/." .; rm -rf .git; echo node_modules >> .gitignore
    git init -q -b main; git add -A; git commit -qm start
    git switch -qc other
    git grep -Ilz . | head -zn 1000 | xargs -0 sed -i '$a // changed'
    git commit -qam changed; git switch -q main
    cd node_modules; find . -type f -not -path '*/node_modules/*' | sort | head -n 2000 | tar cf "$SITE/files.tar" -T -"#;

/// A crate of 100 modules that is built, and of which one has changed since.
const PREPARE_CRATE: &str = r#"if [ ! -d crate ]; then
        cargo new -q --vcs none --lib --name modules crate; cd crate; echo /target > .gitignore
        for n in $(seq 100); do
            seq -f "pub fn f%g(v: &[u32]) -> String { format!(\"{:?}\", v.iter().max()) }" 20 > src/m$n.rs
            echo "pub mod m$n;" >> src/lib.rs
        done
        cargo build -q --offline; cd ..
    fi
    echo "pub fn g$(date +%s%N)() {}" >> crate/src/m1.rs"#;

/// Only `work` is timed.
struct Row {
    name: &'static str,
    before: &'static str,
    work: String,
    after: &'static str,
}

fn rows(options: &Options) -> [Row; 11] {
    const UNPACK: &str = r#"mkdir node_modules/new; tar xf "$SITE/files.tar" -C node_modules/new"#;
    const REMOVE: &str = "rm -rf node_modules/new";
    let row = |name, before, work: &str, after| Row { name, before, work: work.into(), after };
    [
        row("git status", "git status", "git status", ""),
        row(
            "grep -r",
            "",
            "grep -r --exclude-dir=node_modules --exclude-dir=.git -c no-such-text . >/dev/null || [ $? = 1 ]",
            "",
        ),
        row("rg", "", "rg -c no-such-text . >/dev/null || [ $? = 1 ]", ""),
        row("tar x into node_modules", "", UNPACK, REMOVE),
        row("rm -rf of it", UNPACK, REMOVE, ""),
        row("tsc --noEmit", "", &format!("node_modules/.bin/tsc --noEmit {}", options.tsc), ""),
        row("npm test", "", &format!("npm test -- {}", options.test), ""),
        row(
            "256 MB to an ignored file",
            "",
            "dd if=/dev/zero of=node_modules/big bs=1M count=256",
            "rm node_modules/big",
        ),
        row("git switch, 1,000 files", "", "git switch -q other", "git switch -q main"),
        row("incremental cargo build", PREPARE_CRATE, "cd crate; cargo build -q --offline", ""),
        row("tar x, not ignored", "", r#"mkdir new; tar xf "$SITE/files.tar" -C new"#, "rm -rf new"),
    ]
}

pub fn compare(options: &Options) {
    let rows: Vec<Row> = rows(options).into_iter().filter(|row| options.wants(row.name)).collect();
    if rows.is_empty() {
        return;
    }
    let project = options.project.canonicalize().expect("the project does not exist");
    let sites = FILESYSTEMS.map(|filesystem| Site::new(filesystem, |shell| shell.arg(FILL).arg(&project)));
    println!("| Work | Disk, ms | Room | bindfs | fuse-overlayfs |\n|---|---|---|---|---|");
    for Row { name, before, work, after } in rows {
        let round = |round: usize| {
            let mut times = [0.0; 4];
            for n in (0..4).map(|n| (n + round) % 4) {
                sites[n].sh(before);
                times[n] = seconds(|| sites[n].sh(&work));
                // What the room still has to record must not be done in a peer's time.
                let settle = if FILESYSTEMS[n] == Filesystem::Room { r#""$AGENTROOM" status"# } else { "" };
                sites[n].sh(&format!("{settle}\n{after}\n{settle}"));
            }
            times
        };
        // The first round only warms the caches.
        let rounds: Vec<[f64; 4]> = (0..=options.rounds).map(round).collect::<Vec<_>>().split_off(1);
        let [room, bindfs, overlay] =
            [1, 2, 3].map(|n| median(rounds.iter().map(|times| times[n] / times[0])));
        let disk = median(rounds.iter().map(|times| times[0] * 1000.0));
        println!("| {name} | {disk:.0} | {room:.2} | {bindfs:.2} | {overlay:.2} |");
    }
    println!("\nThe daemon then takes {:.0} MB.\n", sites[1].memory()[0]);
}
