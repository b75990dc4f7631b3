//! Finds the file that an `#include` names, and reads the options that bear on preprocessing.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use crate::module::{Request, search_path};
use crate::source::catalogue::{self, Header};

/// Headers here are the system's, even if a module names the folder.
const SYSTEM_FOLDER: &str = "/usr/include";
/// The options by which a compiler gets a folder of headers that are to be left as they are.
const SYSTEM_OPTIONS: [&str; 4] = ["-isystem", "--system-include", "-cxx-isystem", "-idirafter"];

/// The headers that a module treats as empty.
pub struct Skipped(GlobSet);

impl Skipped {
    pub fn by(request: &Request) -> Self {
        let globs = request.skip_includes.iter().filter_map(|glob| Glob::new(glob).ok());
        Self(GlobSet::new(globs).unwrap_or_default())
    }

    pub fn contains(&self, name: &Path) -> bool {
        self.0.is_match(name)
    }
}

pub enum Found {
    /// A header of the user's.
    File(PathBuf),
    Skipped,
    Outside(Header),
}

pub struct Search<'a> {
    request: &'a Request,
    skipped: Skipped,
    quoted_folders: Vec<PathBuf>,
    folders: Vec<PathBuf>,
    /// The folders that the compiler searches after the user's. Only the standard and vendors'
    /// headers in `catalogue.txt` are looked for there, since the compiler finds others by itself.
    compilers_folders: Vec<PathBuf>,
    /// Whether those folders are all known, so that a header in none of them is missing.
    is_complete: bool,
}

impl<'a> Search<'a> {
    /// `built_in` are the folders that the compiler searches with no option, if they are known.
    pub fn of(request: &'a Request, built_in: &[PathBuf]) -> Self {
        let from_source = |folder: &Path| request.source.folder().join(folder);
        let named = |names| option_values(request, names).map(|it| from_source(it.2.as_ref()));
        let options = named(&["-I", "--include-path", "--include-directory"]);
        let folders = request.include_dirs.iter().cloned().chain(options);
        let others = search_path::from_environment().chain(built_in.iter().cloned());
        Self {
            request,
            skipped: Skipped::by(request),
            quoted_folders: named(&["-iquote"]).collect(),
            folders: folders.filter(|folder| !folder.starts_with(SYSTEM_FOLDER)).collect(),
            compilers_folders: named(&SYSTEM_OPTIONS)
                .chain(others.map(|folder| from_source(&folder)))
                .collect(),
            is_complete: built_in.iter().any(|folder| folder.join("cstddef").is_file()),
        }
    }

    /// Finds a header for the file `includer`. With `is_next`, only in the folders after its own.
    pub fn find(&self, name: &str, is_quoted: bool, includer: &Path, is_next: bool) -> Found {
        if self.skipped.contains(name.as_ref()) {
            return Found::Skipped;
        }
        let header = catalogue::header(name);
        let folders = self.folders_for(header, is_quoted, includer);
        let own = folders.iter().rposition(|folder| is_next && folder.join(name) == includer);
        let mut folders = folders.into_iter().skip(own.map_or(0, |own| own + 1));
        // A user's header that includes its own name means the standard or vendor's one it wraps.
        let is_wrapper = |file: &Path| header != Header::Unknown && file == includer;
        match folders.find(|folder| folder.join(name).is_file() && !is_wrapper(&folder.join(name)))
        {
            Some(folder) if catalogue::is_vendors_copy(name, folder) => Found::Outside(header),
            Some(folder) => Found::File(folder.join(name)),
            // Compilers on Windows take a backslash for a slash.
            None if name.contains('\\') => {
                self.find(&name.replace('\\', "/"), is_quoted, includer, is_next)
            }
            None if header == Header::Hosted && self.is_complete => Found::Outside(Header::Absent),
            None => Found::Outside(header),
        }
    }

    /// The folders to look in, in order.
    fn folders_for(&self, header: Header, is_quoted: bool, includer: &'a Path) -> Vec<&Path> {
        let (source_folder, mut folders) = (self.request.source.folder(), Vec::new());
        if is_quoted {
            folders.extend(includer.parent().into_iter().chain([source_folder]));
            folders.extend(self.quoted_folders.iter().map(PathBuf::as_path));
        } else if header == Header::Unknown && !self.request.target.is_cpu() {
            folders.push(source_folder);
        }
        folders.extend(self.folders.iter().map(PathBuf::as_path));
        if header != Header::Unknown {
            folders.extend(self.compilers_folders.iter().map(PathBuf::as_path));
        }
        // A `string.h` beside the source is not what `<string.h>` means.
        if matches!(header, Header::Unknown | Header::Runtime | Header::Library(_)) {
            folders.push(source_folder);
        }
        folders
    }
}

/// The last of the request's options that chooses a C++ standard, such as `-std=c++20`.
pub fn standard_option(request: &Request) -> Option<&String> {
    request.options.iter().rfind(|option| option.trim_start_matches('-').starts_with("std"))
}

/// Each use of an option with one of these `names`: the index of the word that holds its value,
/// the name, and the value.
pub fn option_values<'a>(
    request: &'a Request,
    names: &'static [&'static str],
) -> impl Iterator<Item = (usize, &'static str, &'a str)> {
    request.options.iter().enumerate().filter_map(move |(at, option)| {
        let name = *names.iter().find(|name| option.starts_with(*name))?;
        match &option[name.len()..] {
            "" => Some((at + 1, name, request.options.get(at + 1)?.as_str())),
            rest if rest.starts_with('-') => None,
            rest => Some((at, name, rest.strip_prefix('=').unwrap_or(rest))),
        }
    })
}
