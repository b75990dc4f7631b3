//! Writes the shell command that runs one case again, which is shown with each failure.

use std::ffi::OsString;
use std::path::Path;

use super::{Entry, literal_glob};
use crate::os::shell;
use crate::spec::Setting;

pub fn command(
    entry: &Entry,
    settings: &[Setting],
    backend: Option<&str>,
    flags: &[OsString],
) -> String {
    let path = entry.path();
    let looks_like_a_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    let path = if looks_like_a_flag { &Path::new(".").join(path) } else { &**path };
    let mut words: Vec<OsString> = vec!["hipscen".into(), "run".into(), path.into()];
    if let Entry::Case(case, _) = entry
        && case.id != case.stem
    {
        words.push(format!("--filter={}", literal_glob(&case.id)).into());
    }
    // `--set` fails if no chosen spec has the name, so keep only the names that this case has.
    let is_its_own = |setting: &&Setting| match entry {
        Entry::Case(case, _) => case.constants.values.contains_key(&setting.name),
        Entry::Invalid { .. } => true,
    };
    let own = settings.iter().filter(is_its_own);
    words.extend(own.map(|Setting { name, text }| format!("--set={name}={text}").into()));
    words.extend(backend.map(|backend| format!("--backend={backend}").into()));
    shell::words(words.iter().chain(flags))
}
