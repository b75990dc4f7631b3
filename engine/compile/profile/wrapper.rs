//! Rewrites a compile request so that clang adds coverage counters, or optimises by a profile.
//!
//! A coverage mapping ignores `#line`, so the source gets a file of its own, in which it stands on
//! its true lines. All else is marked as a system header, which has no mapping and no counters.

use std::path::{Path, PathBuf};

use crate::module::{CompileError, Request, Scratch};
use crate::source::SYSTEM_MARKER;
use crate::target::Vendor;

/// The source's copy. It is alone in its folder, since `#include "..."` looks there first.
const SOURCE: &str = "source/hipscen_source";
const PROFILE: &str = "module.profdata";
const UNCOUNTED: &str = "uncounted.txt";
const READER: &str = "hipscen_read_counters";

const USER_MARKER: &str = "# 1 \"<hipscen>\"\n";
/// Prefixes of hipscen's and hiprtc's own headers, which are treated as system headers.
const BUILT_IN_HEADERS: [&str; 5] = ["hipscen/", "hip/", "hiprtc_runtime.h", "assert.h", "cassert"];

/// The options for coverage. They go straight to the front end with `-Xclang`, since clang's driver
/// would drop them for GPUs, and would link a profile runtime.
const COVERAGE: [&str; 3] =
    ["-fprofile-instrument=clang", "-fcoverage-mapping", "-fprofile-update=atomic"];
/// clang 22 and later ignore a profile without this option, and earlier versions refuse it.
const PROFILE_KIND: &str = "-fprofile-instrument-use=clang";

pub struct Wrapper<'a> {
    request: &'a Request,
    scratch: Scratch,
    has_profile: bool,
}

impl<'a> Wrapper<'a> {
    pub fn new(request: &'a Request, profile: Option<&[u8]>) -> Result<Self, CompileError> {
        let source = &request.source;
        let text = "\n".repeat(source.first_line.saturating_sub(1)) + &source.text;
        let scratch =
            Scratch::with([(SOURCE, &*text), (UNCOUNTED, include_str!("uncounted.txt"))])?;
        if let Some(profile) = profile {
            scratch.write(PROFILE, profile)?;
        }
        Ok(Self { request, scratch, has_profile: profile.is_some() })
    }

    /// The request for clang. With coverage, its last kernel is the one that reads the counters.
    pub fn request(&self, names_profile_kind: bool) -> Request {
        let file = |name| self.scratch.file(name).display().to_string();
        let path = &self.request.source.path;
        let mut request = self.request.clone();
        request.source.text =
            format!("{USER_MARKER}#include \"{}\"\n{SYSTEM_MARKER}", file(SOURCE));
        let mut front_end = vec![
            // A profile puts this file name before the name of a static function.
            "-main-file-name".to_owned(),
            path.file_name().unwrap_or_default().display().to_string(),
            format!("-fmacro-prefix-map={}={}", file(SOURCE), path.display()),
        ];
        if request.profiling.coverage {
            request.source.text += include_str!("include/reader.h");
            request.kernels.push(READER.to_owned());
            front_end.extend(COVERAGE.map(str::to_owned));
            front_end.push(format!("-fprofile-list={}", file(UNCOUNTED)));
            front_end
                .extend(BUILT_IN_HEADERS.map(|start| format!("--system-header-prefix={start}")));
        }
        if self.has_profile {
            front_end.push(format!("-fprofile-instrument-use-path={}", file(PROFILE)));
            front_end.extend(names_profile_kind.then(|| PROFILE_KIND.to_owned()));
            if request.target.vendor() == Some(Vendor::Amd) {
                // This turns off the call graph profile, on which hiprtc 6.3 aborts the process.
                front_end.push("-no-integrated-as".to_owned());
            }
        }
        // The ordinary compiler has already reported the warnings.
        request.options.push("-w".to_owned());
        request.options.extend(front_end.into_iter().flat_map(|word| ["-Xclang".to_owned(), word]));
        request
    }

    /// Whether the compile failed because this clang is too old for `PROFILE_KIND`.
    pub fn refuses_profile_kind(error: &CompileError) -> bool {
        error.to_string().contains(&format!("unknown argument: '{PROFILE_KIND}'"))
    }

    pub fn holds(&self, file: &Path) -> bool {
        file.starts_with(self.scratch.root())
    }

    /// The user's path for a file in the mapping, with the links in its folder resolved.
    pub fn real_path(&self, file: &Path) -> PathBuf {
        let file = if file.ends_with(SOURCE) { &self.request.source.path } else { file };
        let folder = file.parent().and_then(|folder| folder.canonicalize().ok());
        folder.zip(file.file_name()).map_or(file.to_owned(), |(folder, name)| folder.join(name))
    }

    /// `messages`, with the source's own path in place of its copy's.
    pub fn with_real_path(&self, messages: &str) -> String {
        let path = self.request.source.path.to_string_lossy();
        messages.replace(&*self.scratch.file(SOURCE).to_string_lossy(), &path)
    }
}
