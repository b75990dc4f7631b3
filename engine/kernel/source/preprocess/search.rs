//! What an `#include` names, and what a request's options say to the preprocessor.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};

use crate::kernel::source::catalogue::{self, Header};
use crate::kernel::{Request, target};

/// Headers here are the system's, even if a module names the folder.
const SYSTEM_FOLDER: &str = "/usr/include";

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
    /// One of the user's.
    File(PathBuf),
    Skipped,
    Outside(Header),
}

pub struct Search<'a> {
    request: &'a Request,
    skipped: Skipped,
    quoted_folders: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn of(request: &'a Request) -> Self {
        let named = |names| {
            option_values(request, names).map(|(_, _, value)| request.source.folder().join(value))
        };
        let folders = request.include_dirs.iter().cloned().chain(named(&["-I", "--include-path"]));
        Self {
            request,
            skipped: Skipped::by(request),
            quoted_folders: named(&["-iquote"]).collect(),
            folders: folders.filter(|folder| !folder.starts_with(SYSTEM_FOLDER)).collect(),
        }
    }

    /// `includer` is the file that has the directive. `#include_next` looks only beyond it.
    pub fn find(&self, name: &str, is_quoted: bool, includer: &Path, is_next: bool) -> Found {
        if self.skipped.contains(name.as_ref()) {
            return Found::Skipped;
        }
        let header = catalogue::header(name);
        let source_folder = self.request.source.folder();
        let mut folders = Vec::new();
        if is_quoted {
            folders.extend(includer.parent().into_iter().chain([source_folder]));
            folders.extend(self.quoted_folders.iter().map(PathBuf::as_path));
        } else if header == Header::Unknown && !target::is_cpu(&self.request.target) {
            folders.push(source_folder);
        }
        // A vendor's headers are the compiler's business, wherever they are installed.
        if !header.is_vendors() && !name.starts_with("hip/") {
            folders.extend(self.folders.iter().map(PathBuf::as_path));
        }
        folders.extend((header == Header::Unknown).then_some(source_folder));
        let files = Vec::from_iter(folders.into_iter().map(|folder| folder.join(name)));
        let own = files.iter().rposition(|file| is_next && file == includer);
        let mut files = files.into_iter().skip(own.map_or(0, |own| own + 1));
        match files.find(|file| file.is_file()) {
            Some(file) => Found::File(file),
            // As the compilers of Windows take it.
            None if name.contains('\\') => {
                self.find(&name.replace('\\', "/"), is_quoted, includer, is_next)
            }
            None => Found::Outside(header),
        }
    }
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
