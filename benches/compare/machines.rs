//! A room on several machines, played by network namespaces, with the broker in a further one.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::agent::{Agent, with_line};
use crate::merges::{FILE, line, source};
use crate::network::{HUB, Network};
use crate::site::Site;
use crate::syncthing::{self, Syncthing};
use crate::{Options, Running, median, relay, seconds, wait_for};

const MACHINES: usize = 8;
const AGENTS_PER_MACHINE: usize = 4;
/// What the agents try to make. It is above the goal, since they can only fall short of it.
const SAVES_PER_SECOND: usize = 220;
const LOAD_SECONDS: usize = 30;
const GIT_PORT: u16 = 9418;
const MANY_FILES: &str = r#"for folder in $(seq 100); do
        mkdir src$folder
        for file in $(seq 100); do seq -f "export const value$folder$file%g = 1" 40 > src$folder/$file.ts; done
    done"#;

/// The sites end first.
struct Shared {
    sites: Vec<Site>,
    _programs: [Running; 2],
    store: tempfile::TempDir,
}

impl Shared {
    /// From one machine to another and back takes `round_trip`.
    fn new(network: &Network, round_trip: Duration, fill: &str) -> Self {
        let store = tempfile::tempdir().unwrap();
        let hub = network.hub.launcher();
        let broker =
            Running::start(&hub, &["nats-server", "-js", "-a", HUB, "-sd", store.path().to_str().unwrap()]);
        let relay = relay::start(&hub, &format!("{HUB}:4223"), &format!("{HUB}:4222"), round_trip / 4);
        let fill = format!("{fill}\ngit init -q; git add -A; git commit -qm start --allow-empty; git gc -q");
        let home = Site::launched(&network.machines[0].launcher(), &fill, &["mount", "project"]);
        let port = if round_trip.is_zero() { 4222 } else { 4223 };
        let share =
            format!(r#""$AGENTROOM" share --invitation "$SITE/invitation" --broker nats://{HUB}:{port}"#);
        wait_for("the broker runs", || home.shell().arg(&share).output().unwrap().status.success());
        Self { sites: vec![home], _programs: [broker, relay], store }
    }

    fn add_guest(&mut self, network: &Network) {
        let invitation = self.sites[0].project().with_file_name("invitation");
        let launcher = network.machines[self.sites.len()].launcher();
        self.sites.push(Site::launched(&launcher, "true", &["join", invitation.to_str().unwrap()]));
    }
}

pub fn measure(options: &Options) {
    if !options.wants("machines") {
        return;
    }
    let network = Network::new(MACHINES);
    for round_trip in [0, 40].map(Duration::from_millis) {
        println!("With a round trip of {round_trip:?}:");
        latency(&network, round_trip);
        joining(&network, round_trip, options.rounds);
        load(&network, round_trip);
    }
}

/// In milliseconds, the median from the start of a save until it can be read at `to`.
fn way_of_saves(from: &Path, to: &Path, samples: usize) -> f64 {
    let times = (0..=samples).map(|n| {
        let text = with_line(&source(10, 0), 20, &line(20, n + 1));
        std::thread::sleep(Duration::from_millis(100));
        seconds(|| {
            fs::write(from.join(FILE), &text).unwrap();
            wait_for("the save arrives", || {
                fs::read_to_string(to.join(FILE)).is_ok_and(|found| found == text)
            });
        })
    });
    // The first makes the file.
    median(times.collect::<Vec<_>>().split_off(1)) * 1000.0
}

fn latency(network: &Network, round_trip: Duration) {
    let mut shared = Shared::new(network, round_trip, "");
    (0..2).for_each(|_| shared.add_guest(network));
    let room = way_of_saves(&shared.sites[1].top(), &shared.sites[2].top(), 51);

    let address = format!("{HUB}:{}", syncthing::PORT);
    let second = format!("{}:{}", Network::address(2), syncthing::PORT);
    let _relay = relay::start(&network.hub.launcher(), &address, &second, round_trip / 2);
    let peer = Syncthing::start(network, &address);
    let other = way_of_saves(&peer.folder(1), &peer.folder(2), 7);
    drop(peer);
    println!("  From one guest to another: {room:.1} ms, and {other:.0} ms with Syncthing");

    let alone = Site::empty_room();
    let close = |site: &Site, n| {
        std::thread::sleep(Duration::from_millis(20));
        let mut file = File::create(site.top().join(FILE)).unwrap();
        file.write_all(with_line(&source(10, 0), 30, &line(30, n)).as_bytes()).unwrap();
        seconds(|| drop(file))
    };
    let (on_guest, local): (Vec<_>, Vec<_>) =
        (0..201).map(|n| (close(&shared.sites[1], n), close(&alone, n))).unzip();
    println!("  A guest's close: {:.2} times that in a room alone", median(on_guest) / median(local));
}

fn joining(network: &Network, round_trip: Duration, rounds: usize) {
    let mut shared = Shared::new(network, round_trip, MANY_FILES);
    let base = format!("--base-path={}", shared.sites[0].project().display());
    let server = ["git", "daemon", "--export-all", &format!("--listen={}", Network::address(0)), &base];
    let _server = Running::start(&network.machines[0].launcher(), &server);
    let address = format!("{HUB}:{GIT_PORT}");
    let target = format!("{}:{GIT_PORT}", Network::address(0));
    let _relay = relay::start(&network.hub.launcher(), &address, &target, round_trip / 2);
    let clone = |folder: &Path| {
        let mut git = Command::new("env");
        git.args(network.machines[1].launcher()).args(["git", "clone", "-q", &format!("git://{address}/")]);
        git.arg(folder).output().unwrap().status.success()
    };
    let clones = tempfile::tempdir().unwrap();
    wait_for("git is served", || clone(&clones.path().join("first")));
    let times = Vec::from_iter((0..rounds).map(|round| {
        let git = seconds(|| assert!(clone(&clones.path().join(round.to_string()))));
        let room = seconds(|| shared.add_guest(network));
        shared.sites.pop();
        [room, room / git]
    }));
    let [time, ratio] = [0, 1].map(|column| median(times.iter().map(|round| round[column])));
    println!("  Joining 10,000 files: {time:.2} s, {ratio:.2} times a `git clone` over the same line");
}

/// The agents of one number share a file, on all machines.
fn load(network: &Network, round_trip: Duration) {
    let mut shared = Shared::new(network, round_trip, "");
    let names = Vec::from_iter((0..AGENTS_PER_MACHINE).map(|number| format!("{number}.ts")));
    names.iter().for_each(|name| fs::write(shared.sites[0].top().join(name), source(10, 0)).unwrap());
    (1..MACHINES).for_each(|_| shared.add_guest(network));
    let team = MACHINES * AGENTS_PER_MACHINE;
    let saves = SAVES_PER_SECOND * LOAD_SECONDS / team;
    let file_of = |number: usize| &names[number / MACHINES];
    let start = |number| Agent::start(&shared.sites[number % MACHINES], &format!("agent{number}"));
    let mut agents = Vec::from_iter((0..team).map(start));
    for (number, agent) in agents.iter_mut().enumerate() {
        agent.read(file_of(number));
    }
    let began = Instant::now();
    std::thread::scope(|scope| {
        for (number, agent) in agents.iter_mut().enumerate() {
            scope.spawn(move || {
                for save in 1..=saves {
                    let turn = (save - 1) * team + number;
                    let due = Duration::from_secs_f64(turn as f64 / SAVES_PER_SECOND as f64);
                    std::thread::sleep(due.saturating_sub(began.elapsed()));
                    agent.edit(file_of(number), 5 * number, &line(5 * number, save));
                }
            });
        }
    });
    let saved = began.elapsed().as_secs_f64();
    let has_last = |site: &Site, number: usize| {
        fs::read_to_string(site.top().join(file_of(number))).unwrap().contains(&line(5 * number, saves))
    };
    wait_for("all agree", || shared.sites.iter().all(|site| (0..team).all(|number| has_last(site, number))));
    let agreed = began.elapsed().as_secs_f64();
    let stream = Command::new("du").arg("-sm").arg(shared.store.path()).output().unwrap().stdout;
    println!(
        "  {team} agents on {MACHINES} machines: {:.0} saves a second, all agree {:.2} s after the last; \
         at most {:.0} MB at the home, {:.0} MB on a guest and {} MB in the broker's store",
        (saves * team) as f64 / saved,
        agreed - saved,
        shared.sites[0].memory()[1],
        shared.sites[1].memory()[1],
        String::from_utf8_lossy(&stream).split_whitespace().next().unwrap()
    );
}
