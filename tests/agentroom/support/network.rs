//! Network namespaces that meet in one more, the hub, and reach nothing else. It needs root.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Where the hub can be reached from every machine.
pub const HUB: &str = "10.0.0.1";

/// It lasts as long as the process that holds it.
pub struct Namespace(Child);

pub struct Network {
    pub hub: Namespace,
    pub machines: Vec<Namespace>,
}

impl Namespace {
    fn new() -> Self {
        let holder = Command::new("unshare").args(["--net", "cat"]).stdin(Stdio::piped()).spawn().unwrap();
        let of =
            |process: String| std::fs::read_link(format!("/proc/{process}/ns/net")).expect("this needs root");
        while of(holder.id().to_string()) == of("self".into()) {
            std::thread::sleep(Duration::from_millis(2));
        }
        Self(holder)
    }

    /// The words that run a command in it.
    pub fn launcher(&self) -> Vec<String> {
        vec!["nsenter".into(), format!("--net=/proc/{}/ns/net", self.0.id())]
    }

    fn sh(&self, script: &str) {
        let output = Command::new("env").args(self.launcher()).args(["sh", "-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

impl Network {
    pub fn new(count: usize) -> Self {
        let network =
            Self { hub: Namespace::new(), machines: (0..count).map(|_| Namespace::new()).collect() };
        network.hub.sh(&format!(
            "ip link set lo up; ip address add {HUB}/32 dev lo; echo 1 > /proc/sys/net/ipv4/ip_forward"
        ));
        for (number, machine) in network.machines.iter().enumerate() {
            let (own, gate) = (Self::address(number), format!("10.1.{number}.1"));
            network.hub.sh(&format!(
                "ip link add to{number} type veth peer name line netns {}
                ip address add {gate}/24 dev to{number}; ip link set to{number} up",
                machine.0.id()
            ));
            machine.sh(&format!(
                "ip link set lo up; ip address add {own}/24 dev line; ip link set line up; ip route add default via {gate}"
            ));
        }
        network
    }

    pub fn address(machine: usize) -> String {
        format!("10.1.{machine}.2")
    }

    /// A machine that is cut off hears nothing of that.
    pub fn set_cut(&self, machine: usize, is_cut: bool) {
        self.hub.sh(&format!("ip link set to{machine} {}", if is_cut { "down" } else { "up" }));
    }
}
