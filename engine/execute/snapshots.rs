//! `--bless`: sends the main process a snapshot (a result that later runs must match) to record.

use super::{Fallible, SupervisorLink, system_failure};
use crate::check::{Store, windows};
use crate::diagnostic::{Code, Diagnostic};
use crate::element::{DataFile, npy_header};
use crate::protocol::{Message, Snapshot};
use crate::scenario::Region;

/// The largest snapshot, as each is held in memory several times and is meant for version control.
const MAX_BYTES: usize = 256 << 20;

/// Proposes the region's contents, or the present file's if the check against it (`verdict`) is Ok.
pub fn propose(
    verdict: Fallible,
    (region, file): (&Region, &DataFile),
    store: &dyn Store,
    link: &SupervisorLink,
) -> Fallible {
    let change = verdict.err().map(|finding| match finding.is(Code::ExpectNoSnapshot) {
        true => "it is new".to_owned(),
        false => finding.message.lines().next().unwrap_or_default().to_owned(),
    });
    let contents = match change {
        Some(_) => as_npy(region, file, store)?,
        None => store.read_file(&file.path).map_err(|error| system_failure(&error))?,
    };
    let (path, span) = (file.path.clone(), file.span.clone());
    link.send(&Message::Snapshot(Snapshot { path, span, contents, change }));
    Ok(())
}

fn as_npy(region: &Region, file: &DataFile, store: &dyn Store) -> Fallible<Vec<u8>> {
    if region.range.len() * file.element.size() > MAX_BYTES {
        let message = format!("a snapshot holds at most {} MiB", MAX_BYTES >> 20);
        let error = Diagnostic::error(Code::ExpectNotRecorded, message).at(&file.span);
        return Err(error.help("record a slice of the buffer, or `save` it and use `file`"));
    }
    let mut contents = npy_header(file.element, region.range.len());
    for window in windows(region.range.clone()) {
        contents.extend_from_slice(&store.read(region.buffer, window)?);
    }
    Ok(contents)
}
