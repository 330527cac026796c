//! How time and memory grow with the work.

use std::fs;

use crate::agent::Agent;
use crate::merges::{FILE, LINE_BYTES, line, room_with_file, source};
use crate::site::{Filesystem, Site};
use crate::{Options, seconds};

const MOST_RUNS: usize = 3;
const COMMIT: &str = "git init -q; git add -A; git commit -qm start";

/// From a size to the seconds taken and the daemon's memory.
type Work = fn(usize) -> (f64, [f64; 2]);

const ROWS: [(&str, [usize; 2], Work); 11] = [
    ("Growth: 100 small edits of a file of N KB", [100, 1000], |kilobytes| saves(kilobytes, 2, 100)),
    ("Growth: reading N files", [10_000, 100_000], many_files),
    ("Growth: N saves of a 10 KB file", [1000, 10_000], |count| saves(10, 2, count)),
    ("Growth: 50 saves each by N agents", [3, 32], |agents| saves(10, agents, 50 * agents)),
    ("Growth: two agents reorder N lines", [15_000, 150_000], reorder),
    ("Growth: diff --agent after N saves", [2000, 20_000], |count| {
        after_saves(count, 1, "diff --agent agent0")
    }),
    ("Growth: commit after N saves", [2000, 20_000], |count| {
        after_saves(count, 1, "commit --agent agent0 --dry-run")
    }),
    ("Growth: restore after N saves", [2000, 20_000], |count| {
        after_saves(count, 1, "restore --undo --agent agent0 --dry-run")
    }),
    ("Growth: log -n 5 after N saves of 200 files", [5000, 50_000], |count| {
        after_saves(count, 200, "log -n 5")
    }),
    ("Growth: a save and diff --agent of N short lines", [200_000, 2_000_000], short_lines),
    ("Growth: diff after renaming a folder, among N files", [30_000, 300_000], renamed_folder),
];

pub fn measure(options: &Options) {
    let rows = Vec::from_iter(ROWS.into_iter().filter(|(name, ..)| options.wants(name)));
    if !rows.is_empty() {
        println!(
            "\n| Work | N | Seconds | Growth of time | Daemon, MB | Peak, MB |\n|---|---|---|---|---|---|"
        );
    }
    for (name, [small, large], work) in rows {
        let mut runs = Vec::from_iter((0..options.rounds.min(MOST_RUNS)).map(|_| {
            let [(short, [little, _]), (long, [much, peak])] = [small, large].map(work);
            [long / short, short, long, little, much, peak]
        }));
        runs.sort_by(|[a, ..], [b, ..]| a.total_cmp(b));
        let [growth, short, long, little, much, peak] = runs[runs.len() / 2];
        println!(
            "| {name} | {small}, {large} | {short:.3}, {long:.3} | {growth:.1} | {little:.0}, {much:.0} | {peak:.0} |"
        );
    }
}

fn timed(site: &Site, arguments: &str) -> f64 {
    seconds(|| site.sh(&format!(r#""$AGENTROOM" {arguments} > /dev/null"#)))
}

/// Agents take turns to change one of their own lines, so that a save means the same in any team.
fn saves(kilobytes: usize, agents: usize, count: usize) -> (f64, [f64; 2]) {
    let site = room_with_file(kilobytes);
    let mut agents: Vec<Agent> = (0..agents).map(|n| Agent::start(&site, &format!("agent{n}"))).collect();
    agents.iter_mut().for_each(|agent| _ = agent.read("other.txt"));
    let (lines, team) = (kilobytes * 1024 / LINE_BYTES, agents.len());
    let time = seconds(|| {
        for n in 1..=count {
            let number = n / team * 37 % (lines / team) * team + n % team;
            agents[n % team].edit(FILE, number, &line(number, n));
        }
        agents[0].read(FILE);
    });
    (time, site.memory())
}

fn many_files(count: usize) -> (f64, [f64; 2]) {
    let site = Site::new(Filesystem::Room, |shell| shell.arg(folders_of_files(count)));
    (seconds(|| site.sh("grep -r 1 . >/dev/null")), site.memory())
}

fn folders_of_files(count: usize) -> String {
    format!("for n in $(seq {}); do mkdir -p all/$n; seq 100 | split -l 1 - all/$n/; done", count / 100)
}

/// Two agents take turns, each with lines of its own.
fn after_saves(count: usize, files: usize, command: &str) -> (f64, [f64; 2]) {
    let text = source(10, 0);
    let fill = format!(r#"for n in $(seq 0 {}); do printf %s "$0" > $n.ts; done; {COMMIT}"#, files - 1);
    let site = Site::new(Filesystem::Room, |shell| shell.arg(fill).arg(&text));
    let mut agents = [0, 1].map(|n| Agent::start(&site, &format!("agent{n}")));
    for n in 0..count {
        let (turn, file) = (n / files, n % files);
        let number = turn / 2 * 37 % 100 * 2 + turn % 2;
        agents[turn % 2].edit(&format!("{file}.ts"), number, &line(number, n + 1));
    }
    timed(&site, "status");
    (timed(&site, command), site.memory())
}

/// Each shuffles the version that it has read, and the second save is the stale one.
fn reorder(count: usize) -> (f64, [f64; 2]) {
    let mut lines = Vec::from_iter((0..count).map(|number| format!("entry {number:06}\n")));
    let site = Site::empty_room();
    let path = site.top().join("list.txt");
    fs::write(&path, lines.concat()).unwrap();
    site.sh(r#"for agent in a b; do "$AGENTROOM" exec --agent $agent -- cat list.txt > /dev/null; done"#);
    let rng = &mut fastrand::Rng::with_seed(1);
    for agent in ["a", "b"] {
        rng.shuffle(&mut lines);
        fs::write(site.project().with_file_name(agent), lines.concat()).unwrap();
    }
    let saves =
        r#"for agent in a b; do "$AGENTROOM" exec --agent $agent -- cp "$SITE/$agent" list.txt; done"#;
    (seconds(|| site.sh(saves)), site.memory())
}

fn short_lines(count: usize) -> (f64, [f64; 2]) {
    let fill = format!("seq {count} | tr -d '\\n' | fold -w 1 | head -n {count} > list.txt; {COMMIT}");
    let site = Site::new(Filesystem::Room, |shell| shell.arg(fill));
    let edit = |agent: &str, line: usize| {
        timed(&site, &format!("exec --agent {agent} -- sed -i {line}s/./x/ list.txt"))
    };
    let time = edit("a", 10) + edit("b", count / 2) + edit("a", count - 10) + timed(&site, "diff --agent a");
    (time, site.memory())
}

fn renamed_folder(count: usize) -> (f64, [f64; 2]) {
    let site = Site::new(Filesystem::Room, |shell| shell.arg(folders_of_files(count)));
    timed(&site, "exec --agent a -- mv all moved");
    (timed(&site, "diff"), site.memory())
}
