//! Works out from a request's options where its compile may look for headers.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::module::{Request, search_path};
use crate::source::{is_installation, static_regex};

/// Options that add a folder. They match as prefixes, so a longer one must precede its own prefix.
const FOLDER_OPTIONS: [&str; 6] =
    ["-I", "-isystem", "-iquote", "-idirafter", "--include-path", "--include-directory"];
const HEADER_OPTIONS: [&str; 4] = ["-include", "-imacros", "--pre-include", "--include"];
const SYSTEM_FOLDERS: [&str; 2] = ["/usr/local/include", "/usr/include"];

/// Options of gcc, clang, nvcc and NVRTC that read no file, so the cache needs only their text.
const PLAIN_OPTION: &str = r"(?x) ^(?:
        (?: -D | -U | --define-macro= | --undefine-macro= ) .+
        | -[Ofgm] [\w+=,-]* | -W [\w+=-]* | -R [\w=.*-]* | -w | -G | -Xptxas (?:=-v)? | -v | -pedantic (?:-errors)?
        | --? (?: std | arch | gpu-architecture | offload-arch | gpu-max-threads-per-block
                | use_fast_math | ftz | prec-div | prec-sqrt | fmad | maxrregcount | restrict | dopt
                | lineinfo | generate-line-info | device-debug | extra-device-vectorization
                | default-device | device-int128 | disable-warnings | diag-(?:suppress|warn|error) )
          (?: = [\w+:,-]* )?
        )$";
/// An option with one of these words is never plain: it reads a file, or depends on the machine.
const NOT_PLAIN: [&str; 7] = ["profile", "plugin", "module", "list", "pch", "llvm", "native"];

/// A superset of the places that the compiler searches, in no particular order.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Search {
    pub folders: Vec<PathBuf>,
    /// The compiler's own folders, whose headers' includes are not followed.
    pub installations: Vec<PathBuf>,
    /// The headers that options such as `-include` add.
    pub forced: Vec<PathBuf>,
}

impl Search {
    /// The request's, the environment's and the system's places. `None` for an unknown option,
    /// since that might bring in a file in some other way.
    pub fn of(request: &Request) -> Option<Self> {
        let mut search = Self::named_by(request)?.with_environment()?;
        search.folders.extend(SYSTEM_FOLDERS.map(PathBuf::from));
        Some(search)
    }

    /// Adds the folders in `CPATH` and `CPLUS_INCLUDE_PATH`.
    pub fn with_environment(mut self) -> Option<Self> {
        for folder in search_path::from_environment() {
            self.folders.push(absolute(&folder)?);
        }
        Some(self)
    }

    /// Adds the folders that the compiler searches by itself.
    pub fn with_compilers(mut self, request: &Request, folders: Vec<PathBuf>) -> Self {
        let folders = folders.into_iter().map(|folder| request.source.folder().join(folder));
        for folder in folders {
            match self.folders.contains(&folder) {
                true => {}
                false if is_installation(&folder) => self.installations.push(folder),
                false => self.folders.push(folder),
            }
        }
        self
    }

    /// Only the places that the request itself names.
    pub fn named_by(request: &Request) -> Option<Self> {
        let source_folder = request.source.path.parent()?;
        let mut search = Self::of_options(source_folder, &request.options)?;
        search.folders.push(source_folder.to_owned());
        search.folders.extend(request.include_dirs.iter().cloned());
        Some(search)
    }

    /// The places that `options` name. A relative one is tried from `source_folder` and from `.`.
    pub fn of_options(source_folder: &Path, options: &[String]) -> Option<Self> {
        let (mut folders, mut forced) = (Vec::new(), Vec::new());
        let mut options = options.iter().map(String::as_str);
        while let Some(option) = options.next() {
            let mut value = |names: &[&str]| {
                match names.iter().find_map(|name| option.strip_prefix(name))? {
                    "" => options.next(),
                    // A longer option with the same prefix, such as `-include-pch`.
                    rest if rest.starts_with('-') => None,
                    rest => Some(rest.strip_prefix('=').unwrap_or(rest)),
                }
            };
            if let Some(folder) = value(&FOLDER_OPTIONS) {
                folders.extend([source_folder.join(folder), absolute(folder.as_ref())?]);
            } else if let Some(header) = value(&HEADER_OPTIONS) {
                forced.extend([PathBuf::from(header), absolute(header.as_ref())?]);
            } else if value(&["-D", "-U"]).is_none() && !is_plain(option) {
                return None;
            }
        }
        Some(Self { folders, installations: Vec::new(), forced })
    }
}

fn is_plain(option: &str) -> bool {
    static_regex!(PLAIN_OPTION).is_match(option) && !NOT_PLAIN.iter().any(|it| option.contains(it))
}

/// Makes `path` absolute. An empty path is the current folder, as it is to a compiler.
fn absolute(path: &Path) -> Option<PathBuf> {
    std::path::absolute(Path::new(".").join(path)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::testing::request;

    fn search(options: &str) -> Option<Search> {
        let options = options.split(' ').map(String::from).collect();
        Search::of(&Request { options, ..request("/src/k.hip", "", &[]) })
    }

    #[test]
    fn options_name_folders_and_headers() {
        let found = search("-I/a -I /b -isystem/c --include-path=/d -Irel -include /e.h").unwrap();
        let relative = std::env::current_dir().unwrap().join("rel");
        for folder in ["/src", "/a", "/b", "/c", "/d", relative.to_str().unwrap()] {
            assert!(found.folders.contains(&folder.into()), "{folder}");
        }
        assert!(found.forced.contains(&"/e.h".into()));
    }

    #[test]
    fn only_options_that_are_understood_are_cached() {
        let plain = "-O3 -g -Wall -Wno-unused -std=c++20 -DLIST=a/b -D profile -ffast-math \
                     -ffp-contract=off -munsafe-fp-atomics --use_fast_math --fmad=false";
        assert!(search(plain).is_some());
        let read_files = ["@flags", "extra.cpp", "-fprofile-use", "-fplugin=p", "-include-pch a"];
        let move_headers = ["-Wp,-I/a", "--sysroot=/a", "-I-", "-I"];
        let opaque = ["-Xclang -load", "-mllvm -x", "-march=native"];
        for options in read_files.into_iter().chain(move_headers).chain(opaque) {
            assert_eq!(search(options), None, "{options}");
        }
    }
}
