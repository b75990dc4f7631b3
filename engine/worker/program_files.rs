//! `--watch`: finds the files that may affect what an `exec` step's program does.
//!
//! A process cannot see what its descendants run, and a shell can spell a path in endless ways. So
//! this takes every file that the step or its scripts name, and every script in nearby folders.
//! A file too many costs only a needless rerun.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::protocol::{is_program, is_script, is_system_file, scripts};
use crate::scenario::Exec;

/// The most entries of folders that are looked at for one step, the nearest first.
const MAX_ENTRIES: usize = 10_000;
/// The most scripts that are read for one step. In Python's library, thousands name each other.
const MAX_SCRIPTS: usize = 100;

/// The paths that a search for a program tries, up to the first that exists. The earlier ones
/// matter too, since a program that appears at one of them would take over.
pub fn places_on(search_path: &OsStr, name: &str) -> Vec<PathBuf> {
    let mut places = Vec::from_iter(std::env::split_paths(search_path).map(|it| it.join(name)));
    places.truncate(places.iter().position(|it| is_program(it)).map_or(usize::MAX, |at| at + 1));
    places
}

/// The program and the files it may use. `spec_folders` hold the step's TOML file, and the spec.
pub fn of(exec: &Exec, spec_folders: [&Path; 2], scratch: &Path) -> IndexSet<PathBuf> {
    let (named, tools, folders, words, nearby) = Default::default();
    let mut search =
        Search { exec, scratch, named, tools, folders, words, nearby, is_reading_tools: false };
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
    /// The files that the step or a script names. Scripts among them are read for further names.
    named: IndexSet<PathBuf>,
    /// The programs found on `PATH`. They are read last, since few are scripts that the user wrote.
    tools: IndexSet<PathBuf>,
    /// Whether `tools` are being read. A folder that they name is an installation, and not listed.
    is_reading_tools: bool,
    /// The folders to list, in that order.
    folders: IndexSet<PathBuf>,
    /// The last part of each word that was read, such as the `tool` of `$DIR/bin/tool`.
    words: HashSet<OsString>,
    /// The files in the listed folders that no word has named so far.
    nearby: Vec<PathBuf>,
}

impl Search<'_> {
    /// Reads scripts and lists folders until neither adds anything.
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
                    self.is_reading_tools = true;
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

    /// Leaves out system folders, and those above the scratch folder such as `/` and `TMPDIR`.
    fn add_folder(&mut self, folder: &Path) {
        let is_users = |real: &PathBuf| !is_system_file(real) && !self.scratch.starts_with(real);
        self.folders.extend(real_folder(folder).filter(is_users));
    }

    /// Adds the files and folders that are named in a text, or in the variables that it expands.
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
                self.tools.extend(found.and_then(|path| in_real_folder(&path)));
            }
            for path in written.into_iter().chain([beside]) {
                let Ok(about) = path.metadata() else { continue };
                if about.is_file() && (is_program(&path) || !is_system_file(&path)) {
                    self.named.extend(in_real_folder(&path));
                } else if about.is_dir() && !self.is_reading_tools {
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

/// Canonicalises a folder. An empty path, as in the parent of `spec.toml`, is the working folder.
fn real_folder(folder: &Path) -> Option<PathBuf> {
    folder.join(".").canonicalize().ok()
}

/// Gives each file one spelling, so that the search ends even if scripts name each other.
fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(real_folder(path.parent()?)?.join(path.file_name()?))
}
