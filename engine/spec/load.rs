//! A spec's file and the fragments that it includes.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::declarations::check_declarations;
use super::decode::decode;
use super::{Constants, Names, Setting, Spec};
use crate::diagnostic::{Diagnostic, Findings, Span};

const MAX_FILE_BYTES: u64 = 256 << 20;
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
        Ok(Self { text: read(&path, &Span::new(&path, 0..0))?, path })
    }
}

/// Reads the spec at `path`. Its files come in the order that they merge, so `path` is last.
pub fn load(path: &Path, settings: &[Setting]) -> Result<(Spec, Vec<SourceFile>), Vec<Diagnostic>> {
    let (spec, errors) = Default::default();
    let (files, open, seen) = Default::default();
    let mut loader = Loader { root: path, settings, spec, files, open, seen, errors };
    loader.merge_file(path, None);
    loader.errors.extend(check_declarations(&loader.spec));
    loader.errors.into_result().map(|()| (loader.spec, loader.files))
}

impl Spec {
    /// The spec that [`load`] made of these files.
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
    /// The files being read, outermost first, and all that have been, by their true paths.
    open: Vec<PathBuf>,
    seen: Vec<PathBuf>,
    errors: Findings,
}

impl Loader<'_> {
    fn merge_file(&mut self, path: &Path, included_at: Option<&Span>) {
        let start = Span::new(&Arc::from(path), 0..0);
        let blame = included_at.unwrap_or(&start);
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.open.contains(&identity) || self.open.len() > MAX_INCLUDE_DEPTH {
            let message = format!(
                "including {} makes a cycle, or nests more than {MAX_INCLUDE_DEPTH} deep",
                path.display()
            );
            let help = "move what the files share into a fragment that includes neither";
            return self
                .errors
                .add(Diagnostic::error("spec::include", message).at(blame).help(help));
        }
        if self.seen.contains(&identity) {
            return;
        }
        self.seen.push(identity.clone());
        let decoded = read(path, blame).map_err(|error| vec![error]).and_then(|text| {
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

    /// An include's path may use the params of its own file.
    fn merge_includes(&mut self, part: &Spec) {
        // One that needs a fragment's params has no value yet; its faults are reported later.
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

fn read(path: &Path, blame: &Span) -> Result<String, Diagnostic> {
    let unreadable = |reason: String, help: &str| {
        let message = format!("cannot read {}: {reason}", path.display());
        Diagnostic::error("spec::unreadable", message).at(blame).help(help)
    };
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            unreadable(error.to_string(), "check the path; it starts at the file that names it")
        })?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let reason = format!("it is over {} MiB", MAX_FILE_BYTES >> 20);
        return Err(unreadable(reason, "keep large data in a .npy file"));
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        unreadable(format!("line {line} is not UTF-8"), "save the file as UTF-8")
    })
}
