//! The real files and programs that planning asks about.

use std::io;
use std::path::Path;
use std::process::Command;

use super::Bench;
use super::program_files::places_on;
use crate::device::Backend;
use crate::os::{input, lock};
use crate::plan::Outside;

pub fn read_plain_file(path: &Path) -> io::Result<Vec<u8>> {
    input::read_plain(path, input::MAX_DATA_BYTES)
}

impl<B: Backend> Outside for Bench<'_, B> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.name_inputs([path.to_owned()]);
        lock(self.planned_from).insert(path.to_owned());
        read_plain_file(path)
    }

    fn has_entry_point(&self, name: &str) -> bool {
        self.backend.has_entry_point(name)
    }

    fn size(&self, path: &Path) -> Option<u64> {
        self.name_inputs([path.to_owned()]);
        path.metadata().ok().map(|metadata| metadata.len())
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn graphs_span_devices(&self) -> bool {
        self.backend.graphs_span_devices()
    }

    fn has_tool(&self, program: &str) -> bool {
        if self.job.is_watched {
            self.name_inputs(places_on(&std::env::var_os("PATH").unwrap_or_default(), program));
        }
        which::which(program).is_ok()
    }

    fn tool_version(&self, program: &str) -> Option<Vec<u64>> {
        let output = Command::new(program).arg("--version").output().ok()?;
        first_version(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()))
    }
}

/// The first dotted number that is a word of its own, or starts one.
fn first_version(text: &str) -> Option<Vec<u64>> {
    text.split([' ', '\n', '\t', '(']).find_map(|word| {
        let word = word.trim_start_matches(['v', 'V']);
        let number = word.split(|c: char| c != '.' && !c.is_ascii_digit()).next()?;
        let parts: Vec<u64> = number.split('.').map_while(|part| part.parse().ok()).collect();
        (parts.len() > 1).then_some(parts)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_the_first_dotted_number() {
        assert_eq!(first_version("Debian clang version 22.1.0 (3)"), Some(vec![22, 1, 0]));
        assert_eq!(first_version("g++-12 (Debian 12.2.0-14) 12.2.0"), Some(vec![12, 2, 0]));
        assert_eq!(first_version("Copyright 2005-2025\nrelease 13.0, V13.0.88"), Some(vec![13, 0]));
        assert_eq!(first_version("no such option"), None);
    }
}
