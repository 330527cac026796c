//! What travels, and what stays.

use super::{LINES, agree, home_and_guest, invited, machine, share};
use crate::support::{Room, assert_has, eventually};

#[test]
fn stale_saves_on_three_machines_merge_with_their_authors() {
    let (home, east) = home_and_guest(&[("f", LINES)]);
    let west = invited(&home, "west").mounted();
    let agents = [(&home, "ann"), (&east, "bob"), (&west, "cy")].map(|(room, name)| room.join([name]));
    agents.iter().for_each(|[agent]| drop(agent.look("f")));
    for ([agent], word) in agents.iter().zip(["one", "three", "five"]) {
        agent.write("f", &LINES.replace(word, &word.to_uppercase()));
    }
    agree(&home, &east);
    agree(&home, &west);
    eventually("all have all", || east.text("f") == "ONE\ntwo\nTHREE\nfour\nFIVE\nsix\n");
    assert_eq!(west.cli(&["blame", "f"]), "ann  ONE\n-    two\nbob  THREE\n-    four\ncy   FIVE\n-    six\n");
}

#[test]
fn every_kind_of_change_travels_both_ways() {
    let script = "mv old new; mkdir -p empty/inner; chmod 700 empty; ln -s /etc link; chmod +x f; rm -r doomed; mv f g
        head -c 100000 /dev/urandom > data.bin; echo secret > key; chmod 600 key; touch $'odd \\xff\\n'; install -m 755 g new/a";
    for is_from_guest in [true, false] {
        let (home, guest) = home_and_guest(&[("f", LINES), ("old/a", "a\n"), ("doomed/deep/b", "b\n")]);
        let [from, to] = if is_from_guest { [&guest, &home] } else { [&home, &guest] };
        to.sh("ls -R; cat f; ! ls g data.bin 2>/dev/null");
        from.sh_as("bob", script);
        let made = super::tree(from);
        agree(&home, &guest);
        assert_eq!(super::tree(to), made);
        to.sh("rm link; mkdir link; rmdir empty/inner; rm -r new; echo file > new");
        let made = super::tree(to);
        agree(&home, &guest);
        assert_eq!(super::tree(from), made);
    }
}

#[test]
fn ignored_files_stay_where_they_are() {
    let (home, guest) =
        home_and_guest(&[(".gitignore", ".env\nnode_modules\n"), (".env", "home\n"), ("pkg/a", "a\n")]);
    assert!(!guest.mount.join(".env").exists());
    guest.sh("echo guest > .env; mkdir -p pkg/node_modules; echo x > pkg/node_modules/x");
    home.sh("rm -r pkg; echo last > last");
    eventually("the guest has the last file", || {
        guest.mount.join("last").exists() && !guest.mount.join("pkg/a").exists()
    });
    assert_eq!(
        [home.text(".env"), guest.text(".env"), guest.text("pkg/node_modules/x")],
        ["home\n", "guest\n", "x\n"]
    );
    assert!(!home.mount.join("pkg/node_modules").exists());
}

#[test]
fn a_file_that_the_home_cannot_take_stays_and_is_named() {
    let home = Room::with_git(&[("f", LINES)]);
    home.sh("echo private >> .git/info/exclude; echo home > private; head -c 33M /dev/zero > huge-there");
    share(&home, &[]);
    let guest = invited(&home, "cloud").mounted();
    guest.sh("echo guest > private; head -c 33M /dev/zero > huge; echo more >> f");
    eventually("the home hears of all three", || {
        machine(&home, "cloud")["standing"]["unshared"].as_array().unwrap().len() == 3
    });
    assert_eq!([home.text("private"), guest.text("private")], ["home\n", "guest\n"]);
    assert_has(&home.text("f"), "more");
    let status = guest.cli(&["status"]);
    assert_has(
        &status,
        "private: The version on cloud stays there, as at the home that path is ignored by git",
    );
    assert_has(&status, "huge: The version on cloud stays there, as at the home that path is over 32 MiB");
    assert_has(&status, "huge-there: The home's version is not on cloud");

    guest.sh("mv private public; rm huge");
    eventually("it has arrived under its new name", || home.mount.join("public").exists());
    assert_eq!(home.text("public"), "guest\n");
    assert!(!guest.cli(&["status"]).contains("stays there"));
}

#[test]
fn what_is_written_while_a_guest_is_unmounted_is_delivered() {
    let (home, guest) = home_and_guest(&[("f", LINES), ("gone", "x\n")]);
    guest.stop(rustix::process::Signal::TERM);
    guest.sh("sed -i s/one/ONE/ f; rm gone; mkdir new; echo new > new/file");
    home.sh("sed -i s/six/SIX/ f");
    guest.start();
    agree(&home, &guest);
    assert_eq!(home.sh("cat f new/file; ls"), "ONE\ntwo\nthree\nfour\nfive\nSIX\nnew\nf\nnew\n");
}
