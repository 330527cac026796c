//! A real project in the mount, with real npm and real git.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Room, assert_has, succeed};

const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/repos/express-app");

/// npm gets the environment of whoever runs the tests, which says how it reaches its registry.
fn npm(room: &Room, args: &[&str]) -> String {
    let mut npm = std::process::Command::new("npm");
    succeed(npm.args(args).args(["--no-audit", "--no-fund", "--prefer-offline"]).current_dir(&room.mount))
}

#[test]
fn two_agents_each_add_a_route_and_a_dependency() {
    let room = Room::unmounted(&[]);
    succeed(room.command("sh").args([
        "-c",
        "tar -C \"$0\" --exclude node_modules --exclude dist -c . | tar -C ../project -x",
        STARTER,
    ]));
    let room = room.committed().mounted();
    npm(&room, &["ci"]);
    assert_has(&npm(&room, &["test"]), "pass 1");

    let git = "git switch -qc topic; echo topic > NOTES.md; echo '// topic' >> src/server.ts; git add -A; git commit -qm topic
        git switch -q main; test ! -e NOTES.md; sed -i '1i // main' src/server.ts
        git stash -q; git diff --quiet; git stash pop -q; git commit -qam main
        git switch -q topic; git rebase -q main; git fsck --no-progress --no-dangling; git status --porcelain
        git log --format=%s; grep '^//' src/server.ts";
    assert_eq!(room.sh(git), "topic\nmain\nstart\n// main\n// topic\n");

    let agents = room.join(["alice", "bob"]);
    let copies = agents.each_ref().map(|agent| (agent.look("src/app.ts"), agent.look("package.json")));
    let features = [
        ("nanoid", "^5.1.5", "{ nanoid }", "/id", "nanoid(7).length"),
        ("camelcase", "^8.0.0", "camelCase", "/camel", "camelCase('a-b')"),
    ];
    for ((agent, (app, manifest)), (package, version, names, route, value)) in
        agents.iter().zip(copies).zip(features)
    {
        let handler = format!(
            "  app.get('{route}', (_request, response) => {{\n    response.json({value})\n  }})\n\n  return app"
        );
        agent.write(
            "src/app.ts",
            &format!("import {names} from '{package}'\n{}", app.replace("  return app", &handler)),
        );
        let last = manifest.lines().find(|line| line.contains("\"express\":")).unwrap();
        agent.write_as(
            "rename",
            "package.json",
            &manifest.replace(last, &format!("{last},\n    \"{package}\": \"{version}\"")),
        );
    }
    // A merge holds up no save of another file.
    let mut merges = room.logged("merge", &["agent", "path"]);
    merges.sort();
    assert_eq!(merges, ["bob package.json", "bob src/app.ts"]);
    npm(&room, &["install"]);
    assert_has(&npm(&room, &["test"]), "pass 1");

    let mut server = room
        .command("node")
        .arg("dist/src/server.js")
        .env("PORT", "0")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let greeting = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let fetch = "for (const route of ['/id', '/camel']) console.log(await (await fetch(process.argv[1] + route)).text())";
    let answers = room
        .command("node")
        .args(["--input-type=module", "-e", fetch, greeting.rsplit(' ').next().unwrap()])
        .output();
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(String::from_utf8_lossy(&answers.unwrap().stdout), "7\n\"aB\"\n");
}
