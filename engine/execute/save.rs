//! Writes a region of a buffer to a `.npy` or raw file.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Fallible, PlannedCase};
use crate::check::{Store, windows};
use crate::diagnostic::{Code, Diagnostic};
use crate::element::{DataFile, ElementType, NamedFormat, npy_header};
use crate::os::real_path;
use crate::output::{Kind, Output, Refusal};
use crate::protocol::{Message, SavedFile};
use crate::scenario::{Check, CheckKind, Expected, Region};

/// The file to write, with what decides whether it may replace one that is already there.
pub struct Destination {
    path: PathBuf,
    kind: Kind,
    /// The case of this run that reads the file, if any does.
    reader: Option<String>,
}

impl Destination {
    /// A file in the case's scratch folder.
    pub fn temporary(path: PathBuf) -> Self {
        Self { path, kind: Kind::Temporary, reader: None }
    }
}

/// The file or snapshot that a check compares a buffer with, if it has one.
pub fn expected_file(check: &Check) -> Option<&DataFile> {
    let CheckKind::Equals { expected, .. } = &check.kind else { return None };
    match &expected.value {
        Expected::File(file) | Expected::Snapshot(file) => Some(file),
        _ => None,
    }
}

/// Writes the file of the `save` step with the index `action`, and tells the main process of it.
pub fn save_step<B>(
    case: &PlannedCase<B>,
    action: usize,
    region: &Region,
    path: &Path,
    store: &dyn Store,
) -> Fallible {
    let (scenario, real) = (&case.plan.scenario, real_path(path));
    let is_lasting = !real.starts_with(real_path(&case.job.scratch));
    // A scratch file may be replaced freely, unless a check reads its expected values from it.
    let mut expected = scenario.checks.iter().filter_map(expected_file);
    let is_protected = is_lasting || expected.any(|file| real_path(&file.path) == real);
    let kind = if is_protected { Kind::Saved } else { Kind::Temporary };
    let reader = if is_lasting { case.link.reader_of(&real) } else { None };
    let file = Destination { path: path.to_owned(), kind, reader };
    let hash = save_region(region, scenario.buffers[region.buffer].element, file, store)?.into();
    let (span, lasting_path) = (region.span.clone(), is_lasting.then_some(real));
    case.link.send(&Message::Saved(SavedFile { action, span, lasting_path, hash }));
    Ok(())
}

/// Saves what the region holds now, and returns the hash of those bytes.
pub fn save_region(
    region: &Region,
    element: ElementType,
    file: Destination,
    store: &dyn Store,
) -> Fallible<blake3::Hash> {
    let mut hasher = blake3::Hasher::new();
    save_with(region, element, file, |write| {
        windows(region.range.clone()).try_for_each(|window| {
            let bytes = store.read(region.buffer, window)?;
            hasher.update(&bytes);
            write(&bytes)
        })
    })?;
    Ok(hasher.finalize())
}

/// Saves the elements that `source` writes. The file appears whole or not at all.
pub fn save_with(
    region: &Region,
    element: ElementType,
    Destination { path, kind, reader }: Destination,
    source: impl FnOnce(&mut dyn FnMut(&[u8]) -> Fallible) -> Fallible,
) -> Fallible {
    let failed = |refusal: Refusal| {
        Diagnostic::error(Code::RunSave, format!("cannot save to {}: {refusal}", path.display()))
            .at(&region.span)
            .help(refusal.help("save to a file in a folder that can be written, such as `${tmp}`"))
    };
    let mut output = Output::to_file(&path, kind).map_err(|error| failed(error.into()))?;
    let mut write = |bytes: &[u8]| output.write_all(bytes).map_err(|error| failed(error.into()));
    if NamedFormat::of(&path) == NamedFormat::Npy {
        write(&npy_header(element, region.range.len()))?;
    }
    source(&mut write)?;
    output.finish(reader).map_err(failed)
}
