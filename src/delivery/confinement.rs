//! What a gate that a model has posted sees of the machine: the system, the user's toolchains, and its own copy.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use mountd::platform::Shown;

use crate::failure::Result;

const SYSTEM: &str =
    "/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /nix /snap /sys /var/lib/dpkg /home/linuxbrew";
/// Below the home folder. Whatever else is on `PATH` is added.
const TOOLCHAINS: &str = ".rustup .cargo/bin .nvm .volta .fnm .bun/bin .deno/bin .pyenv .rbenv .rvm .asdf/installs .sdkman/candidates \
    .local/lib .local/share/uv/python .local/share/uv/tools .local/share/mise/installs .local/share/fnm .local/share/pipx sdk";
/// Below the home folder. The gate starts with what they hold, and its changes are its own.
const CACHES: &str = ".npm/_cacache .cargo/registry .cargo/git go/pkg/mod .m2/repository .gradle/caches .cache/pip .cache/uv \
    .cache/yarn .cache/pnpm .cache/node/corepack .cache/ms-playwright .local/share/pnpm/store";
/// Below the home folder, each with the settings that say where packages come from. The rest may be logins.
const SOURCES: [(&str, &[&str]); 4] = [
    (".npmrc", &["registry", "cafile"]),
    (".config/pip/pip.conf", &["index-url", "cert"]),
    (".pip/pip.conf", &["index-url", "cert"]),
    (".cargo/config.toml", &["replace-with", "registry", "cainfo"]),
];
const VARIABLES: &str = "PATH HOME USER LOGNAME LANG LC_ALL TZ TERM CI RUSTUP_TOOLCHAIN GOPROXY GOFLAGS GOTOOLCHAIN PYENV_VERSION \
    npm_config_registry NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY PIP_INDEX_URL UV_INDEX_URL HTTP_PROXY HTTPS_PROXY NO_PROXY \
    http_proxy https_proxy no_proxy";
/// Their values are paths, which the gate may then read.
const PATH_VARIABLES: &str = "RUSTUP_HOME JAVA_HOME GOROOT PYENV_ROOT NVM_DIR SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS \
    REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO";

/// An address with a password in it is left out.
pub fn environment() -> Vec<(&'static str, OsString)> {
    let names = VARIABLES.split_whitespace().chain(PATH_VARIABLES.split_whitespace());
    let set = names.filter_map(|name| Some((name, env::var_os(name)?)));
    set.filter(|(_, value)| !has_login(&value.to_string_lossy())).collect()
}

fn has_login(text: &str) -> bool {
    text.split_once("://")
        .is_some_and(|(_, address)| address.split('/').next().is_some_and(|host| host.contains('@')))
}

/// What is mounted where, in order. `own` is an empty folder for what the gate writes beside its copy.
pub fn view(copy: &Path, own: &Path, hidden: &[PathBuf]) -> Result<Vec<(PathBuf, Shown)>> {
    let home = env::home_dir().filter(|home| home.parent().is_some()).unwrap_or("/home".into());
    let [temporary, own_home] = ["tmp", "home"].map(|name| own.join(name));
    [&temporary, &own_home].into_iter().try_for_each(fs::create_dir_all)?;
    for (file, keys) in SOURCES {
        copy_settings(&home.join(file), &own_home.join(file), keys)?;
    }

    let system = Vec::from_iter(SYSTEM.split_whitespace().map(PathBuf::from).filter(|path| path.exists()));
    let mut view = Vec::from_iter(system.iter().map(|path| (path.clone(), Shown::ReadOnly)));
    view.extend(private_files("/etc".as_ref()).into_iter().map(|path| (path, Shown::Not)));
    view.push(("/tmp".into(), Shown::Own(temporary)));
    view.push((home.clone(), Shown::Own(own_home)));
    let mut tools = toolchains(&home);
    tools.retain(|path| {
        path.exists() && !home.starts_with(path) && !hidden.iter().any(|it| path.starts_with(it))
    });
    tools.retain(|path| path.starts_with(&home) || !system.iter().any(|shown| path.starts_with(shown)));
    tools.sort();
    tools.dedup_by(|inner, outer| inner.starts_with(outer));
    view.extend(tools.into_iter().map(|path| (path, Shown::ReadOnly)));
    let caches = CACHES.split_whitespace().map(|cache| home.join(cache)).filter(|path| path.is_dir());
    view.extend(caches.map(|path| (path, Shown::Copied)));
    // They may lie in one of those, as /opt/project does.
    view.extend(hidden.iter().map(|path| (path.clone(), Shown::Not)));
    view.push((copy.into(), Shown::Own(copy.into())));
    Ok(view)
}

fn toolchains(home: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(TOOLCHAINS.split_whitespace().map(|folder| home.join(folder)));
    folders.extend(PATH_VARIABLES.split_whitespace().filter_map(env::var_os).map(PathBuf::from));
    folders.extend(fs::canonicalize("/etc/resolv.conf"));
    for programs in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        if programs.ends_with("bin") {
            folders.extend(["lib", "libexec", "include"].map(|beside| programs.with_file_name(beside)));
        }
        folders.push(programs);
    }
    folders.retain(|folder| folder.is_absolute());
    folders
}

/// Root may read the system's own secrets without any capability, since it owns them.
fn private_files(folder: &Path) -> Vec<PathBuf> {
    let mut private = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(meta) if meta.mode() & 0o004 == 0 => private.push(entry.path()),
            Ok(meta) if meta.is_dir() => private.extend(private_files(&entry.path())),
            _ => {}
        }
    }
    private
}

/// Copies the sections' headings, and the lines that set one of `keys`.
fn copy_settings(from: &Path, to: &Path, keys: &[&str]) -> Result<()> {
    let Ok(settings) = fs::read_to_string(from) else { return Ok(()) };
    let is_harmless = |line: &&str| match line.split_once('=') {
        // npm has a registry for each scope, as `@scope:registry`.
        Some((key, value)) => {
            key.trim().rsplit(':').next().is_some_and(|key| keys.contains(&key)) && !has_login(value)
        }
        None => line.trim_start().starts_with('['),
    };
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(fs::write(to, settings.lines().filter(is_harmless).flat_map(|line| [line, "\n"]).collect::<String>())?)
}
