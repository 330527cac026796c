//! Delays a TCP connection, since not every kernel has `netem`: this program again.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use crate::Running;

pub const FLAG: &str = "--be-relay";

/// What comes in at `from` goes to `to`, and each way takes `delay`.
pub fn start(launcher: &[String], from: &str, to: &str, delay: Duration) -> Running {
    let program = std::env::current_exe().unwrap();
    Running::start(launcher, &[program.to_str().unwrap(), FLAG, from, to, &delay.as_micros().to_string()])
}

pub fn serve() {
    let [from, to, delay] = [2, 3, 4].map(|place| std::env::args().nth(place).unwrap());
    let delay = Duration::from_micros(delay.parse().unwrap());
    for near in TcpListener::bind(from).unwrap().incoming().flatten() {
        let Ok(far) = TcpStream::connect(&to) else { continue };
        pass_on(near.try_clone().unwrap(), far.try_clone().unwrap(), delay);
        pass_on(far, near, delay);
    }
}

fn pass_on(mut source: TcpStream, mut target: TcpStream, delay: Duration) {
    target.set_nodelay(true).unwrap();
    let (sender, under_way) = std::sync::mpsc::channel::<(Instant, Vec<u8>)>();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 20];
        while let Ok(len @ 1..) = source.read(&mut buffer) {
            let _ = sender.send((Instant::now() + delay, buffer[..len].into()));
        }
    });
    std::thread::spawn(move || {
        for (due, bytes) in under_way {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            let _ = target.write_all(&bytes);
        }
        let _ = target.shutdown(Shutdown::Both);
    });
}
