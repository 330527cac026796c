//! What a merge, a hook and a seat cost.

use std::fs;
use std::process::Command;

use crate::agent::{Agent, with_line};
use crate::site::{BINARY, Site};
use crate::{Options, median, run, seconds};

pub const FILE: &str = "file.ts";
pub const LINE_BYTES: usize = 50;
const SAMPLES: usize = 101;

pub fn line(number: usize, value: usize) -> String {
    format!("export const value{number:06} = compute({value:06}, limit)")
}

pub fn source(kilobytes: usize, value: usize) -> String {
    (0..kilobytes * 1024 / LINE_BYTES).map(|number| line(number, value) + "\n").collect()
}

pub fn room_with_file(kilobytes: usize) -> Site {
    let site = Site::empty_room();
    fs::write(site.top().join(FILE), source(kilobytes, 0)).unwrap();
    site.sh(r#"echo other > other.txt; "$AGENTROOM" status"#);
    site
}

pub fn measure(options: &Options) {
    let single: [(&str, Single); 5] = [
        ("Idle", idle),
        ("A stale save of 10 KB", stale_save),
        ("Every line of 1 MB", every_line),
        ("Hooks", hooks),
        ("Eight seats", seats),
    ];
    for (name, measure) in single.into_iter().filter(|(name, _)| options.wants(name)) {
        println!("{name}: {}", measure());
    }
}

type Single = fn() -> String;

fn idle() -> String {
    format!("{:.0} MB", Site::empty_room().memory()[0])
}

fn stale_save() -> String {
    let site = room_with_file(10);
    let (path, mut teammate) = (site.top().join(FILE), Agent::start(&site, "teammate"));
    let sides = ["mine", "base", "theirs"].map(|name| site.project().with_file_name(name));
    let sample = |n: usize| {
        let base = fs::read_to_string(&path).unwrap();
        let (mine, theirs) = (with_line(&base, 150, &line(150, n)), with_line(&base, 20, &line(20, n)));
        teammate.edit(FILE, 20, &line(20, n));
        teammate.read(FILE);
        let room = seconds(|| {
            fs::write(&path, &mine).unwrap();
            teammate.read(FILE);
        });
        sides.iter().zip([mine, base, theirs]).for_each(|(path, text)| fs::write(path, text).unwrap());
        let git = seconds(|| run(Command::new("git").arg("merge-file").args(&sides)));
        assert_eq!(fs::read(site.project().join(FILE)).unwrap(), fs::read(&sides[0]).unwrap());
        [room * 1000.0, room / git]
    };
    let samples: Vec<_> = (1..=SAMPLES).map(sample).collect();
    let [time, ratio] = [0, 1].map(|n| median(samples.iter().map(|sample| sample[n])));
    format!("{time:.2} ms until a teammate has read the merge, {ratio:.2} of `git merge-file`")
}

fn every_line() -> String {
    let site = room_with_file(1024);
    let (path, new, mut teammate) = (site.top().join(FILE), source(1024, 1), Agent::start(&site, "teammate"));
    fs::read(&path).unwrap();
    teammate.edit(FILE, 7, &line(7, 0).replace("limit", "bound"));
    teammate.read(FILE);
    std::thread::scope(|scope| {
        let saving = scope
            .spawn(|| seconds(|| fs::write(&path, &new).and_then(|()| fs::read(&path)).map(drop).unwrap()));
        let mut longest: f64 = 0.0;
        while !saving.is_finished() {
            longest = longest.max(seconds(|| drop(fs::read(site.top().join("other.txt")))));
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let (time, longest, [now, peak]) = (saving.join().unwrap(), longest * 1000.0, site.memory());
        format!(
            "{time:.2} s; the slowest read of another file meanwhile {longest:.0} ms; {now:.0} MB, at most {peak:.0} MB"
        )
    })
}

/// The two hooks of a read of the whole file, as Claude Code runs them.
fn hooks() -> String {
    let site = room_with_file(25);
    let response = serde_json::json!({"type": "text", "file": {"content": source(25, 0)}});
    for event in ["PreToolUse", "PostToolUse"] {
        let payload = serde_json::json!({
            "cwd": site.top(), "hook_event_name": event, "tool_name": "Read",
            "tool_input": {"file_path": FILE}, "tool_response": response,
        });
        fs::write(site.project().with_file_name(event), payload.to_string()).unwrap();
    }
    let script = format!(
        r#"for n in $(seq {SAMPLES}); do for event in Pre Post; do sh -c '"$AGENTROOM" hook claude' < "$SITE/${{event}}ToolUse"; done; done"#
    );
    let time =
        seconds(|| run(site.shell().args([r#""$0" exec --agent reader -- sh -ec "$1""#, BINARY, &script])));
    format!("{:.1} ms for both hooks of a tool call", time * 1000.0 / SAMPLES as f64)
}

fn seats() -> String {
    const SEATS: usize = 8;
    let sites = [(); 2].map(|()| room_with_file(10));
    let [before, _] = sites[1].memory();
    sites[1].sh(&format!(
        r#"for n in $(seq {SEATS}); do mkdir "$SITE/seat$n"; "$AGENTROOM" seat s$n "$SITE/seat$n"; cat "$SITE/seat$n/"*; done"#
    ));
    let each = (sites[1].memory()[0] - before) / SEATS as f64;
    let ratios = (1..=SAMPLES).map(|n| {
        let text = with_line(&source(10, 0), 20, &line(20, n));
        let [without, with] = sites.each_ref().map(|site| site.top().join(FILE)).map(|path| {
            seconds(|| fs::write(&path, &text).and_then(|()| fs::read(&path)).map(drop).unwrap())
        });
        with / without
    });
    format!("{each:.1} MB each; a save takes {:.2} times as long as with none", median(ratios))
}
