//! Three machines in network namespaces, while lines are cut and daemons killed. `ROUNDS` says how often.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{Broker, has_delivered, invited, share, tree};
use crate::support::network::{HUB, Network};
use crate::support::{Room, require_root, rounds};

const FILES: [&str; 2] = ["a.txt", "b.txt"];
/// A line that was cut without a word takes the client some pings to give up.
const TIME_TO_AGREE: Duration = Duration::from_secs(90);

/// The lines that it tried to save, each with whether that was reported as done.
fn write_until(room: &Room, number: usize, has_ended: &AtomicBool) -> Vec<(String, bool)> {
    let mut lines = Vec::new();
    while !has_ended.load(Ordering::Relaxed) {
        let count = lines.len();
        let line = format!("m{number}x{count}");
        // The shell's own `>>` reports success although its close has failed.
        let save = match count % 3 {
            0 => format!("echo {line} | tee -a {}", FILES[count % 2]),
            _ => format!("sed -i '/^place {number}$/i {line}' {}", FILES[count % 2]),
        };
        // Between two mounts, the folder beneath is in sight, which has no label.
        let folder = room.mount.display();
        let script = format!("cd {folder} && getfattr -n user.agentroom.room . && {save}");
        let output = room.command("sh").current_dir(&room.root).args(["-c", &script]).output();
        lines.push((line, output.unwrap().status.success()));
        std::thread::sleep(Duration::from_millis(60));
    }
    lines
}

#[test]
fn no_closed_save_is_lost_or_doubled_and_all_agree() {
    require_root();
    let network = Network::new(3);
    let mut broker = Broker::launched_by(network.hub.launcher(), HUB, &["-js"]);
    let text = "place 0\nplace 1\nplace 2\nend\n";
    let home = Room::unmounted(&FILES.map(|name| (name, text))).committed();
    let home = home.launched_by(network.machines[0].launcher()).mounted();
    share(&home, &["--broker", &broker.url()]);
    let [east, west] = [1, 2]
        .map(|number| invited(&home, "guest").launched_by(network.machines[number].launcher()).mounted());
    let rooms = [home, east, west];

    let has_ended = &AtomicBool::new(false);
    let rng = &mut fastrand::Rng::with_seed(1);
    let lines: Vec<(String, bool)> = std::thread::scope(|scope| {
        let writers = Vec::from_iter(
            rooms
                .iter()
                .enumerate()
                .map(|(number, room)| scope.spawn(move || write_until(room, number, has_ended))),
        );
        let disturbed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            for _ in 0..rounds().unwrap_or(12) {
                disturb(&rooms, &network, &mut broker, rng);
            }
        }));
        has_ended.store(true, Ordering::Relaxed);
        disturbed.unwrap();
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });

    let began = Instant::now();
    while !rooms[1..].iter().all(|guest| has_delivered(guest) && tree(guest) == tree(&rooms[0])) {
        assert!(
            began.elapsed() < TIME_TO_AGREE,
            "{}",
            rooms.each_ref().map(|room| room.cli(&["status"]) + &tree(room)).join("\n")
        );
        std::thread::sleep(Duration::from_millis(200));
    }
    let all = FILES.map(|name| rooms[0].text(name)).concat();
    for (line, was_saved) in &lines {
        let count = all.lines().filter(|found| found == line).count();
        assert!(count == 1 || (count == 0 && !was_saved), "{line} is there {count} times in:\n{all}");
    }
    let saved = lines.iter().filter(|(_, was_saved)| *was_saved).count();
    println!("{saved} of {} saves were closed, and each is there once", lines.len());
    assert!(saved > lines.len() / 2);
}

fn disturb(rooms: &[Room; 3], network: &Network, broker: &mut Broker, rng: &mut fastrand::Rng) {
    let [outage, calm] = [(); 2].map(|()| Duration::from_millis(rng.u64(50..1200)));
    let machine = rng.usize(..rooms.len());
    match rng.u8(..5) {
        0 | 1 => {
            network.set_cut(machine, true);
            std::thread::sleep(outage);
            network.set_cut(machine, false);
        }
        2 | 3 => {
            rooms[machine].stop(Signal::KILL);
            std::thread::sleep(outage / 4);
            rooms[machine].start();
        }
        _ => {
            broker.kill();
            if rng.bool() {
                broker.store = tempfile::tempdir().unwrap();
            }
            std::thread::sleep(outage / 2);
            broker.start();
        }
    }
    std::thread::sleep(calm);
}
