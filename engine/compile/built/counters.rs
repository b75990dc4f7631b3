//! Saves and loads the layout of a precompiled module's coverage counters, and its source mapping.

use std::path::{Path, PathBuf};

use super::{BuiltKey, inputs};
use crate::llvm_profile::Sections;
use crate::module::Counters;
use crate::module::built::{BuiltError, BuiltFolder, format};

pub fn store(
    folder: &BuiltFolder,
    key: &BuiltKey,
    counters: &Counters,
) -> Result<format::Counters, BuiltError> {
    Ok(format::Counters {
        reader: (&counters.reader).into(),
        functions: counters.functions.iter().map(Into::into).collect(),
        len: counters.len,
        object: folder.write_blob(&counters.object)?,
        spec_folder: spec_folder(key).to_string_lossy().into_owned(),
    })
}

/// Loads the counters, and moves the mapping's paths to where the sources are on this machine.
pub fn load(
    folder: &BuiltFolder,
    key: &BuiltKey,
    stored: &format::Counters,
) -> Result<Counters, BuiltError> {
    let (then, now) = (Path::new(&stored.spec_folder), spec_folder(key));
    let object = Sections::read(&folder.blob(&stored.object)?).ok().and_then(|mut mapping| {
        mapping.rename_files(|file| inputs::moved(file, then, &now));
        mapping.to_elf().ok()
    });
    let functions = stored.functions.iter().map(|function| function.restore(stored.len)).collect();
    let (object, functions) = (object.zip(functions))
        .ok_or_else(|| BuiltError::damaged(folder.root(), "a module's counters cannot be read"))?;
    Ok(Counters { reader: (&stored.reader).into(), functions, len: stored.len, object })
}

/// The spec's folder with symbolic links resolved, as they are in the mapping's paths.
fn spec_folder(key: &BuiltKey) -> PathBuf {
    key.spec_folder.canonicalize().unwrap_or_else(|_| key.spec_folder.clone())
}
