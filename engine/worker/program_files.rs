//! The files that may decide what a program does, for `--watch`.
//!
//! Nothing tells a process what its descendants run, and a shell can spell a path in endless ways.
//! So this takes every file that is named, and every program and script in the folders around.
//! One too many costs only a needless rerun.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::protocol::{is_program, is_script, is_systems, scripts};
use crate::scenario::Exec;

/// How many entries of folders are looked at for one step, the nearest first.
const MAX_ENTRIES: usize = 10_000;
/// How many scripts are read for one step. A Python installation has thousands that name each other.
const MAX_SCRIPTS: usize = 100;

/// The places where a name is looked for, up to the one that has it. A program that appears in an
/// earlier one takes over.
pub fn places_on(search_path: &OsStr, name: &str) -> Vec<PathBuf> {
    let mut places = Vec::from_iter(std::env::split_paths(search_path).map(|it| it.join(name)));
    places.truncate(places.iter().position(|it| is_program(it)).map_or(usize::MAX, |at| at + 1));
    places
}

/// The program, and all that it may start. `spec_folders` start with that of the step's own file.
pub fn of(exec: &Exec, spec_folders: [&Path; 2], scratch: &Path) -> IndexSet<PathBuf> {
    let (named, tools, folders, words, nearby) = Default::default();
    let mut search =
        Search { exec, scratch, named, tools, folders, words, nearby, is_among_tools: false };
    let own_folder = spec_folders[0];
    search.folders.extend(spec_folders.into_iter().filter_map(real_folder));
    match exec.program.contains('/') {
        true => _ = search.named.insert(own_folder.join(&exec.program)),
        false => search.tools.extend(search.places_on_path(&exec.program)),
    }
    let values = exec.environment.iter().filter_map(|(_, value)| value.as_ref());
    exec.arguments.iter().chain(values).for_each(|text| search.read(text, own_folder));
    search.finish(own_folder)
}

struct Search<'a> {
    exec: &'a Exec,
    scratch: &'a Path,
    /// The files that some text names. The scripts among them are read in their turn.
    named: IndexSet<PathBuf>,
    /// The programs that were found on `PATH`. They may be anyone's, so their turn comes last.
    tools: IndexSet<PathBuf>,
    /// Their turn has come. The folders that they name are whole installations, and are not listed.
    is_among_tools: bool,
    /// The folders to list, in that order.
    folders: IndexSet<PathBuf>,
    /// The last part of each word that was read, such as the `tool` of `$DIR/bin/tool`.
    words: HashSet<OsString>,
    /// The files in those folders that no word is yet known to name.
    nearby: Vec<PathBuf>,
}

impl Search<'_> {
    fn finish(mut self, own_folder: &Path) -> IndexSet<PathBuf> {
        let (mut read, mut listed, mut entries_left) = (0, 0, MAX_ENTRIES);
        let mut scripts_left = MAX_SCRIPTS;
        loop {
            if let Some(file) = self.named.get_index(read).cloned() {
                read += 1;
                if scripts_left > 0
                    && let Some(text) = scripts::text_of(&file)
                {
                    scripts_left -= 1;
                    let folder = file.parent().unwrap_or(own_folder);
                    self.folders.extend(real_folder(folder));
                    self.read(&text, folder);
                }
            } else if let Some(folder) = self.folders.get_index(listed).cloned() {
                listed += 1;
                let entries = folder.read_dir().into_iter().flatten().flatten();
                for entry in entries.take(entries_left) {
                    entries_left -= 1;
                    self.add_entry(&entry);
                }
            } else {
                // Python names a module without its extension.
                let is_named = |file: &mut PathBuf| {
                    let stem = file.file_stem().filter(|_| is_script(file));
                    file.file_name().into_iter().chain(stem).any(|it| self.words.contains(it))
                };
                self.named.extend(self.nearby.extract_if(.., is_named));
                if self.named.len() == read {
                    self.named.extend(self.tools.drain(..));
                    self.is_among_tools = true;
                }
                if self.named.len() == read {
                    self.named.extend(self.nearby.into_iter().filter(|file| is_script(file)));
                    return self.named;
                }
            }
        }
    }

    fn add_entry(&mut self, entry: &std::fs::DirEntry) {
        let path = entry.path();
        if !path.is_dir() {
            self.nearby.push(path);
        } else if !entry.file_name().as_encoded_bytes().starts_with(b".")
            && !path.join("CACHEDIR.TAG").exists()
        {
            self.add_folder(&path);
        }
    }

    /// It leaves out `/` and `TMPDIR`, which hold the scratch folder and much that is not the user's.
    fn add_folder(&mut self, folder: &Path) {
        let is_users = |real: &PathBuf| !is_systems(real) && !self.scratch.starts_with(real);
        self.folders.extend(real_folder(folder).filter(is_users));
    }

    /// Adds what the words of a text name, and those of the environment variables that it names.
    fn read(&mut self, text: &str, folder: &Path) {
        let variables = text.split('$').skip(1).filter_map(|rest| {
            rest.trim_start_matches('{').split(|c: char| !c.is_alphanumeric() && c != '_').next()
        });
        let variables = IndexSet::<&str>::from_iter(variables.filter(|name| !name.is_empty()));
        let values = Vec::from_iter(variables.iter().filter_map(|name| self.variable(name)));
        for word in values.iter().map(String::as_str).chain([text]).flat_map(scripts::words) {
            self.words.extend(Path::new(&word).file_name().map(OsStr::to_owned));
            // A script names its neighbour as `$(dirname "$0")/tool`, of which `/tool` is a word.
            let beside = folder.join(word.trim_start_matches('/'));
            let written = word.contains('/').then(|| folder.join(&word));
            if written.is_none() {
                let found = self.places_on_path(&word).pop().filter(|path| is_program(path));
                self.tools.extend(found.and_then(|path| tidy(&path)));
            }
            for path in written.into_iter().chain([beside]) {
                let Ok(about) = path.metadata() else { continue };
                if about.is_file() && (is_program(&path) || !is_systems(&path)) {
                    self.named.extend(tidy(&path));
                } else if about.is_dir() && !self.is_among_tools {
                    self.add_folder(&path);
                }
            }
        }
    }

    fn variable(&self, name: &str) -> Option<String> {
        let own = self.exec.environment.iter().find(|(own, _)| own == name);
        own.and_then(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    fn places_on_path(&self, name: &str) -> Vec<PathBuf> {
        places_on(self.variable("PATH").unwrap_or_default().as_ref(), name)
    }
}

/// An empty path is the working directory here, as it is when it is the parent of `spec.toml`.
fn real_folder(folder: &Path) -> Option<PathBuf> {
    folder.join(".").canonicalize().ok()
}

/// One spelling for a file's folder, so that scripts that name each other come to an end.
fn tidy(path: &Path) -> Option<PathBuf> {
    Some(real_folder(path.parent()?)?.join(path.file_name()?))
}
