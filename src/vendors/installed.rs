//! Whether a CLI is installed, and in which version.

use std::path::Path;
use std::process::{Command, Stdio};

use super::Vendor;
use crate::failure::{Failure, Result};
use crate::text::brief;

impl dyn Vendor + '_ {
    /// The version of the installed CLI, such as `2.1.358`.
    pub fn version(&self) -> Result<String> {
        let name = self.name();
        let program = which::which(name).map_err(|_| self.missing(name.as_ref()))?;
        let output = Command::new(program).arg("--version").stdin(Stdio::null()).output()?;
        let words = String::from_utf8_lossy(&output.stdout);
        let number = words.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        if let Some(number) = number
            && output.status.success()
        {
            return Ok(number.into());
        }
        // Such as that Node.js is missing or too old, which no new install would mend.
        let errors = String::from_utf8_lossy(&output.stderr);
        let line = errors.lines().map(str::trim).find(|line| !line.is_empty());
        let said = line.map(|line| format!(", and says {}", brief(line))).unwrap_or_default();
        Err(Failure::new(format!("`{name} --version` gives no version{said}"), self.how_to_reinstall()))
    }

    pub fn how_to_reinstall(&self) -> String {
        format!("Install it again with `npm install -g {}`.", self.package())
    }

    pub fn missing(&self, program: &Path) -> Failure {
        let fix = format!("Install it with `npm install -g {}`, or check your PATH.", self.package());
        Failure::new(format!("cannot find {}", program.display()), fix).with_exit_code(127)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_tested_versions_are_those_that_the_tests_install() {
        let pinned: serde_json::Value = include_str!("../../tests/clis/package.json").parse().unwrap();
        for vendor in crate::vendors::ALL {
            assert_eq!(pinned["dependencies"][vendor.package()], vendor.tested_version());
        }
    }
}
