//! Two agents add a dependency each at the same time, with the real package managers and local packages.

use std::path::Path;

use serde_json::json;

use crate::support::{Room, assert_has};

struct Packager {
    /// Makes the packages `aa` and `bb` in `$P`, and a project that has a lock file.
    setup: &'static str,
    /// Adds the package `$N`.
    add: &'static str,
    files: [&'static str; 2],
    /// Fails if the lock file does not fit the manifest.
    frozen: &'static str,
}

const JS_SETUP: &str = r#"for n in aa bb cc; do
        mkdir "$P/package"; echo "{\"name\": \"$n\", \"version\": \"1.0.0\"}" > "$P/package/package.json"
        tar -C "$P" -czf "$P/$n.tgz" package; rm -r "$P/package"
    done
    echo '{"name": "app", "version": "1.0.0"}' > package.json"#;

fn check(Packager { setup, add, files, frozen }: Packager) {
    let room = Room::with(&[(".gitignore", "node_modules\n.venv\ntarget\n.pnpm-store\n")]);
    let [alice, bob] = room.join(["alice", "bob"]);
    let checkout = env!("CARGO_MANIFEST_DIR");
    let cargo = Path::new(env!("CARGO")).parent().unwrap().display();
    let shell = |script: &str| {
        format!(
            "set -e; PATH='{cargo}:{checkout}/tests/clis/node_modules/.bin:{checkout}/target/python/bin':$PATH
            export P='{root}/packages' npm_config_audit=false npm_config_update_notifier=false CARGO_NET_OFFLINE=true
            export UV_OFFLINE=1 UV_NO_INDEX=1 UV_FIND_LINKS=$P GOPROXY=file://$P GOSUMDB=off GOFLAGS=-modcacherw
            mkdir -p $P; {script}",
            root = room.root.display()
        )
    };
    room.sh(&shell(&format!("{setup}; N=cc; {add}")));

    // Her tool reads before his, and saves after it.
    let both = files.join(" ");
    alice.sh(&format!("cat {both}; cp -r . ../aside; rm -rf ../aside/node_modules"));
    bob.sh(&shell(&format!("N=bb; {add}")));
    alice.sh(&shell(&format!("cd ../aside; N=aa; {add}")));
    for file in files {
        alice.write(file, &std::fs::read_to_string(room.root.join("aside").join(file)).unwrap());
    }

    let command = room.logged("merge", &["regenerate"]).pop().unwrap();
    for agent in [&alice, &bob] {
        assert_has(&agent.tool("room_read", json!({})).text, &format!("run `{command}`"));
    }
    room.sh(&shell(&format!("{command}; {frozen}")));
    for text in files.map(|file| room.text(file)) {
        assert_has(&text, "aa");
        assert_has(&text, "bb");
    }
}

#[test]
fn npm() {
    let files = ["package.json", "package-lock.json"];
    check(Packager {
        setup: JS_SETUP,
        add: "npm install --offline $P/$N.tgz",
        files,
        frozen: "npm ci --offline",
    });
}

#[test]
fn pnpm() {
    let files = ["package.json", "pnpm-lock.yaml"];
    let frozen = "pnpm install --offline --frozen-lockfile";
    check(Packager { setup: JS_SETUP, add: "pnpm add --offline $P/$N.tgz", files, frozen });
}

#[test]
fn yarn() {
    let files = ["package.json", "yarn.lock"];
    let frozen = "yarn install --offline --frozen-lockfile";
    check(Packager { setup: JS_SETUP, add: "yarn add --offline $P/$N.tgz", files, frozen });
}

#[test]
fn cargo() {
    check(Packager {
        setup: "for n in aa bb cc; do cargo new -q --lib --vcs none $P/$n; done; cargo init -q --vcs none --name app",
        add: "cargo add -q --path $P/$N; cargo update -q --workspace",
        files: ["Cargo.toml", "Cargo.lock"],
        frozen: "cargo metadata --frozen --format-version 1",
    });
}

#[test]
fn uv() {
    check(Packager {
        setup: r#"for n in aa bb cc; do (cd $P; mkdir $n-1.dist-info; : > $n-1.dist-info/RECORD
                printf 'Metadata-Version: 2.1\nName: %s\nVersion: 1\n' $n > $n-1.dist-info/METADATA
                printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > $n-1.dist-info/WHEEL
                python3 -m zipfile -c $n-1-py3-none-any.whl $n-1.dist-info)
            done; uv init -q --bare --name app"#,
        add: "uv add -q $N",
        files: ["pyproject.toml", "uv.lock"],
        frozen: "uv sync --locked",
    });
}

#[test]
fn go() {
    check(Packager {
        setup: r#"for n in aa bb cc; do (cd $P; m=test.example/$n; mkdir -p $m/@v source/$m@v1.0.0
                echo v1.0.0 > $m/@v/list; echo '{"Version": "v1.0.0"}' > $m/@v/v1.0.0.info
                echo "module $m" | tee $m/@v/v1.0.0.mod > source/$m@v1.0.0/go.mod
                echo "package $n" > source/$m@v1.0.0/$n.go; cd source; zip -qrD ../$m/@v/v1.0.0.zip $m@v1.0.0)
            done; go mod init app"#,
        add: r#"printf 'package app\nimport _ "test.example/%s"\n' $N | tee $P/../mount/$N.go > $N.go
            go get test.example/$N@v1.0.0"#,
        files: ["go.mod", "go.sum"],
        frozen: "go list -mod=readonly -deps ./...",
    });
}
