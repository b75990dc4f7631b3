//! What this module's tests share.

use std::path::Path;
use std::process::Command;

use super::{Request, Source};

/// A request for `text` as the file at `path`.
pub fn request(path: impl AsRef<Path>, text: &str, kernels: &[&str]) -> Request {
    Request {
        source: Source { text: text.to_owned(), path: path.as_ref().to_owned(), first_line: 1 },
        include_dirs: Vec::new(),
        defines: Vec::new(),
        options: Vec::new(),
        kernels: kernels.iter().map(|&name| name.to_owned()).collect(),
        target: "cpu".to_owned(),
        assembly: false,
    }
}

/// What the system's C++ compiler makes of `text`, or else its messages.
pub fn shared_library(text: &str, options: &[&str]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("unit.cpp"), text).unwrap();
    let output = Command::new("c++")
        .args(["-std=c++17", "-O2", "-shared", "-fPIC", "-D__global__=", "unit.cpp", "-ounit.so"])
        .args(options)
        .env("LC_ALL", "C")
        .current_dir(&folder)
        .output()
        .unwrap();
    std::fs::read(folder.path().join("unit.so"))
        .map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())
}
