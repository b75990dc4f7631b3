//! Finding and opening a vendor's shared library.

use std::env;
use std::ffi::{CStr, OsStr, c_char};
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

use crate::device::Unavailable;

/// The loader's cache cannot be listed, so `<stem>.so.N` is tried for this many major versions.
const MAJORS_TO_TRY: usize = 20;

/// Where to look for a library.
#[derive(Clone, Debug)]
pub struct Search {
    /// The file's name up to `.so`.
    pub stem: &'static str,
    /// The environment variable that can name the file. A file that it names must load.
    pub variable: &'static str,
    /// The help that tells a user how to install the library.
    pub install: &'static str,
    /// Environment variables that name an installation, with the library in `lib` or `lib64`.
    pub root_variables: &'static [&'static str],
    pub usual_roots: &'static [&'static str],
    /// The major versions that are acceptable.
    pub majors: RangeInclusive<u32>,
}

/// An open library. It is never unmapped, since a runtime's threads and exit handlers outlive us.
pub struct OpenLibrary {
    pub library: libloading::Library,
    pub path: PathBuf,
}

#[derive(Debug)]
pub enum SearchError {
    Absent,
    /// The loader's error for the library that the environment variable names.
    NamedButUnloadable(String),
    /// The loader's error for the first library that the search found.
    Unloadable(String),
}

impl Search {
    /// Opens the first candidate that loads, looking in `nearby` before anywhere else.
    pub fn open(&self, nearby: Option<&Path>) -> Result<OpenLibrary, SearchError> {
        if let Some(named) = env::var_os(self.variable).filter(|value| !value.is_empty()) {
            return open(Path::new(&named)).map_err(SearchError::NamedButUnloadable);
        }
        let mut error = SearchError::Absent;
        for candidate in self.candidates(nearby) {
            match open(&candidate) {
                Ok(found) => return Ok(found),
                // The file is absent. If a dependency were, the error would name that instead.
                Err(why) if why.starts_with(&format!("{}: cannot open", candidate.display())) => {}
                Err(why) if matches!(error, SearchError::Absent) => {
                    error = SearchError::Unloadable(why)
                }
                Err(_) => {}
            }
        }
        Err(error)
    }

    /// Explains a failed search. A library that does not load counts as broken only if `is_needed`.
    pub fn explain(&self, error: SearchError, is_needed: bool) -> Unavailable {
        let Self { stem, variable, install, .. } = self;
        match error {
            SearchError::Absent => Unavailable {
                broken: false,
                reason: format!("{stem}.so was not found"),
                help: format!("{install}, or name the library in {variable}"),
            },
            SearchError::NamedButUnloadable(why) => Unavailable {
                broken: true,
                reason: format!("{variable} names a library that does not load: {why}"),
                help: format!("set {variable} to the path of {stem}.so, or unset it"),
            },
            SearchError::Unloadable(why) => Unavailable {
                broken: is_needed,
                reason: format!("{stem}.so is installed but does not load: {why}"),
                help: format!("repair the installation, or name another library in {variable}"),
            },
        }
    }

    fn candidates(&self, nearby: Option<&Path>) -> Vec<PathBuf> {
        let libraries_of = |root: PathBuf| [root.join("lib"), root.join("lib64")];
        let roots = self.root_variables.iter().filter_map(env::var_os).map(PathBuf::from);
        let loader_path = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let chosen = (nearby.map(Path::to_owned).into_iter())
            .chain(roots.filter(|root| !root.as_os_str().is_empty()).flat_map(libraries_of))
            .chain(env::split_paths(&loader_path));
        let usual = self.usual_roots.iter().map(PathBuf::from).flat_map(libraries_of);
        let majors: Vec<_> = self.majors.clone().take(MAJORS_TO_TRY).collect();
        let sonames = majors.iter().rev().map(|major| format!("{}.so.{major}", self.stem).into());

        (chosen.filter_map(|folder| self.newest_in(&folder)))
            .chain(sonames)
            .chain(usual.filter_map(|folder| self.newest_in(&folder)))
            .collect()
    }

    /// The newest acceptable version in `folder`. A bare `.so` is skipped: it is often a link stub.
    fn newest_in(&self, folder: &Path) -> Option<PathBuf> {
        let versioned = folder.read_dir().ok()?.flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let version = name.strip_prefix(self.stem)?.strip_prefix(".so.")?;
            let major: u32 = version.split('.').next()?.parse().ok()?;
            self.majors.contains(&major).then(|| (major, entry.path()))
        });
        versioned.max().map(|(_, path)| path)
    }
}

/// Opens a path, or a bare name as the loader finds it.
pub fn open(name: &Path) -> Result<OpenLibrary, String> {
    // SAFETY: loading runs the library's initialisers. It is the vendor's or the user's choice,
    // and only a worker (a child process, whose crash is survived) loads it.
    let library = unsafe { Library::open(Some(name), RTLD_NOW | RTLD_LOCAL | libc::RTLD_NODELETE) }
        .map_err(|error| match std::error::Error::source(&error) {
            Some(cause) => cause.to_string(),
            None => error.to_string(),
        })?;
    let (library, map) = with_link_map(library);
    // SAFETY: the record is null, or it and its name, a C string, last while the library is loaded.
    let loaded = unsafe { map.as_ref().map(|map| CStr::from_ptr(map.name)) };
    let path = loaded.map_or(name, |loaded| Path::new(OsStr::from_bytes(loaded.to_bytes())));
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    Ok(OpenLibrary { library: library.into(), path })
}

/// Returns the library with the loader's record of it, which is null if the loader gives none.
pub fn with_link_map(library: Library) -> (Library, *const LinkMap) {
    let (handle, mut map) = (library.into_raw(), std::ptr::null::<LinkMap>());
    // SAFETY: the handle is open and has no other owner, and `dlinfo` stores one pointer.
    unsafe {
        libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut map).cast());
        (Library::from_raw(handle), map)
    }
}

/// The start of the loader's `struct link_map`.
#[repr(C)]
pub struct LinkMap {
    base: usize,
    name: *const c_char,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(majors: RangeInclusive<u32>) -> Search {
        Search {
            stem: "libexample",
            variable: "HIPSCEN_EXAMPLE_LIBRARY",
            install: "install it",
            root_variables: &[],
            usual_roots: &[],
            majors,
        }
    }

    #[test]
    fn the_newest_version_that_will_do_is_taken() {
        let folder = tempfile::tempdir().unwrap();
        for suffix in [".so", ".so.7", ".so.10", ".so.11.2", "-builtins.so.12"] {
            std::fs::write(folder.path().join(format!("libexample{suffix}")), "").unwrap();
        }
        let newest = |majors| search(majors).newest_in(folder.path());
        assert_eq!(newest(5..=u32::MAX), Some(folder.path().join("libexample.so.11.2")));
        assert_eq!(newest(5..=10), Some(folder.path().join("libexample.so.10")));
        assert_eq!(newest(1..=1), None);
    }

    #[test]
    fn a_damaged_library_is_not_an_absent_one() {
        let folder = tempfile::tempdir().unwrap();
        assert!(matches!(search(5..=9).open(Some(folder.path())), Err(SearchError::Absent)));
        std::fs::write(folder.path().join("libexample.so.6"), "not a library").unwrap();
        let error = search(5..=9).open(Some(folder.path())).err().unwrap();
        let unavailable = search(5..=9).explain(error, true);
        assert!(unavailable.broken);
        assert!(unavailable.reason.contains("libexample.so.6"), "{unavailable}");
    }

    #[test]
    fn a_bare_name_resolves_to_its_file() {
        assert!(open(Path::new("libm.so.6")).unwrap().path.is_file());
    }
}
