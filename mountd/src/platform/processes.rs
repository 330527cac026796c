//! Which processes are running, and which descend from which.

use std::collections::HashMap;

use super::system::process::{pids, task, unix_second};

/// The pids of the running processes below `ancestor`.
pub fn descendants(ancestor: u32) -> Vec<u32> {
    let mut children = HashMap::<u32, Vec<_>>::new();
    for task in pids().into_iter().filter_map(task) {
        children.entry(task.parent).or_default().push(task);
    }
    let mut found = Vec::new();
    let mut open = children.remove(&ancestor).unwrap_or_default();
    while let Some(task) = open.pop() {
        if !task.has_ended {
            found.push(task.pid);
        }
        open.extend(children.remove(&task.pid).unwrap_or_default());
    }
    found
}

/// When a process started, in seconds since 1970, if it is running.
pub fn running_since(pid: u32) -> Option<u64> {
    unix_second(task(pid).filter(|task| !task.has_ended && !task.is_thread)?.started)
}

#[cfg(test)]
mod tests {
    use std::process::{Command, id};
    use std::time::UNIX_EPOCH;

    use super::*;

    #[test]
    fn a_child_is_found_with_its_start_until_it_ends() {
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let look = |pid| (descendants(id()).contains(&pid), running_since(pid));
        let (is_found, started) = look(child.id());
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(is_found && started.unwrap().abs_diff(UNIX_EPOCH.elapsed().unwrap().as_secs()) < 60);
        assert_eq!(look(child.id()), (false, None));
    }
}
