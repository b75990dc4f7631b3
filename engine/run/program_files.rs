//! The files that decide what a program does, for `--watch`.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::input;
use crate::plan::Exec;

/// A larger file is not searched for the programs that it starts.
const MAX_SCRIPT_BYTES: u64 = 256 << 10;

const SYSTEM_FOLDERS: [&str; 6] =
    ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/share"];

fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0)
}

/// The places where a name is looked for, up to the one that has it. A program that appears in an
/// earlier one takes over.
pub fn places_on(search_path: &OsStr, name: &str) -> Vec<PathBuf> {
    let mut places = Vec::from_iter(std::env::split_paths(search_path).map(|it| it.join(name)));
    places.truncate(places.iter().position(|it| is_program(it)).map_or(usize::MAX, |at| at + 1));
    places
}

/// The program, those of its arguments that are files, and the programs that it may start.
///
/// Nothing tells a process what its descendants run. So every word that names a program counts,
/// in the arguments and in any script that they lead to. One too many costs only a needless rerun.
pub fn of(exec: &Exec, spec_folder: &Path) -> IndexSet<PathBuf> {
    let own = exec.environment.iter().find(|(name, _)| name == "PATH");
    let search_path = match own.and_then(|(_, value)| value.as_ref()) {
        Some(value) => value.into(),
        None => std::env::var_os("PATH").unwrap_or_default(),
    };
    let places = |name: &str, folder: &Path| match name.contains('/') {
        true => vec![folder.join(name)],
        false => places_on(&search_path, name),
    };
    let named_in = |text: &str, folder: &Path| {
        let words = text.split(|c: char| !c.is_alphanumeric() && !"/._-+".contains(c));
        let words = IndexSet::<&str>::from_iter(words.filter(|word| !word.is_empty()));
        let quoted = text.split(['\'', '"']).filter(|part| part.starts_with('/'));
        // A script names its neighbour as `$(dirname "$0")/tool`, of which `/tool` is a word.
        let found = words.into_iter().chain(quoted).flat_map(|word| {
            let beside = folder.join(word.trim_start_matches('/'));
            places(word, folder).into_iter().chain([beside])
        });
        Vec::from_iter(found.filter(|path| is_program(path)).filter_map(|it| tidy(&it)))
    };

    let mut files = IndexSet::from_iter(places(&exec.program, spec_folder));
    let arguments = exec.arguments.iter().map(PathBuf::from);
    let given: Vec<_> = arguments.filter(|path| path.is_absolute() && path.is_file()).collect();
    files.extend(given.clone());
    files.extend(exec.arguments.iter().flat_map(|argument| named_in(argument, spec_folder)));
    for at in 0.. {
        let Some(file) = files.get_index(at).cloned() else { break };
        // The system's own scripts name hundreds of programs, and none of them is the user's.
        if file
            .canonicalize()
            .is_ok_and(|real| SYSTEM_FOLDERS.iter().any(|it| real.starts_with(it)))
        {
            continue;
        }
        let bytes = input::read_plain(&file, MAX_SCRIPT_BYTES).unwrap_or_default();
        if let Ok(text) = str::from_utf8(&bytes) {
            files.extend(named_in(text, file.parent().unwrap_or(spec_folder)));
        }
    }
    files
}

/// One spelling for a program's folder, so that scripts that name each other come to an end.
fn tidy(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}
