//! Unattended runs of the real CLIs, against a scripted model.

use std::fs;
use std::process::Command;

use jiff::{Timestamp, ZonedDateTime};
use tempfile::TempDir;

use super::clis::{Cli, Model, Reply, TOKENS_IN, TOKENS_OUT, play};
use crate::vendors::{End, Outcome, Unattended, codex, named};

/// Longer than an argument may be, and with the start of an option.
fn prompt() -> String {
    format!("--go\n{}the end of the prompt", "word word word word\n".repeat(7000))
}

fn run(cli: Cli, replies: Vec<Reply>, adjust: impl FnOnce(&mut Command)) -> (Outcome, Model, TempDir) {
    let [home, project] = [(); 2].map(|()| TempDir::new().unwrap());
    let model = Model::start(home.path(), move |turn| play(&replies, turn));
    let vendor = named(cli.name()).unwrap();
    let unattended =
        Unattended::new(vendor, None, &prompt()).unwrap().under(["timeout", "--kill-after=5", "100"]);
    let mut command = unattended.command(project.path()).unwrap();
    let own: Vec<_> =
        command.get_envs().map(|(name, value)| (name.to_owned(), value.unwrap().to_owned())).collect();
    command.env_clear().envs(own).env("HOME", home.path()).env("PATH", std::env::var_os("PATH").unwrap());
    adjust(model.equip(&mut command));
    let output = command.output().unwrap();
    (vendor.outcome(&output.stdout, &output.stderr), model, project)
}

#[test]
fn a_run_works_without_asking_and_reports_its_text_and_usage() {
    for cli in Cli::ALL {
        let replies = vec![Reply::Shell("echo made > file".into()), Reply::Say("all\ndone".into())];
        let (Outcome { end, text, usage, .. }, model, project) = run(cli, replies, |_| ());
        assert_eq!((end, text.as_str()), (End::Finished, "all\ndone"), "{cli:?}");
        let tokens = usage.map(|usage| (usage.input_tokens, usage.output_tokens));
        let counted = if cli == Cli::Copilot { None } else { Some((2 * TOKENS_IN, 2 * TOKENS_OUT)) };
        assert_eq!(tokens, counted, "{cli:?}");
        assert_eq!(fs::read_to_string(project.path().join("file")).unwrap(), "made\n");
        assert!(model.turns(cli)[0].text.contains(&prompt()), "{cli:?}");
    }
}

#[test]
fn a_used_up_quota_ends_the_run_and_says_until_when() {
    for (cli, seconds) in [(Cli::Claude, 3600), (Cli::Codex, 200_000), (Cli::Opencode, 3600)] {
        let end = run(cli, vec![Reply::Quota(seconds)], |_| ()).0.end;
        let End::Quota { resets: Some(resets) } = end else { panic!("{cli:?}: {end:?}") };
        let wait = resets.duration_since(Timestamp::now()).as_secs();
        assert!(wait.abs_diff(seconds.cast_signed()) < 120, "{cli:?}: {wait}");
    }
    for (cli, seconds) in [(Cli::Gemini, 0), (Cli::Copilot, 3600)] {
        assert_eq!(
            run(cli, vec![Reply::Quota(seconds)], |_| ()).0.end,
            End::Quota { resets: None },
            "{cli:?}"
        );
    }
}

#[test]
fn a_cli_without_a_login_is_recognised() {
    for cli in Cli::ALL {
        let empty = TempDir::new().unwrap();
        let log_out = |command: &mut Command| {
            command
                .env("HOME", empty.path())
                .env_remove("CLAUDE_CODE_OAUTH_TOKEN")
                .env_remove("GEMINI_API_KEY");
            for name in Vec::from_iter(command.get_envs().map(|(name, _)| name.to_owned())) {
                if name.to_string_lossy().starts_with("COPILOT_") && name != "COPILOT_CACHE_HOME" {
                    command.env_remove(name);
                }
            }
            if cli == Cli::Opencode {
                command.arg("--model=anthropic/claude-sonnet-4-5");
            }
        };
        assert_eq!(run(cli, Vec::new(), log_out).0.end, End::NotLoggedIn, "{cli:?}");
    }
}

#[test]
fn a_refused_key_counts_as_no_login() {
    // Claude Code retries for minutes first.
    for cli in [Cli::Codex, Cli::Gemini, Cli::Opencode, Cli::Copilot, Cli::Qwen] {
        assert_eq!(run(cli, vec![Reply::Unauthorized], |_| ()).0.end, End::NotLoggedIn, "{cli:?}");
    }
}

#[test]
fn output_that_breaks_off_is_a_failure() {
    for cli in Cli::ALL {
        let outcome = named(cli.name()).unwrap().outcome(b"[1]\n{\"type\":\"res", b"first\nKilled\n\n");
        let message = "the CLI stopped without a result, after saying: Killed".into();
        assert_eq!(
            outcome,
            Outcome { end: End::Failed { message }, text: String::new(), usage: None, model: None }
        );
    }
}

#[test]
fn codexs_reset_time_is_local() {
    let now: ZonedDateTime = "2026-03-01T10:00+02:00[+02:00]".parse().unwrap();
    for (words, expected) in [
        ("or try again at 3:26 PM.", Some("2026-03-01T13:27Z")),
        ("Try again at Mar 2nd, 2026 12:05 AM.", Some("2026-03-01T22:06Z")),
        ("or try again later.", None),
    ] {
        assert_eq!(codex::reset_time(words, &now), expected.map(|time| time.parse().unwrap()), "{words}");
    }
}
