//! How the board's replies grow with its tasks and posts, in time and in size.

#[allow(dead_code, unused_imports)]
#[path = "../tests/agentroom/support/mod.rs"]
mod support;

use std::time::Instant;

use serde_json::json;

use self::support::Room;

const SIZES: [(u32, u32); 3] = [(100, 10_000), (1000, 10_000), (1000, 100_000)];
const CALLS: usize = 201;

fn main() {
    let rooms = SIZES.map(|(tasks, posts)| Room::with_board(tasks, posts));
    let agents = rooms.each_ref().map(|room| room.join(["reader"]));
    println!("tool        tasks    posts   median   ratio   bytes");
    for tool in ["task_list", "room_state"] {
        // In turns, so that the machine's other work falls on all sizes alike.
        let mut samples = SIZES.map(|_| Vec::new());
        for _ in 0..CALLS {
            for ([agent], samples) in agents.iter().zip(&mut samples) {
                let started = Instant::now();
                let bytes = agent.tool(tool, json!({})).text.len();
                samples.push((started.elapsed(), bytes));
            }
        }
        let medians = samples.map(|mut samples| *samples.select_nth_unstable(CALLS / 2).1);
        for ((tasks, posts), (time, bytes)) in SIZES.into_iter().zip(medians) {
            let ratio = time.div_duration_f64(medians[0].0);
            println!("{tool:<10} {tasks:>6} {posts:>8} {time:>8.1?} {ratio:>7.2} {bytes:>7}");
        }
    }
}
