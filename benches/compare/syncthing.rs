//! Two instances of Syncthing at its shortest delay, which know each other's address and look for nothing else.

use std::path::PathBuf;
use std::process::Command;

use crate::network::Network;
use crate::{Running, run};

pub const PORT: u16 = 22000;

pub struct Syncthing {
    _running: Vec<Running>,
    top: tempfile::TempDir,
}

const OFF: [&str; 6] = [
    "globalAnnounceEnabled",
    "localAnnounceEnabled",
    "relaysEnabled",
    "natEnabled",
    "startBrowser",
    "crashReportingEnabled",
];

impl Syncthing {
    /// On the machines 1 and 2. The first reaches the second at `address`.
    pub fn start(network: &Network, address: &str) -> Self {
        let top = tempfile::tempdir().unwrap();
        let homes = [1, 2].map(|machine| top.path().join(format!("home{machine}")).display().to_string());
        let ids = homes.each_ref().map(|home| {
            run(Command::new("syncthing").args([
                "generate",
                "--no-default-folder",
                "--skip-port-probing",
                "--home",
                home,
            ]));
            let id =
                Command::new("syncthing").args(["serve", "--device-id", "--home", home]).output().unwrap();
            String::from_utf8(id.stdout).unwrap().trim().to_owned()
        });
        let mut syncthing = Self { _running: Vec::new(), top };
        for (machine, home) in [1, 2].into_iter().zip(&homes) {
            let folder = syncthing.folder(machine);
            std::fs::create_dir_all(folder.join(".stfolder")).unwrap();
            let [first, second] = &ids;
            let off: String = OFF.iter().map(|option| format!("<{option}>false</{option}>")).collect();
            let settings = format!(
                r#"<configuration version="36">
                <folder id="f" path="{}" fsWatcherEnabled="true" fsWatcherDelayS="1" rescanIntervalS="3600">
                <device id="{first}"/><device id="{second}"/></folder>
                <device id="{first}"/><device id="{second}"><address>tcp://{address}</address></device>
                <gui enabled="false"/><options><listenAddress>tcp://0.0.0.0:{PORT}</listenAddress>{off}
                <urAccepted>-1</urAccepted><autoUpgradeIntervalH>0</autoUpgradeIntervalH>
                <reconnectionIntervalS>5</reconnectionIntervalS></options></configuration>"#,
                folder.display()
            );
            std::fs::write(format!("{home}/config.xml"), settings).unwrap();
            let words = ["syncthing", "serve", "--no-restart", "--no-browser", "--home", home];
            syncthing._running.push(Running::start(&network.machines[machine].launcher(), &words));
        }
        syncthing
    }

    pub fn folder(&self, machine: usize) -> PathBuf {
        self.top.path().join(format!("files{machine}"))
    }
}
