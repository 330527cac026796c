//! The command line, with one file for each command.

mod blame;
mod check;
mod claim;
mod commit;
mod completions;
mod conceal;
mod confine;
mod contract;
mod demo;
mod diff;
mod dismiss;
mod doctor;
mod exec;
mod fleet;
mod gc;
mod git_stand_in;
mod help;
mod hook;
mod insights;
mod join;
mod keep;
mod locate;
mod log;
mod man;
mod mcp;
mod mount;
mod native;
mod pause;
mod pull;
#[cfg(test)]
mod reference;
mod release;
mod report;
mod resolve;
mod restore;
mod review;
mod rooms;
mod run;
mod say;
mod score;
mod scripted;
mod seat;
mod selftest;
mod setup;
mod share;
mod show;
mod status;
mod task;
mod trial;
mod unmount;
mod view;
mod why;

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use serde::Serialize;

use crate::failure::Result;
use crate::text::printable_code;

/// A filesystem that merges the saves of coding agents, and a room in which they coordinate.
#[derive(Parser)]
#[command(version)]
struct Cli {
    /// Any path in the room's mount [default: the working directory]
    #[arg(long, global = true, value_name = "PATH")]
    room: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Demo),
    Mount(mount::Mount),
    Unmount(unmount::Unmount),
    Status(status::Status),
    View(view::View),
    Exec(exec::Exec),
    Seat(seat::Seat),
    Share(share::Share),
    Join(join::Join),
    Try(trial::Try),
    Check(check::Check),
    Pause(pause::Pause),
    Resume(pause::Resume),
    Setup(setup::Setup),
    Mcp(mcp::Mcp),
    Claim(claim::Claim),
    Release(release::Release),
    Say(say::Say),
    Log(log::Log),
    Show(show::Show),
    Blame(blame::Blame),
    Why(why::Why),
    Diff(diff::Diff),
    Restore(restore::Restore),
    Resolve(resolve::Resolve),
    Dismiss(dismiss::Dismiss),
    Commit(commit::Commit),
    Pull(pull::Pull),
    Gc(gc::Gc),
    Task(task::Task),
    Review(review::Review),
    Contract(contract::Contract),
    Fleet(fleet::Fleet),
    Rooms(rooms::Rooms),
    Insights(insights::Insights),
    Run(run::Run),
    Score(score::Score),
    Report(report::Report),
    Doctor(doctor::Doctor),
    Selftest(selftest::Selftest),
    Completions(completions::Completions),
    Man(man::Man),
    #[command(hide = true)]
    Hook(hook::Hook),
    #[command(hide = true)]
    Keep(keep::Keep),
    #[command(hide = true)]
    Conceal(conceal::Conceal),
    #[command(hide = true)]
    Confine(confine::Confine),
    #[command(hide = true)]
    GitStandIn(git_stand_in::GitStandIn),
    #[command(hide = true)]
    Scripted(scripted::Scripted),
    #[command(hide = true)]
    TryInside(trial::TryInside),
}

fn command() -> clap::Command {
    help::grouped(Cli::command())
}

fn parse() -> Cli {
    let matches = command().try_get_matches_from(run::implied(std::env::args_os().collect()));
    matches.and_then(|matches| Cli::from_arg_matches(&matches)).unwrap_or_else(|mut error| {
        // The parser only suggests what is spelled alike.
        if matches!(error.get(ContextKind::InvalidSubcommand), Some(ContextValue::String(word)) if word == "undo" || word == "revert") {
            error.insert(ContextKind::SuggestedSubcommand, ContextValue::String("restore".into()));
        }
        error.exit()
    })
}

pub fn run() -> Result<ExitCode> {
    let Cli { room, command } = parse();
    let client = || locate::client(room.as_deref());
    match command {
        Command::Exec(exec) => return exec.run(&locate::mounted_client(room.as_deref())?),
        Command::Seat(seat) => seat.run(&client()?),
        Command::Share(share) => share.run(&client()?),
        Command::Join(join) => return join.run(),
        Command::Confine(confine) => return confine.run(),
        Command::Try(trial) => return trial.run(&client()?),
        Command::TryInside(inside) => return inside.run(),
        Command::Check(check) => return check.run(&client()?),
        Command::Pause(pause) => pause.run(&client()?),
        Command::Resume(resume) => resume.run(&client()?),
        Command::Claim(claim) => return claim.run(&client()?),
        Command::Selftest(selftest) => return selftest.run(),
        Command::Doctor(doctor) => return doctor.run(room),
        Command::Completions(completions) => completions.run(),
        Command::Man(man) => man.run(),
        Command::Mount(mount) => return mount.run(room.as_deref()),
        Command::Hook(hook) => return Ok(hook.run(room)),
        Command::Keep(keep) => return keep.run(),
        Command::Run(run) => return run.run(),
        Command::Score(score) => score.run(),
        Command::Report(report) => report.run(),
        Command::Conceal(conceal) => conceal.run(),
        Command::GitStandIn(git) => git.run(),
        Command::Scripted(scripted) => scripted.run(),
        Command::Setup(setup) => setup.run(),
        Command::Unmount(unmount) => unmount.run(room),
        Command::Status(status) => status.run(room),
        Command::View(view) => view.run(room.as_deref()),
        Command::Demo(demo) => demo.run(),
        Command::Mcp(mcp) => mcp.run(room),
        Command::Release(release) => release.run(&client()?),
        Command::Say(say) => say.run(&client()?),
        Command::Task(task) => task.run(&client()?),
        Command::Review(review) => review.run(&client()?),
        Command::Contract(contract) => contract.run(&client()?),
        Command::Fleet(fleet) => fleet.run(room.as_deref()),
        Command::Rooms(rooms) => rooms.run(room.as_deref()),
        Command::Insights(insights) => insights.run(room.as_deref()),
        Command::Log(log) => log.run(room.as_deref()),
        Command::Show(show) => show.run(room.as_deref()),
        Command::Blame(blame) => blame.run(room.as_deref()),
        Command::Why(why) => why.run(&client()?),
        Command::Diff(diff) => diff.run(room.as_deref()),
        Command::Restore(restore) => restore.run(room.as_deref()),
        Command::Resolve(resolve) => resolve.run(&client()?),
        Command::Dismiss(dismiss) => dismiss.run(&client()?),
        Command::Commit(commit) => commit.run(&client()?),
        Command::Pull(pull) => pull.run(&client()?),
        Command::Gc(gc) => gc.run(&client()?),
    }
    .map(|()| ExitCode::SUCCESS)
}

#[derive(Args)]
struct Output {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Args)]
#[group(id = "guarding")]
struct Guard {
    /// Stop git commands that would discard, hide or commit a teammate's uncommitted work
    #[arg(long, overrides_with = "no_guard")]
    guard: bool,
    /// Let git do what it is asked
    #[arg(long, overrides_with = "guard")]
    no_guard: bool,
}

impl Guard {
    fn choice(&self) -> Option<bool> {
        if self.guard || self.no_guard { Some(self.guard) } else { None }
    }
}

impl Output {
    fn show(&self, reply: &(impl Serialize + Display)) -> Result<()> {
        self.print(reply, reply)
    }

    fn print(&self, data: &impl Serialize, text: impl Display) -> Result<()> {
        let line = if self.json { serde_json::to_string(data)? } else { text.to_string() };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}

/// Prints files' bytes exactly, except to a terminal, which they must not control.
fn print_bytes(bytes: &[u8]) -> Result<()> {
    let mut stdout = std::io::stdout();
    if stdout.is_terminal() {
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        lines
            .map(|line| printable_code(line.trim_ascii_end()))
            .try_for_each(|line| writeln!(stdout, "{line}"))?;
    } else {
        stdout.write_all(bytes)?;
    }
    Ok(stdout.flush()?)
}

/// Runs a future on this thread, and does not wait for blocking work that it leaves behind.
fn block_on<T>(future: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(16).build()?;
    let result = runtime.block_on(future);
    runtime.shutdown_background();
    result
}
