//! An agent in the room: this program again, below `agentroom exec`.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::site::{BINARY, Site};

pub const FLAG: &str = "--be-agent";

pub struct Agent(Child, Lines<BufReader<ChildStdout>>);

/// Each line of input is a path to read, and perhaps a line to replace and its new text.
pub fn serve() {
    for request in std::io::stdin().lines().map(Result::unwrap) {
        let words: Vec<&str> = request.split('\t').collect();
        let text = std::fs::read_to_string(words[0]).unwrap();
        if let [path, line, new] = words[..] {
            std::fs::write(path, with_line(&text, line.parse().unwrap(), new)).unwrap();
        }
        println!("{}", text.len());
    }
}

pub fn with_line(text: &str, line: usize, new: &str) -> String {
    let mut lines: Vec<&str> = text.split('\n').collect();
    lines[line] = new;
    lines.join("\n")
}

impl Agent {
    pub fn start(site: &Site, name: &str) -> Self {
        let mut command = Command::new(BINARY);
        command.args(["exec", "--agent", name, "--"]).arg(std::env::current_exe().unwrap()).arg(FLAG);
        let mut child =
            command.current_dir(site.top()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, replies)
    }

    /// Returns the length of the file.
    pub fn read(&mut self, path: &str) -> usize {
        self.0.stdin.as_ref().unwrap().write_all(format!("{path}\n").as_bytes()).unwrap();
        self.1.next().unwrap().unwrap().parse().unwrap()
    }

    pub fn edit(&mut self, path: &str, line: usize, new: &str) {
        self.read(&format!("{path}\t{line}\t{new}"));
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let _ = self.0.wait();
    }
}
