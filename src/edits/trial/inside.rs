//! The process that enters a trial and stays above its command. It outlives a maker that is killed, to end the command
//! and all that this has started.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io, thread};

use mountd::platform::{
    descendants, die_with_parent, enter_mount_namespace, mount_again, mount_memory, mount_overlay,
};
use rustix::process::{Pid, Signal, getppid, kill_process};

use super::files::{copy_all, copy_tree};
use super::plan::{Lent, Plan, UPPER};
use super::store::Held;
use crate::edits::git::repository::borrow_objects;
use crate::failure::{Failure, Result};
use crate::system::deadline::end_descendants;
use crate::system::scratch::remove_tree;
use crate::system::supervise::{Ending, Supervisor, cannot_run};
use crate::text::printable;

/// Set for the command, and all that it starts.
pub const IN_TRIAL: &str = "AGENTROOM_TRY";
/// As in a hook, these would lead git to the room's repository.
const GIT_VARIABLES: [&str; 5] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
const POLL: Duration = Duration::from_millis(100);

/// The trial's files, as the command finds them.
struct View {
    top: PathBuf,
    /// For each lent folder that is mounted, its place and the folder that takes the changes.
    layers: Vec<(PathBuf, PathBuf)>,
}

pub fn run_inside(folder: &Path, command: &[OsString]) -> Result<Ending> {
    let plan = Plan::read(folder)?;
    let _held = [Held::of(folder.into())?, Held::of(plan.base_folder.clone().into())?];
    let parent = getppid();
    env::set_current_dir(&plan.beneath)?;
    let view = match mounted(folder, &plan) {
        Ok(view) => view,
        Err(cause) => copied(folder, &plan, &cause).map_err(|error| Failure::cannot_write(folder, error))?,
    };
    env::set_current_dir("/")?;
    let here = view.top.join(&plan.here).components().collect::<PathBuf>();
    if !here.is_dir() {
        let cause = format!("neither HEAD nor these edits have the folder {}", plan.here.display());
        return Err(Failure::new(cause, "Run it in a folder above, or add the --agent who made it."));
    }

    let supervisor = Supervisor::new()?;
    thread::Builder::new().spawn(move || kill_all_once_orphaned(parent))?;
    let mut run = Command::new(&command[0]);
    run.args(&command[1..]).current_dir(&here).env("PWD", &here).env(IN_TRIAL, "1");
    GIT_VARIABLES.iter().for_each(|variable| _ = run.env_remove(variable));
    let ending = supervisor.run(die_with_parent(&mut run), || false);
    end_descendants();
    if let Some(keep) = &plan.keep {
        keep_in(keep.as_ref(), &view, &plan).map_err(|error| Failure::cannot_write(keep.as_ref(), error))?;
    }
    ending.map_err(|error| cannot_run(command[0].as_ref(), &error))
}

fn kill_all_once_orphaned(parent: Option<Pid>) {
    loop {
        thread::sleep(POLL);
        if getppid() != parent {
            let pids = descendants(std::process::id())
                .into_iter()
                .filter_map(|pid| Pid::from_raw(pid.cast_signed()));
            pids.for_each(|pid| _ = kill_process(pid, Signal::KILL));
        }
    }
}

/// Overlays, at the project's own path in a namespace of this process.
fn mounted(folder: &Path, plan: &Plan) -> io::Result<View> {
    enter_mount_namespace()?;
    let top = folder.join("view");
    let store = overlay(plan.base.as_ref(), folder, &top).map(|()| folder.to_owned()).or_else(|_| {
        // An upper layer cannot itself lie on an overlay, as all of a container's files do.
        let memory = folder.join("memory");
        fs::create_dir(&memory)?;
        mount_memory(&memory)?;
        copy_all(&folder.join(UPPER), &memory.join(UPPER))?;
        overlay(plan.base.as_ref(), &memory, &top).map(|()| memory)
    })?;
    let mut layers = Vec::new();
    for (number, Lent { source, target }) in plan.lent.iter().chain([&plan.objects]).enumerate() {
        let own = store.join(number.to_string());
        overlay(source.as_ref(), &own, &top.join(target))?;
        layers.push((target.into(), own.join(UPPER)));
    }
    delete(&top, plan)?;
    let room = Path::new(&plan.top).join(&plan.prefix);
    for alias in plan.aliases.iter().map(Path::new).filter(|alias| *alias != room && alias.is_dir()) {
        mount_again(&top.join(&plan.prefix), alias)?;
    }
    mount_again(&top, plan.top.as_ref())?;
    Ok(View { top: plan.top.clone().into(), layers })
}

/// Shows `lower` at `target`, with the changes in a folder below `own`.
fn overlay(lower: &Path, own: &Path, target: &Path) -> io::Result<()> {
    let [upper, work] = [UPPER, "work"].map(|name| own.join(name));
    [&upper, &work, target].into_iter().try_for_each(fs::create_dir_all)?;
    mount_overlay(lower, &upper, &work, target)
}

/// A plain folder. The ignored folders are copied too, as a link would let the command change the room's.
fn copied(folder: &Path, plan: &Plan, cause: &io::Error) -> io::Result<View> {
    let top = folder.join("copy").join(Path::new(&plan.top).file_name().unwrap_or_default());
    let cause = match cause.kind() {
        io::ErrorKind::StorageFull => "user namespaces are turned off, or the disk is full".into(),
        _ => cause.to_string(),
    };
    let notice = format!(
        "no overlay can be mounted here ({cause}), so this runs in a temporary folder, {}. What names the project's own \
         path, such as an editable install, still leads to the room.",
        top.display()
    );
    eprintln!("agentroom: {}", printable(&notice));
    copy_all(plan.base.as_ref(), &top)?;
    copy_all(&folder.join(UPPER), &top)?;
    for Lent { source, target } in &plan.lent {
        copy_all(source.as_ref(), &top.join(target))?;
    }
    borrow_objects(&top.join(&plan.objects.target), plan.objects_path.as_ref())?;
    delete(&top, plan)?;
    Ok(View { top, layers: Vec::new() })
}

/// As git does, it also removes the folders that are then empty.
fn delete(top: &Path, plan: &Plan) -> io::Result<()> {
    for path in plan.deleted.iter().map(Path::new) {
        // A new file may have taken the place of its folder, or a new folder its own.
        let is_reached = path.ancestors().skip(1).all(|folder| !top.join(folder).is_symlink());
        if is_reached && top.join(path).symlink_metadata().is_ok_and(|meta| !meta.is_dir()) {
            remove_tree(&top.join(path))?;
            let folders = path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
            let _ = folders.map(|folder| top.join(folder)).try_for_each(fs::remove_dir);
        }
    }
    Ok(())
}

/// Of a lent folder it takes only what the command has written there.
fn keep_in(folder: &Path, View { top, layers }: &View, plan: &Plan) -> io::Result<()> {
    let lent = Vec::from_iter(layers.iter().map(|(target, _)| top.join(target)));
    copy_tree(top, folder, &|path| !lent.iter().any(|lent| lent == path))?;
    for (target, upper) in layers {
        if fs::read_dir(upper)?.next().is_some() {
            copy_all(upper, &folder.join(target))?;
        }
    }
    borrow_objects(&folder.join(&plan.objects.target), plan.objects_path.as_ref())
}
