//! Finds the words in a command or a script that may be paths of files that a program reads.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use indexmap::IndexSet;

use crate::os::input;

/// A larger file is not searched for the files that it names.
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

/// An interpreter can run a file with one of these extensions even if it is not executable.
const SCRIPT_EXTENSIONS: [&str; 12] =
    ["sh", "bash", "zsh", "py", "pl", "pm", "rb", "lua", "js", "awk", "cmake", "mk"];

const SYSTEM_FOLDERS: [&str; 11] = [
    "/bin",
    "/sbin",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/share",
    "/usr/include",
    "/etc",
    "/dev",
    "/proc",
    "/sys",
];

pub fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0)
}

/// Whether the file is executable, or has a script's extension.
pub fn is_script(path: &Path) -> bool {
    SCRIPT_EXTENSIONS.iter().any(|it| path.extension() == Some(it.as_ref())) || is_program(path)
}

/// Whether the file belongs to the operating system, and not to the user.
pub fn is_system_file(path: &Path) -> bool {
    let is_within = |real: &Path| SYSTEM_FOLDERS.iter().any(|it| real.starts_with(it));
    path.canonicalize().is_ok_and(|real| is_within(&real) && !real.starts_with("/dev/shm"))
}

/// The text of `path`, if it may be one of the user's scripts. The system's scripts are left out,
/// since they name hundreds of files and none is the user's.
pub fn text_of(path: &Path) -> Option<String> {
    let may_be_script = path.extension().is_none() || is_script(path);
    let path =
        Some(path).filter(|path| may_be_script && path.is_file() && !is_system_file(path))?;
    let bytes = input::read_plain(path, MAX_SCRIPT_BYTES).ok()?;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

/// The possible paths in `text`: each run of the characters that paths usually have. A path may
/// have other characters, so this also gives each absolute path that is the whole text, is in
/// quotes, or is one word to a shell.
pub fn words(text: &str) -> IndexSet<String> {
    let plain = text.split(|c: char| !c.is_alphanumeric() && !"/._-+".contains(c));
    let of_shell = shlex::split(text).unwrap_or_default();
    let wholes = text.split(['\'', '"']).chain(of_shell.iter().map(String::as_str)).chain([text]);
    // The path may follow a prefix such as `--input=` or `-I`.
    let absolute = wholes.filter_map(|whole| {
        let (before, path) = whole.split_at(whole.find('/')?);
        (before.is_empty() || before.starts_with('-') || before.ends_with('=')).then_some(path)
    });
    plain.chain(absolute).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
