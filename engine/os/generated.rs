//! Keeps the committed files that are generated from the engine's tables up to date.

use std::fs;
use std::path::Path;

/// Asserts that the repository's file `path` holds `text`. `HIPSCEN_UPDATE_SNAPSHOTS` rewrites it.
pub fn assert_current(path: &str, text: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("HIPSCEN_UPDATE_SNAPSHOTS").is_some() {
        fs::write(&file, text).unwrap();
    }
    let is_current = fs::read_to_string(file).unwrap() == text;
    assert!(is_current, "{path} is stale: run this test with HIPSCEN_UPDATE_SNAPSHOTS=1");
}
