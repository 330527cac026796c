#[path = "../../../tests/agentroom/support/clis/mod.rs"]
#[allow(dead_code, reason = "the tests through a mount use the rest")]
mod clis;
mod hooks;
mod unattended;
