//! The broker, the home or a guest goes away.

use rustix::process::Signal;

use super::{Broker, LINES, agree, home_and_guest, invitation, invited, machine, refusal_of, share};
use crate::support::{Room, assert_has, eventually};

#[test]
fn a_guest_works_offline_across_a_crash_and_the_brokers_store_may_be_lost() {
    let mut broker = Broker::with(&["-js"]);
    let home = Room::with_git(&[("f", LINES)]);
    share(&home, &["--broker", &broker.url()]);
    let guest = invited(&home, "cloud").mounted();
    broker.kill();
    broker.store = tempfile::tempdir().unwrap();
    home.sh("sed -i s/one/home/ f");
    guest.sh_as("bob", "sed -i s/six/guest/ f");
    guest.stop(Signal::KILL);
    guest.start();
    assert_eq!(guest.text("f"), LINES.replace("six", "guest"));
    assert_has(&guest.refusal(&["claim", "f"]), "this needs the room's home, which is out of reach");
    assert_has(&guest.cli(&["status"]), "1 change not delivered (f)");

    broker.start();
    agree(&home, &guest);
    assert_eq!(home.text("f"), LINES.replace("one", "home").replace("six", "guest"));
    assert_eq!(home.logged("write", &["agent"]), ["user", "bob"]);
}

#[test]
fn sharing_outlasts_a_crash_of_the_home_until_it_is_stopped() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    home.stop(Signal::KILL);
    guest.sh("echo meanwhile >> f");
    home.start();
    agree(&home, &guest);
    assert_has(&home.text("f"), "meanwhile");

    let listeners = || home.sh(&format!("pgrep -P {} || true", home.daemon_pid()));
    assert_ne!(listeners(), "");
    home.cli(&["share", "--stop"]);
    home.stop(Signal::TERM);
    home.start();
    assert_eq!(listeners(), "");
    eventually("the guest is offline", || machine(&guest, "cloud")["is_connected"] == false);
}

#[test]
fn a_guest_whose_home_is_gone_becomes_a_room_of_its_own() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    drop(home);
    guest.sh("echo alone >> f");
    assert_has(&guest.refusal(&["share", "--invitation", "../new"]), "a room has one home");
    assert_has(&guest.cli(&["share", "--stop"]), "It alone has 1 change");
    guest.stop(Signal::TERM);
    let report = guest.sh(r#"agentroom mount --detach >/dev/null; cd "$PWD"; agentroom say on; git status --short; agentroom unmount"#);
    assert_has(&report, " M f\n");
}

#[test]
fn a_guests_folder_that_was_emptied_deletes_nothing() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    guest.stop(Signal::TERM);
    guest.sh("rm -rf f .git");
    assert_has(&refusal_of(&guest, invitation(&home)), "has been emptied or made anew");
    assert_eq!(home.text("f"), LINES);
}
