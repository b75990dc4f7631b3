//! Finds a stale file that a case reads in place of the one that its program wrote.
//!
//! A spec's programs run in the temporary folder `${tmp}`, but its paths start at its own folder.
//! So a program's `out.txt` is not a check's, and an old copy beside the spec could pass the check.

use std::fs::File;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Diagnostic, Span};
use crate::os::real_path;
use crate::spec::Case;

/// A file that a case reads, and the path of the same name in `${tmp}`.
#[derive(Serialize, Deserialize)]
pub struct StaleFileCheck {
    read: PathBuf,
    /// The relative path: of `read` from the spec's folder, and of `temporary` from `${tmp}`.
    name: PathBuf,
    pub temporary: PathBuf,
    span: Span,
}

impl StaleFileCheck {
    /// The checks of `read`: one for each folder above it with the case's spec or an included file.
    pub fn all(read: &Path, span: &Span, case: &Case, scratch: &Path) -> Vec<Self> {
        // A path has two spellings: with `..` and links resolved in its folders, and as written.
        let spellings = |path: &Path| {
            let whole = std::path::absolute(path).unwrap_or_default();
            let real = real_path(&whole.with_file_name(""));
            [real.join(whole.file_name().unwrap_or_default()), whole]
        };
        let wholes = spellings(read);
        let specs =
            case.files.iter().flat_map(|file| spellings(&file.path).into_iter().zip(&wholes));
        let names = specs.filter_map(|(spec, whole)| whole.strip_prefix(spec.parent()?).ok());
        let is_temporary = wholes.iter().any(|whole| whole.starts_with(scratch));
        let pair = |name: &Path| Self {
            read: read.to_owned(),
            name: name.to_owned(),
            temporary: scratch.join(name),
            span: span.clone(),
        };
        let names: IndexSet<&Path> = names.filter(|_| !is_temporary).collect();
        names.into_iter().map(pair).collect()
    }

    /// An error if both files exist and their contents differ.
    pub fn judge(&self) -> Option<Diagnostic> {
        let hash = |path: &Path| {
            Some(blake3::Hasher::new().update_reader(File::open(path).ok()?).ok()?.finalize())
        };
        let are_there = self.temporary.is_file() && self.read.is_file();
        (are_there && hash(&self.temporary) != hash(&self.read)).then(|| {
            let (read, name) = (self.read.display(), self.name.display());
            let message = format!("the case reads {read}, but wrote another `{name}` in `${{tmp}}`");
            Diagnostic::error(Code::ExpectStaleFile, message).at(&self.span).help(format!(
                "programs run in `${{tmp}}`: read \"${{tmp}}/{name}\", or give the two files different names"
            ))
        })
    }
}
