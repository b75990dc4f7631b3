//! Loads a spec's file, and merges in the fragments (files with part of a spec) that it includes.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::declarations::check_declarations;
use super::decode::decode;
use super::{Constants, Names, Setting, Spec};
use crate::diagnostic::{Code, Diagnostic, Findings, Span};
use crate::os::{MAX_TOML_BYTES, input};

/// Limits the entries of lists: one takes two bytes of a file, but about 200 once it is parsed.
const MAX_COMMAS: usize = 10_000_000;
const MAX_FRAGMENTS: usize = 1024;
const MAX_INCLUDE_DEPTH: usize = 64;

/// A file as it was when the run began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceFile {
    pub path: Arc<Path>,
    pub text: String,
}

impl SourceFile {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let path = Arc::from(path);
        let text = text_of(input::read(&path, MAX_TOML_BYTES), &path, &Span::new(&path, 0..0))?;
        Ok(Self { path, text })
    }
}

/// Reads the spec at `path`. Its files come in the order that they merge, so `path` is last.
pub fn load(path: &Path, settings: &[Setting]) -> Result<(Spec, Vec<SourceFile>), Vec<Diagnostic>> {
    let (spec, errors) = Default::default();
    let (files, open, seen) = Default::default();
    let mut loader = Loader { root: path, settings, spec, files, open, seen, bytes: 0, errors };
    loader.merge_file(path, None);
    loader.errors.extend(check_declarations(&loader.spec));
    loader.errors.into_result().map(|()| (loader.spec, loader.files))
}

impl Spec {
    /// Rebuilds the spec from the files that [`load`] returned, with no I/O.
    pub fn from_files(files: &[SourceFile]) -> Result<Self, Vec<Diagnostic>> {
        let mut spec = Self::default();
        for file in files {
            spec.merge(decode(file)?);
        }
        Ok(spec)
    }
}

struct Loader<'a> {
    root: &'a Path,
    settings: &'a [Setting],
    spec: Spec,
    files: Vec<SourceFile>,
    /// The canonical paths of the files being read (outermost first), and of all read so far.
    open: Vec<PathBuf>,
    seen: Vec<PathBuf>,
    bytes: u64,
    errors: Findings,
}

impl Loader<'_> {
    fn merge_file(&mut self, path: &Path, included_at: Option<&Span>) {
        let start = Span::new(&Arc::from(path), 0..0);
        let blame = included_at.unwrap_or(&start);
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.seen.contains(&identity) && !self.open.contains(&identity) {
            return;
        }
        if let Err(error) = self.admit(path, &identity) {
            return self.errors.add(error.at(blame));
        }
        self.seen.push(identity.clone());
        // The spec itself may be a pipe from the shell, but a fragment must be a regular file.
        let read = if included_at.is_some() { input::read_plain } else { input::read };
        let text = text_of(read(path, MAX_TOML_BYTES), path, blame);
        let decoded = text.map_err(|error| vec![error]).and_then(|text| {
            let file = SourceFile { path: Arc::clone(&start.file), text };
            Ok((decode(&file)?, file))
        });
        match decoded {
            Ok((part, file)) => {
                self.open.push(identity);
                self.merge_includes(&part);
                self.open.pop();
                self.spec.merge(part);
                self.files.push(file);
            }
            Err(errors) => self.errors.extend(errors),
        }
    }

    fn admit(&mut self, path: &Path, identity: &PathBuf) -> Result<(), Diagnostic> {
        let refuse = |code, fault: &str, help: &str| {
            Err(Diagnostic::error(code, format!("including {} {fault}", path.display())).help(help))
        };
        if self.open.contains(identity) {
            let help = "move what the files share into a fragment that includes neither";
            return refuse(Code::SpecInclude, "makes a cycle", help);
        }
        if self.open.len() > MAX_INCLUDE_DEPTH {
            let fault = format!("nests more than {MAX_INCLUDE_DEPTH} deep");
            return refuse(Code::SpecInclude, &fault, "list the fragments side by side");
        }
        if self.seen.len() > MAX_FRAGMENTS {
            let fault = format!("makes more than {MAX_FRAGMENTS} fragments");
            return refuse(Code::SpecLimit, &fault, "merge some of them");
        }
        self.bytes = self.bytes.saturating_add(path.metadata().map_or(0, |file| file.len()));
        if self.bytes > MAX_TOML_BYTES && !self.open.is_empty() {
            let fault = format!("takes the spec over {} MiB", MAX_TOML_BYTES >> 20);
            return refuse(Code::SpecLimit, &fault, "keep large data in a .npy file");
        }
        Ok(())
    }

    /// Merges the files that `part` includes. Their paths may use the params of `part` itself.
    fn merge_includes(&mut self, part: &Spec) {
        // Errors are dropped: a param may need a fragment's params, and is evaluated again later.
        let constants =
            Constants::of_params(part, self.root, self.settings, &mut Findings::default());
        for include in &part.includes {
            match include.path(&Names::constant(part, &constants)) {
                Ok(path) => self.merge_file(&path, Some(&include.span)),
                Err(error) => self.errors.add(error),
            }
        }
    }
}

fn text_of(contents: io::Result<Vec<u8>>, path: &Path, blame: &Span) -> Result<String, Diagnostic> {
    let unreadable = |reason: String, help: &str| {
        let message = format!("cannot read {}: {reason}", path.display());
        Diagnostic::error(Code::SpecUnreadable, message).at(blame).help(help)
    };
    let bytes = contents.and_then(input::refuse_wide_text).map_err(|error| {
        let about_path = "check the path; it starts at the file that names it";
        unreadable(error.to_string(), input::help(&error).unwrap_or(about_path))
    })?;
    if bytes.iter().filter(|&&byte| byte == b',').nth(MAX_COMMAS).is_some() {
        let reason = format!("it lists more than {MAX_COMMAS} values");
        return Err(unreadable(reason, "keep large data in a .npy file"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        unreadable(format!("line {line} is not UTF-8"), "save the file as UTF-8")
    })
}
