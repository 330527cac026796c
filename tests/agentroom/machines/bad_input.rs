//! Each gets a message that names the cause, and changes nothing.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use rustix::process::Signal;

use super::{Broker, LINES, agree, home_and_guest, invitation, invited, refusal_of, share};
use crate::support::{Room, assert_has, eventually};

#[test]
fn a_broker_that_cannot_serve_is_named_and_the_room_stays_unshared() {
    let home = Room::with(&[("f", LINES)]);
    let refusal =
        |flags: &[&str]| home.refusal(&[&["share", "--invitation", "../invitation"], flags].concat());
    let settings = home.root.join("small");
    std::fs::write(&settings, "jetstream { max_file_store: 1MB }").unwrap();
    for (flags, cause) in [
        (&[][..], "runs without JetStream"),
        (&["-js", "--auth", "other"], "credentials are wrong"),
        (&["-c", settings.to_str().unwrap()], "its store has room"),
    ] {
        let mut broker = Broker::with(flags);
        assert_has(&refusal(&["--broker", &broker.url()]), cause);
        assert_has(&refusal(&["--listen", &broker.url()["nats://".len()..]]), "cannot listen on");
        broker.kill();
        assert_has(&refusal(&["--broker", &broker.url()]), "cannot connect to the broker");
    }
    assert_has(&refusal(&["--broker", "http://"]), "address cannot be read");
    assert_has(&home.refusal(&["share", "--invitation", "inside"]), "would lie in the project");
    assert_has(&home.refusal(&["share", "--invitation", "../small"]), "is no invitation");
    assert_has(&home.refusal(&["share", "--stop"]), "not shared");
    assert!(!invitation(&home).exists());
}

#[test]
fn a_damaged_invitation_is_named_and_one_that_an_editor_has_saved_works() {
    let home = Room::with(&[("f", LINES)]);
    share(&home, &[]);
    let text = std::fs::read_to_string(invitation(&home)).unwrap();
    let key = serde_json::from_str::<serde_json::Value>(&text).unwrap()["key"].as_str().unwrap().to_owned();
    let guest = invited(&home, "cloud");
    for (damaged, cause) in [
        (text[..text.len() / 2].into(), "damaged or missing"),
        (text.replace(&key, &"0".repeat(key.len())), "revoked or damaged"),
        (text.replace("invitation\":1", "invitation\":2"), "another release"),
    ] {
        std::fs::write(invitation(&home), damaged).unwrap();
        let refusal = refusal_of(&guest, invitation(&home));
        assert_has(&refusal, cause);
        assert!(!refusal.contains(&key) && guest.project.read_dir().unwrap().next().is_none());
    }
    std::fs::write(invitation(&home), format!("\u{feff}\r\n{text}\r\n\r\n")).unwrap();
    assert_eq!(guest.mounted().text("f"), LINES);
}

#[test]
fn a_home_of_another_release_is_named() {
    let broker = Broker::with(&["-js"]);
    let home = Room::with(&[]);
    share(&home, &["--broker", &broker.url()]);
    home.stop(Signal::TERM);
    let mut other = TcpStream::connect(&broker.url()["nats://".len()..]).unwrap();
    other.write_all(b"CONNECT {}\r\nSUB *.home 1\r\n").unwrap();
    std::thread::spawn(move || {
        for line in BufReader::new(other.try_clone().unwrap()).split(b'\n').map_while(Result::ok) {
            if let ["MSG", _, _, inbox, _] =
                String::from_utf8_lossy(&line).split_whitespace().collect::<Vec<_>>()[..]
            {
                let _ = write!(other, "PUB {inbox} 2\r\n\x63\x02\r\n");
            }
        }
    });
    let guest = invited(&home, "cloud");
    eventually("the guest is told", || {
        refusal_of(&guest, invitation(&home)).contains("protocol of another release")
    });
}

#[test]
fn a_copy_of_the_homes_state_is_no_second_home() {
    let broker = Broker::with(&["-js"]);
    let home = Room::with(&[("f", LINES)]);
    share(&home, &["--broker", &broker.url()]);
    let guest = invited(&home, "cloud").mounted();
    let copy = Room::with(&[("f", "another\n")]);
    copy.stop(Signal::TERM);
    std::fs::copy(home.state().join("sharing.json"), copy.state().join("sharing.json")).unwrap();
    copy.start();
    eventually("the copy is told", || copy.cli(&["status"]).contains("another machine is this room's home"));
    guest.sh("echo more >> f");
    agree(&home, &guest);
    assert_eq!([copy.text("f"), guest.text("f")], ["another\n".into(), format!("{LINES}more\n")]);
}

#[test]
fn a_guest_whose_clock_is_an_hour_off_merges_alike() {
    let (home, _) = home_and_guest(&[("f", LINES)]);
    for (offset, old, new) in [("+1h", "three", "ahead"), ("-1h", "five", "behind")] {
        let library = home.sh("dpkg -L libfaketime | grep 'libfaketimeMT.so.1$'");
        let variables = [format!("LD_PRELOAD={}", library.trim()), format!("FAKETIME={offset}")];
        let launcher = variables.into_iter().chain(["DONT_FAKE_MONOTONIC=1".into(), "NO_FAKE_STAT=1".into()]);
        let guest = invited(&home, new).launched_by(launcher.collect()).mounted();
        let [bob] = guest.join([new]);
        let seen = bob.look("f");
        home.sh("sed -i 1s/$/x/ f");
        agree(&home, &guest);
        bob.write("f", &seen.replace(old, new));
        agree(&home, &guest);
    }
    assert_eq!(home.text("f"), "onexx\ntwo\nahead\nfour\nbehind\nsix\n");
}

#[test]
fn without_nats_server_sharing_says_what_to_install() {
    crate::support::require_root();
    let room = Room::unmounted(&[("f", LINES)]);
    let script =
        "for server in $(PATH=$PATH:/usr/sbin which -a nats-server); do mount --bind /dev/null $server; done
        cd ..; agentroom mount --detach project; trap 'agentroom unmount project' EXIT
        ! agentroom --room project share --invitation invitation 2>&1";
    let said = crate::support::succeed(room.command("unshare").args(["--mount", "sh", "-ec", script]));
    assert_has(&said, "nats-server");
    assert_has(&said, "--broker");
    assert!(!room.root.join("invitation").exists());
}
