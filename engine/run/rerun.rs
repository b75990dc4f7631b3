//! The command that runs one case again.

use std::ffi::OsString;
use std::path::Path;

use super::{Entry, literal_glob};
use crate::shell;

pub fn command(entry: &Entry, backend: Option<&str>, flags: &[OsString]) -> String {
    let path = entry.path();
    let looks_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = if looks_like_a_flag { &Path::new(".").join(path) } else { &**path };
    let mut words: Vec<OsString> = vec!["hipscen".into(), "run".into(), path.into()];
    if let Entry::Case(case, _) = entry
        && case.id != case.stem
    {
        words.push(format!("--filter={}", literal_glob(&case.id)).into());
    }
    words.extend(backend.map(|backend| format!("--backend={backend}").into()));
    shell::words(words.iter().chain(flags))
}
