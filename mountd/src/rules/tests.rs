//! The rules against git itself, without a mount.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use fastrand::Rng;
use tempfile::TempDir;

use super::Class::{self, Kept, Merged, Plain};
use super::config_syntax::{self, Setting};
use super::environment::Environment;
use super::{ROUND, Rules};
use crate::clock::Moment;
use crate::folder::Folder;

/// A home folder, in which git and the rules get the same environment.
struct Home {
    path: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    _folder: TempDir,
}

struct Project {
    folder: Folder,
    rules: Rules,
    now: SystemTime,
}

impl Home {
    fn after(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().canonicalize().unwrap();
        let mut variables = vec![
            ("HOME", path.clone().into()),
            ("GIT_CONFIG_SYSTEM", path.join("system").into()),
            ("GIT_CEILING_DIRECTORIES", path.parent().unwrap().into()),
        ];
        let people = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        variables.extend(people.map(|name| (name, "test".into())));
        let home = Self { path, variables, _folder: folder };
        home.sh(script);
        home
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.path).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).envs(self.variables.clone());
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn project(&self, path: &str) -> Project {
        let folder = Folder::new(File::open(self.path.join(path)).unwrap(), crate::host::System::shared());
        let variable = |name: &str| Some(self.variables.iter().find(|(known, _)| *known == name)?.1.clone());
        let rules = Rules::with_environment(&folder, Environment::from(variable)).unwrap();
        Project { folder, rules, now: SystemTime::UNIX_EPOCH }
    }
}

impl Project {
    /// Each question comes in a new round.
    fn class(&mut self, path: &str) -> Class {
        self.now += ROUND;
        let now = Moment::from(self.now);
        match path.strip_suffix('/') {
            Some(folder) => self.rules.folder_class(&self.folder, folder.as_ref(), now),
            None => self.rules.file_class(&self.folder, path.as_ref(), now),
        }
    }

    /// `paths` are separated by spaces, and those of folders end with a slash.
    #[track_caller]
    fn assert(&mut self, class: Class, paths: &str) {
        for path in paths.split(' ') {
            assert_eq!(self.class(path), class, "{path}");
        }
    }
}

#[test]
fn the_defaults_catch_databases_and_logs_but_no_sources() {
    let home =
        Home::after("mkdir -p target/node_modules/p/crate; touch target/node_modules/p/crate/Cargo.toml");
    let mut project = home.project("target/node_modules/p");
    project.assert(
        Plain,
        "a.db a.db-wal a.sqlite3-journal a.db-mj0A1B2C9D3 x/a.log a~ #a# .a.swp .git/a a/.git",
    );
    project.assert(Plain, "node_modules node_modules/ a/node_modules/b/c target/a crate/target/a");
    project.assert(Merged, "app.db-utils.ts a.sqlite-helper.js com.acme.db/ com.acme.db/Main.java");
    project.assert(Merged, "com.acme.log/Main.java Samples~/a.cs src/target/mod.rs");
}

#[test]
fn a_tracked_file_is_never_plain_in_any_kind_of_index() {
    let kinds = [
        ("", "true"),
        ("", "git update-index --index-version 4"),
        ("", "git config splitIndex.maxPercentChange 100; git update-index --split-index"),
        ("", "git config index.skipHash true; git config core.untrackedCache true; git status"),
        ("--object-format=sha256", "true"),
    ];
    for (init, change) in kinds {
        let home = Home::after(&format!(
            "git init -q {init} p; cd p; mkdir -p dist/deep dist/other node_modules/m
            printf '*.gen\\ndist/\\n' > .gitignore; echo '*.min -merge' > dist/.gitattributes
            touch a.gen b.gen c.gen a.log dist/deep/a.js dist/a.min node_modules/m/i.js
            git add -f a.gen b.gen a.log dist node_modules; {change}"
        ));
        let mut project = home.project("p");
        project.assert(Merged, "a.gen b.gen a.log dist/deep/a.js node_modules/m/i.js dist/ dist/deep/");
        project.assert(Kept, "dist/a.min");
        project
            .assert(Plain, "c.gen a.gen.gen b.log dist/deep/b.js dist/other/ dist/dee/ node_modules/m/j.js");
        home.sh("cd p; git rm -q --cached b.gen; git add -fN c.gen; echo new > a.gen; git add -f a.gen");
        project.assert(Merged, "a.gen c.gen a.log");
        project.assert(Plain, "b.gen");
    }
}

#[test]
fn an_inner_repository_has_its_own_rules_and_index() {
    let home = Home::after(
        "git init -q lib; (cd lib; echo '*.own' > .gitignore; touch a.own; git add -f .; git commit -qm a)
        git init -q p; cd p; git -c protocol.file.allow=always submodule -q add ../lib deps/sub
        git clone -q ../lib nested; git clone -q ../lib build/clone
        mkdir early; touch early/a.own; git add early; git init -q early; cp ../lib/.gitignore early
        printf '*.js\\nbuild/\\ndeps/\\n' > .gitignore; echo '* -merge' > .gitattributes
        echo private > .git/modules/deps/sub/info/exclude",
    );
    let mut project = home.project("p");
    project
        .assert(Merged, "deps/sub/a.js deps/sub/a.own nested/a.js nested/a.own early/a.own deps/ deps/sub/");
    project.assert(Plain, "a.js deps/a deps/sub/b.own deps/sub/private nested/b.own");
    project.assert(Merged, "build/clone/a.own build/clone/");
    project.assert(Plain, "build/clone/new.c build/clone/out/");
    home.sh("rm -rf p/nested/.git");
    project.assert(Plain, "nested/a.js nested/a.own");
}

#[test]
fn every_level_of_the_configuration_counts_and_so_does_each_change() {
    let home =
        Home::after("git init -q -b topic/x p; git -C p remote add origin https://example.invalid/a/b");
    let mut project = home.project("p");
    let included = |key: &str, name: &str| {
        format!(
            "git config -f ~/{name}.inc core.excludesFile '~/{name}'; git config --global '{key}.path' {name}.inc"
        )
    };
    let steps = [
        ("default", "mkdir -p ~/.config/git; ln -s ../../default ~/.config/git/ignore".into()),
        ("machine", "git config --system core.excludesFile ~/machine".into()),
        ("xdg", "git config -f ~/.config/git/config core.excludesFile ../xdg".into()),
        ("global", "git config -f ~/.gitconfig core.excludesFile '~/global'".into()),
        ("include", included("include", "include")),
        ("folder", included("includeIf.gitdir:~/p/", "folder")),
        ("beside", included("includeIf.gitdir:./p/.git", "beside")),
        ("anywhere", included("includeIf.gitdir/i:P/", "anywhere")),
        ("branch", included("includeIf.onbranch:topic/", "branch")),
        ("remote", included("includeIf.hasconfig:remote.*.url:https://example.invalid/**", "remote")),
        ("local", "git config core.excludesFile ~/local".into()),
        (
            "inside",
            "git config -f shared core.excludesFile ~/inside; git config include.path ../shared".into(),
        ),
        (
            "own",
            "git config extensions.worktreeConfig on; git config --worktree core.excludesFile ~/own".into(),
        ),
    ];
    let mut before = "none";
    for (name, script) in steps {
        project.assert(Merged, name);
        let never = included("includeIf.gitdir:~/other/", "never");
        home.sh(&format!(
            "echo {name} > {name}; cd p; {script}; git check-ignore {name}; touch ~/.gitconfig; {never}"
        ));
        project.assert(Plain, name);
        project.assert(Merged, before);
        before = name;
    }
    home.sh("echo new >> own");
    project.assert(Plain, "new");
}

#[test]
fn settings_in_the_environment_go_over_all_files() {
    let mut home =
        Home::after("git init -q p; echo a > a; echo b > b; git -C p config core.excludesFile ~/a");
    home.variables.push(("GIT_CONFIG_COUNT", "1".into()));
    home.variables.push(("GIT_CONFIG_KEY_0", "core.excludesFile".into()));
    home.variables.push(("GIT_CONFIG_VALUE_0", "~/b".into()));
    assert_eq!(home.sh("git -C p check-ignore a b"), "b\n");
    home.project("p").assert(Plain, "b");
    home.project("p").assert(Merged, "a");
}

#[test]
fn a_configuration_reads_as_it_does_for_git() {
    let text = "\u{feff}; comment\n[Core] IgnoreCase\n\texcludesFile = \" a#b \"c  d ; comment\n\n\
        [includeIf \"gitdir:~/A \\\"b\\\"/\"]\npath=one\\\n two\\t\\\\ \nempty =\n[a-b]\rx=1\r # [c]";
    for text in [text.to_owned(), text.replace('\n', "\r\n")] {
        let home = Home::after("");
        home.write("config", &text);
        let setting = |entry: &str| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            Setting::with_key(key.as_bytes(), value.into()).unwrap()
        };
        let listed: Vec<Setting> =
            home.sh("git config -f config -lz").split_terminator('\0').map(setting).collect();
        assert_eq!(listed.len(), 5);
        assert_eq!(config_syntax::parse(text.as_bytes()).collect::<Vec<_>>(), listed);
    }
}

#[test]
fn a_linked_worktree_has_its_own_index_and_the_common_excludes() {
    let home = Home::after(
        "git init -q main; cd main; git commit -q --allow-empty -m a; git worktree add -q ../linked
        echo '*.env' > .git/info/exclude; echo 'x -merge' > .git/info/attributes; touch a.env; git add -f a.env
        cd ../linked; echo 'x merge' > .gitattributes; touch b.env; git add -f b.env",
    );
    let mut project = home.project("linked");
    project.assert(Plain, "a.env");
    project.assert(Merged, "b.env");
    project.assert(Kept, "x");
}

#[test]
fn a_path_through_a_mountpoint_leads_to_the_project() {
    let home = Home::after(
        "git init -q p; cd p; git commit -q --allow-empty -m a; git worktree add -q w; echo a > .git/info/exclude
        mkdir ../mount; ln -s mount ../link; echo \"gitdir: $HOME/link/.git/worktrees/w\" > w/.git
        echo '*' > .gitignore; touch w/b; git --git-dir .git/worktrees/w --work-tree w add b",
    );
    let mut project = home.project("p");
    project.assert(Plain, "w/b");
    project.rules.add_mountpoint(&home.path.join("mount")).unwrap();
    project.assert(Merged, "w/b");
}

#[test]
fn a_subfolder_follows_the_repository_around_it_unless_that_ignores_all_of_it() {
    let home = Home::after(
        "mkdir -p r/pkg/api r/scratch; cd r; printf '.env\\n/pkg/api/out\\nscratch\\n' > .gitignore
        echo 'api/*.lock binary' > pkg/.gitattributes; touch scratch/a",
    );
    let mut api = home.project("r/pkg/api");
    let mut scratch = home.project("r/scratch");
    api.assert(Merged, ".env");
    home.sh("git init -q r");
    api.assert(Plain, ".env out/a");
    api.assert(Kept, "a.lock");
    api.assert(Merged, "x/out/a x/a.lock");
    scratch.assert(Merged, "a b");
    home.sh("git -C r add -f scratch/a");
    scratch.assert(Merged, "a");
    scratch.assert(Plain, "b");
}

#[test]
fn a_change_through_the_mount_and_an_index_outside_it_need_no_time_to_count() {
    let home = Home::after("git init -q r; mkdir r/p; touch r/p/a; git -C r config core.excludesFile p/mine");
    let Project { folder, mut rules, .. } = home.project("r/p");
    assert_eq!(rules.file_class(&folder, Path::new("a"), Moment::BEGINNING), Merged);
    for (file, text, class) in
        [("mine", "a", Plain), (".gitignore", "!a", Merged), (".gitignore", "!b", Plain)]
    {
        home.write(&format!("r/p/{file}"), text);
        rules.note_changed(file.as_ref());
        assert_eq!(rules.file_class(&folder, Path::new("a"), Moment::BEGINNING), class, "{file}: {text}");
    }
    home.sh("git -C r add -f p/a");
    assert_eq!(rules.file_class(&folder, Path::new("a"), Moment::BEGINNING), Merged);
}

#[test]
fn odd_things_in_the_place_of_gits_files_give_no_rules() {
    let home = Home::after(
        "git init -q p; cd p; mkdir fifo link folder folder/.gitignore loop junk; mkfifo fifo/.gitignore fifo/.git
        echo a > rules; ln -s ../rules link/.gitignore; ln -s .git loop/.git; echo nonsense > junk/.git
        printf '[include]\\npath = config\\npath = config\\npath = config\\n[unclosed' >> .git/config",
    );
    home.project("p").assert(Merged, "fifo/a link/a folder/a loop/a junk/a");
}

#[test]
fn a_damaged_index_panics_nothing_and_leaves_what_was_tracked() {
    let home = Home::after(
        "git init -q p; cd p; mkdir d; touch a.log d/b.log; git add .; git commit -qm a
        git config core.untrackedCache true; git config index.recordEndOfIndexEntries true; git status
        sleep 0.05 # A configuration that is newer is read again, and the index with it.",
    );
    let mut project = home.project("p");
    let file = home.path.join("p/.git/index");
    let whole = fs::read(&file).unwrap();
    project.assert(Merged, "a.log");
    fs::write(&file, &whole[..40]).unwrap();
    project.assert(Merged, "a.log");
    for place in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[place] ^= 0xff;
        fs::write(&file, bytes).unwrap();
        home.project("p").assert(Plain, "never.log");
    }
}

const NAMES: [&str; 12] = ["a", "b", "ab", "A", "a.js", "b.JS", "a.map", "a b", "#a", "!a", "{a,b}", "é"];
const GLOBS: [&str; 18] = [
    "*",
    "**",
    "?",
    "a*",
    "*b",
    "*.js",
    "*.{js,map}",
    "[ab]",
    "[!a]*",
    "[a-c].*",
    "[[:upper:]]",
    "\\#a",
    "\\!a",
    "a\\ b",
    "a ",
    "[a",
    "*.*",
    "?*?",
];

fn random_path(rng: &mut Rng, parts: &[&str]) -> String {
    let parts: Vec<&str> = (0..rng.usize(1..=3)).map(|_| rng.choice(parts).copied().unwrap()).collect();
    parts.join("/")
}

fn random_pattern(rng: &mut Rng) -> String {
    let start = rng.choice(["", "", "", "/", "**/"]).unwrap();
    let end = rng.choice(["", "", "", "/", "/**"]).unwrap();
    let parts = [&NAMES[..], &GLOBS].concat();
    let middle = if rng.bool() { random_path(rng, &parts) } else { rng.choice(parts).unwrap().into() };
    format!("{start}{middle}{end}")
}

fn random_file(rng: &mut Rng, line: impl Fn(&mut Rng) -> String) -> String {
    let line_end = rng.choice(["\n", "\r\n", "\n\n"]).unwrap();
    let lines: Vec<String> = (0..rng.usize(0..5)).map(|_| line(rng)).collect();
    format!("{}{}{line_end}", rng.choice(["", "\u{feff}"]).unwrap(), lines.join(line_end))
}

fn random_ignore_line(rng: &mut Rng) -> String {
    format!("{}{}", rng.choice(["", "", "!"]).unwrap(), random_pattern(rng))
}

fn random_attributes_line(rng: &mut Rng) -> String {
    let words =
        ["-merge", "merge", "!merge", "merge=binary", "merge=union", "binary", "-binary", "lock", "text"];
    let start = if rng.u8(..8) == 0 { "[attr]lock".into() } else { random_pattern(rng) };
    format!("{start} {} {}", rng.choice(words).unwrap(), rng.choice(words).unwrap())
}

/// Files in `r/p`, some of them tracked, and rules for them in every place.
fn random_repository(rng: &mut Rng) -> (Home, Vec<String>) {
    let ignores_case = rng.u8(..4) == 0;
    let home =
        Home::after(&format!("git init -q --template= r; git -C r config core.ignoreCase {ignores_case}"));
    let mut files: Vec<String> = Vec::new();
    for file in (0..60).map(|_| random_path(rng, &NAMES)) {
        // Git cannot have two spellings of one name where it ignores case, and neither can some disks.
        let file = if ignores_case { file.replace('A', "Ac") } else { file.replace('A', "C") };
        if !files
            .iter()
            .any(|other| Path::new(other).starts_with(&file) || Path::new(&file).starts_with(other))
        {
            home.write(&format!("r/p/{file}"), "");
            files.push(file);
        }
    }
    home.write("r/p/always", "");
    home.write("tracked", &files.iter().step_by(6).map(|file| format!("{file}\n")).collect::<String>());
    home.sh("cd r/p; git update-index --add always --stdin < ~/tracked");

    let parents = files.iter().filter_map(|file| file.rsplit_once('/')).take(4);
    let folders = parents.map(|(folder, _)| format!("r/p/{folder}")).chain(["r".into(), "r/p".into()]);
    let mut places: Vec<_> =
        folders.map(|it| [format!("{it}/.gitignore"), format!("{it}/.gitattributes")]).collect();
    places.push([".config/git/ignore".into(), ".config/git/attributes".into()]);
    places.push(["r/.git/info/exclude".into(), "r/.git/info/attributes".into()]);
    for [ignore, attributes] in places {
        home.write(&ignore, &random_file(rng, random_ignore_line));
        home.write(&attributes, &random_file(rng, random_attributes_line));
    }
    (home, files)
}

#[test]
fn random_patterns_give_what_git_says() {
    let rounds = std::env::var("ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let mut met = Vec::new();
    for seed in 0..rounds {
        let (home, files) = random_repository(&mut Rng::with_seed(seed));
        home.write("all", &files.join("\0"));
        let ask = |command: &str| home.sh(&format!("cd r/p; git {command} < ~/all || test $? = 1"));
        let tracked = ask("ls-files -z");
        let tracked: HashSet<&str> = tracked.split('\0').collect();
        let ignored = ask("check-ignore -z --no-index --stdin");
        let ignored: HashSet<&str> = ignored.split('\0').collect();
        let merges = ask("check-attr -z --stdin merge");
        let merges: Vec<&str> = merges.split('\0').skip(2).step_by(3).collect();
        assert_eq!(merges.len(), files.len());

        let mut project = home.project("r/p");
        for (file, merge) in files.iter().zip(merges) {
            let class = match merge {
                _ if ignored.contains(file.as_str()) && !tracked.contains(file.as_str()) => Plain,
                "unset" | "binary" => Kept,
                _ => Merged,
            };
            let rules =
                || home.sh("grep -r '' . --include '*ignore' --include '*attributes' --include exclude");
            assert_eq!(project.class(file), class, "seed {seed}, {file:?}:\n{}", rules());
            met.push(class);
        }
    }
    assert!([Plain, Kept, Merged].iter().all(|class| met.contains(class)));
}
