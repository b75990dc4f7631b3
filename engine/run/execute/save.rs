//! A region to a `.npy` or raw file.

use std::io::{self, Write};
use std::path::Path;

use crate::check::{Store, windows};
use crate::diagnostic::Diagnostic;
use crate::draft;
use crate::expr::ElementType;
use crate::plan::Region;

type Saved = Result<(), Diagnostic>;

/// Saves what the region holds now.
pub fn save(region: &Region, element: ElementType, path: &Path, store: &dyn Store) -> Saved {
    save_from(region, element, path, |write| {
        windows(region.range.clone())
            .try_for_each(|window| write(&store.read(region.buffer, window)?))
    })
}

/// Saves the elements that `source` writes. The file appears whole or not at all.
pub fn save_from(
    region: &Region,
    element: ElementType,
    path: &Path,
    source: impl FnOnce(&mut dyn FnMut(&[u8]) -> Saved) -> Saved,
) -> Saved {
    let failed = |error: io::Error| {
        Diagnostic::error("run::save", format!("cannot save to {}: {error}", path.display()))
            .at(&region.span)
            .help("save to a file in a folder that can be written, such as `${tmp}`")
    };
    let target = draft::true_path(path).map_err(failed)?;
    let mut draft = draft::beside(&target).map_err(failed)?;
    if path.extension().is_some_and(|extension| extension == "npy") {
        draft.write_all(&npy_header(element, region.range.len())).map_err(failed)?;
    }
    source(&mut |bytes| draft.write_all(bytes).map_err(failed))?;
    draft.persist(&target).map(drop).map_err(|error| failed(error.error))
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
