//! Nobody else gets in.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use super::{Broker, LINES, agree, home_and_guest, invitation, invited, refusal_of, share};
use crate::support::{Room, assert_has, eventually, fail};

#[test]
fn the_broker_stores_neither_text_nor_names() {
    let broker = Broker::with(&["-js", "--user", "team", "--pass", "p@ss"]);
    let home = Room::with_git(&[("confidential-name", "confidential-text\n")]);
    let url = broker.url().replace("//", "//team:p%40ss@");
    assert!(!share(&home, &["--broker", &url]).contains("team"));
    assert_eq!(invitation(&home).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let guest = invited(&home, "confidential-host").mounted();
    // Just over one message of the broker's, since an unoptimised build seals slowly.
    guest.sh_as("confidential-agent", "(printf '\\0'; yes confidential) | head -c 1040K > large");
    agree(&home, &guest);
    let store = broker.store.path().display();
    assert_eq!(home.sh(&format!("grep -rla confidential {store} || true")), "");
    assert!(home.sh(&format!("du -sk {store} | cut -f1")).trim().parse::<u32>().unwrap() > 1000);
}

#[test]
fn a_broker_is_reached_over_tls_with_its_authority() {
    let home = Room::with(&[("f", LINES)]);
    home.sh("cd ~; new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1'
        $new -subj /CN=authority -keyout ca.key -out ca.pem
        $new -subj /CN=broker -CA ca.pem -CAkey ca.key -keyout key.pem -out cert.pem \\
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE");
    let [authority, certificate, key] =
        ["ca.pem", "cert.pem", "key.pem"].map(|name| home.home.join(name).display().to_string());
    let broker = Broker::with(&["-js", "--tls", "--tlscert", &certificate, "--tlskey", &key]);
    let url = broker.url().replace("nats:", "tls:");
    assert_has(&home.refusal(&["share", "--invitation", "../invitation", "--broker", &url]), "certificate");
    share(&home, &["--broker", &url, "--ca", &authority]);
    assert_eq!(invited(&home, "cloud").mounted().text("f"), LINES);
}

#[test]
fn a_removed_guest_is_shut_out_and_the_others_go_on_with_the_new_invitation() {
    let broker = Broker::with(&["-js"]);
    let home = Room::with_git(&[("f", LINES)]);
    share(&home, &["--broker", &broker.url()]);
    let [removed, staying] = ["removed", "staying"].map(|name| invited(&home, name).mounted());
    let old = home.root.join("old");
    std::fs::copy(invitation(&home), &old).unwrap();
    share(&home, &["--remove", "removed"]);
    removed.sh("echo intruder >> f");
    staying.sh("echo kept >> f");
    home.sh("sed -i s/one/later/ f");
    eventually("it is told why", || removed.cli(&["status"]).contains("revoked"));
    assert_has(&refusal_of(&invited(&home, "late"), old), "revoked");

    staying.stop(Signal::TERM);
    staying.start();
    agree(&home, &staying);
    assert_eq!(home.text("f"), LINES.replace("one", "later") + "kept\n");
    assert!(!removed.text("f").contains("later"));
}

#[test]
fn no_save_follows_a_link_out_of_the_project_or_enters_gits_folder() {
    let (home, guest) = home_and_guest(&[("lib/a", "a\n")]);
    home.stop(Signal::TERM);
    let outside = home.root.join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::fs::remove_dir_all(home.project.join("lib")).unwrap();
    std::os::unix::fs::symlink(&outside, home.project.join("lib")).unwrap();
    guest.sh("echo more >> lib/a; mkdir lib/sub .GIT; echo hook > .GIT/config");
    home.start();
    eventually("the guest is told", || {
        let status = guest.cli(&["status"]);
        status.contains("lies below a file or a link") && status.contains("is no path inside the project")
    });
    assert_eq!(outside.read_dir().unwrap().count(), 0);
    assert!(!home.mount.join(".GIT").exists());
    assert_eq!(guest.text("lib/a"), "a\nmore\n");
}

#[test]
fn a_guests_gate_is_confined_and_a_seat_cannot_share() {
    let (home, guest) = home_and_guest(&[("f", LINES)]);
    guest.cli(&["task", "post", "Gated", "--gate", "true"]);
    assert_eq!(
        home.task("t1")["spec"]["is_confined"].as_bool().or(home.task("t1")["is_confined"].as_bool()),
        Some(true)
    );
    let from_seat = ["exec", "--seat", "--agent", "ann", "--", "agentroom", "share", "--stop"];
    assert_has(&fail(home.command("agentroom").args(from_seat)), "nobody can share the room");
}
