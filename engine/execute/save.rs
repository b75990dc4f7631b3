//! A region to a `.npy` or raw file.

use std::io::Write;
use std::path::Path;

use super::session::Session;
use super::store::Readings;
use crate::check::{Store, windows};
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::element::{DataFile, ElementType, NamedFormat};
use crate::os::real_path;
use crate::output::{Kind, Output, Refusal};
use crate::protocol::Message;
use crate::scenario::{Check, CheckKind, Expected, Region};
use crate::supervisor::SavedFile;

type Saved = Result<(), Diagnostic>;

/// Where a region is saved to.
pub struct Target<'a> {
    path: &'a Path,
    kind: Kind,
    /// The case that reads the file, if one does.
    reader: Option<String>,
}

impl<'a> Target<'a> {
    /// A file in the case's scratch folder.
    pub fn temporary(path: &'a Path) -> Self {
        Self { path, kind: Kind::Temporary, reader: None }
    }
}

/// The file or the snapshot of an `equals`.
pub fn expected_file(check: &Check) -> Option<&DataFile> {
    let CheckKind::Equals { expected, .. } = &check.kind else { return None };
    match &expected.value {
        Expected::File(file) | Expected::Snapshot(file) => Some(file),
        _ => None,
    }
}

impl<B: Backend> Session<'_, B> {
    /// Does the `save` that is the action with this index.
    pub fn save(&self, action: usize, region: &Region, path: &Path) -> Saved {
        let readings = Readings::new(self);
        self.judge.unwritten.check_saved(action, region, &readings)?;
        self.send_unconfirmed();

        let (scenario, real) = (&self.plan.scenario, real_path(path));
        let mut expected = scenario.checks.iter().filter_map(expected_file);
        let is_lasting = !real.starts_with(real_path(&self.job.scratch));
        let target = if is_lasting {
            Target { path, kind: Kind::Saved, reader: self.uplink.reader_of(&real) }
        } else if expected.any(|file| real_path(&file.path) == real) {
            // A program may have put the expected values there.
            Target { path, kind: Kind::Saved, reader: None }
        } else {
            Target::temporary(path)
        };
        let hash = save(region, scenario.buffers[region.buffer].element, target, &readings)?.into();
        let (span, lasting_path) = (region.span.clone(), is_lasting.then_some(real));
        self.uplink.send(&Message::Saved(SavedFile { action, span, lasting_path, hash }));
        Ok(())
    }
}

/// Saves what the region holds now, and gives the hash of that.
pub fn save(
    region: &Region,
    element: ElementType,
    target: Target,
    store: &dyn Store,
) -> Result<blake3::Hash, Diagnostic> {
    let mut hasher = blake3::Hasher::new();
    save_from(region, element, target, |write| {
        windows(region.range.clone()).try_for_each(|window| {
            let bytes = store.read(region.buffer, window)?;
            hasher.update(&bytes);
            write(&bytes)
        })
    })?;
    Ok(hasher.finalize())
}

/// Saves the elements that `source` writes. The file appears whole or not at all.
pub fn save_from(
    region: &Region,
    element: ElementType,
    Target { path, kind, reader }: Target,
    source: impl FnOnce(&mut dyn FnMut(&[u8]) -> Saved) -> Saved,
) -> Saved {
    let failed = |refusal: Refusal| {
        Diagnostic::error(Code::RunSave, format!("cannot save to {}: {refusal}", path.display()))
            .at(&region.span)
            .help(refusal.help("save to a file in a folder that can be written, such as `${tmp}`"))
    };
    let mut output = Output::to_file(path, kind).map_err(|error| failed(error.into()))?;
    let mut write = |bytes: &[u8]| output.write_all(bytes).map_err(|error| failed(error.into()));
    if NamedFormat::of(path) == NamedFormat::Npy {
        write(&npy_header(element, region.range.len()))?;
    }
    source(&mut write)?;
    output.finish(reader).map_err(failed)
}

/// Version 1.0, padded so that the data starts at byte 128.
pub fn npy_header(element: ElementType, len: usize) -> Vec<u8> {
    const TEXT_BYTES: u16 = 118;
    let kind = match element {
        ElementType::Bool => 'b',
        // NumPy has no bfloat16 of its own.
        ElementType::Bf16 => 'V',
        _ if element.is_float() => 'f',
        _ if element.is_signed() => 'i',
        _ => 'u',
    };
    let (size, width) = (element.size(), usize::from(TEXT_BYTES) - 1);
    let order = if size == 1 || kind == 'V' { '|' } else { '<' };
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({len},), }}");
    [b"\x93NUMPY\x01\x00", &TEXT_BYTES.to_le_bytes()[..], format!("{text:width$}\n").as_bytes()]
        .concat()
}
