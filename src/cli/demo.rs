use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::block_on;
use crate::client::Client;
use crate::demo::{NOTICE, Script, wait_until};
use crate::failure::Result;
use crate::system::interrupt;
use crate::view::{Narrator, Recording, Server};

const BEAT: Duration = Duration::from_millis(1500);
const TIME_TO_OPEN_THE_PAGE: Duration = Duration::from_secs(5);

/// Watch three scripted agents share a project, with a merge, an overlap, `try` and the guard
///
/// It needs no key, takes half a minute, and works in a temporary mount that it removes afterwards.
#[derive(clap::Args)]
pub struct Demo {
    /// Play without pauses, and write a page that replays it
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// The page's port on 127.0.0.1 [default: a free one]
    #[arg(long, conflicts_with = "export")]
    port: Option<u16>,
}

impl Demo {
    pub fn run(self) -> Result<()> {
        interrupt::catch()?;
        interrupt::catch_hangup()?;
        let script = Script::load()?;
        writeln!(io::stdout(), "{NOTICE}\n")?;
        script.stage(|client| match &self.export {
            Some(file) => export(&script, client, file),
            None => show(&script, client, Server::bind(self.port)?),
        })?;
        Ok(writeln!(io::stdout(), "The mount and its files are gone.")?)
    }
}

fn export(script: &Script, client: &Client, file: &Path) -> Result<()> {
    let narrator = Narrator::default();
    script.play(client, Duration::ZERO, &narrator)?;
    Recording::of(client, None)?.with_notice(NOTICE).narrated(narrator.lock().clone()).export(file)?;
    Ok(writeln!(io::stdout(), "\nOpen {} in a browser.", file.display())?)
}

fn show(script: &Script, client: &Client, server: Server) -> Result<()> {
    writeln!(io::stdout(), "Watch at {}\nEnter ends the demo.\n", server.url()?)?;
    let narrator = Narrator::default();
    let page = server.live(client.clone(), Some(NOTICE), narrator.clone());
    thread::spawn(move || block_on(page));
    // Where there is no input at all, the demo ends after its last step.
    let input = thread::spawn(|| {
        if io::stdin().read_line(&mut String::new()).is_ok_and(|read| read > 0) {
            interrupt::raise();
        }
    });
    let start = Instant::now() + TIME_TO_OPEN_THE_PAGE;
    wait_until(|| Instant::now() >= start);
    script.play(client, BEAT, &narrator)?;
    if !interrupt::has_come() {
        writeln!(io::stdout(), "\nThe page can replay it all. Press Enter to end.")?;
        wait_until(|| input.is_finished());
    }
    Ok(())
}
