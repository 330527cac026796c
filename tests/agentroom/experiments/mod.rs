//! Experiments on a task that takes no time to build. `ci/tasks` runs the bundled ones.

mod faults;
mod input;
mod modes;
mod real_clis;
mod reports;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Room, fail, succeed};

const STARTER: &str = "// imports\n\nconst app = 1\n\n// end\n";
const SOLVED: &str = "// imports\nimport './one'\n\nconst app = 1\n\nexport default app\n// end\n";
const HIDDEN: &str = r#"check() { if grep -q "$1" "$2"; then echo ok; else echo not ok; fi; }
check "import './one'" app.ts
check "export default" app.ts
check "function one" one.ts
check "function two" two.ts
"#;

/// A folder with `task.json`, in which commands run. It has no mount of its own.
struct Lab {
    room: Room,
}

impl Lab {
    fn new() -> Self {
        let lab = Self {
            room: Room::unmounted(&[
                ("specification.md", "Export the app, and add one and two.\n"),
                ("starter/app.ts", STARTER),
                ("reference/app.ts", SOLVED),
                ("reference/one.ts", "export function one() {\n  return 1\n}\n"),
                ("reference/two.ts", "export function two() {\n  return 2\n}\n"),
                ("hidden/tests.sh", HIDDEN),
            ]),
        };
        let task = json!({
            "version": 1, "specification": "specification.md", "starter": "starter", "reference": "reference",
            "hidden": "hidden", "hidden_tests": 4, "budget": "1m",
            "commands": {"build": "! grep -r BROKEN .", "test": "echo ok", "hidden": r#"sh "$HIDDEN/tests.sh""#},
        });
        fs::write(lab.path("task.json"), format!("{task:#}")).unwrap();
        lab
    }

    fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.room.project.join(path)
    }

    /// With these words as its arguments. The deadline ends its mounts too.
    fn agentroom(&self, words: &str) -> Command {
        let mut command = self.room.command("timeout");
        command.args(["--kill-after=10", "150", BINARY]);
        self.equip(command, words)
    }

    /// A fake CLI in the home comes first on the PATH. The CLIs of `Model::equip` need Node.
    fn equip(&self, mut command: Command, words: &str) -> Command {
        let node = which::which("node").unwrap().canonicalize().unwrap();
        let _ = std::os::unix::fs::symlink(node, self.room.home.join("node"));
        command.args(words.split(' ')).current_dir(&self.room.project).env("TMPDIR", &self.room.mount);
        command.env("PATH", format!("{}:/usr/bin:/bin", self.room.home.display()));
        command
    }

    #[track_caller]
    fn run(&self, words: &str) -> String {
        succeed(&mut self.agentroom(words))
    }

    #[track_caller]
    fn refusal(&self, words: &str) -> String {
        fail(&mut self.agentroom(words))
    }

    /// Puts a shell script in the place of Claude Code. It has the prompt in `$prompt`.
    fn fake_claude(&self, script: &str) {
        let result =
            r#"{"type":"result","is_error":false,"result":"%s","modelUsage":{"m":{"outputTokens":7}}}"#;
        let start = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 1.2.3\nprompt=$(cat)\nsay() {{ printf '{result}\\n' \"$1\"; }}"
        );
        let path = self.room.home.join("claude");
        fs::write(&path, format!("{start}\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The folders of the runs, oldest first.
    fn runs(&self) -> Vec<PathBuf> {
        let mut runs: Vec<_> =
            fs::read_dir(self.path("runs")).into_iter().flatten().map(|run| run.unwrap().path()).collect();
        runs.sort();
        runs
    }

    fn last(&self, file: &str) -> Value {
        read(&self.runs().pop().unwrap().join(file))
    }

    fn report(&self) -> Value {
        serde_json::from_str(&self.run("report --json")).unwrap()
    }

    /// No sandbox, and so no mount, is left.
    fn is_tidy(&self) -> bool {
        fs::read_dir(&self.room.mount).unwrap().next().is_none()
    }

    fn has_mounts(&self) -> bool {
        fs::read_to_string("/proc/self/mounts").unwrap().contains(self.room.mount.to_str().unwrap())
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        for sandbox in fs::read_dir(&self.room.mount).into_iter().flatten().flatten() {
            let _ = mountd::detach(&sandbox.path().join("project"));
        }
    }
}

#[track_caller]
fn read(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

fn edit(path: &Path, change: impl FnOnce(&mut Value)) {
    let mut value = read(path);
    change(&mut value);
    fs::write(path, value.to_string()).unwrap();
}

/// One field of each object in an array.
fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}
