//! A worker's part in `--bless`.

use super::save::npy_header;
use super::session::Session;
use super::store::Readings;
use crate::check::{Store, windows};
use crate::device::Backend;
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::element::DataFile;
use crate::protocol::{Message, Snapshot};
use crate::scenario::Region;

/// It is held in memory several times over, and is meant for version control.
const MAX_BYTES: usize = 256 << 20;

impl<B: Backend> Session<'_, B> {
    /// A file that the buffer still matches, within its tolerance, stays as it is.
    pub fn propose(
        &self,
        check: usize,
        (region, file): (&Region, &DataFile),
        readings: &Readings<B>,
    ) -> Result<(), Diagnostic> {
        let change = self.judge.check(check, readings).err().map(|finding| {
            match finding.is(Code::ExpectNoSnapshot) {
                true => "it is new".to_owned(),
                false => finding.message.lines().next().unwrap_or_default().to_owned(),
            }
        });
        let contents = match change {
            Some(_) => as_npy(region, file, readings)?,
            None => readings.read_file(&file.path).map_err(|error| super::system(&error))?,
        };
        let (path, span) = (file.path.clone(), file.span.clone());
        self.uplink.send(&Message::Snapshot(Snapshot { path, span, contents, change }));
        Ok(())
    }
}

fn as_npy(region: &Region, file: &DataFile, store: &dyn Store) -> Result<Vec<u8>, Diagnostic> {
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
