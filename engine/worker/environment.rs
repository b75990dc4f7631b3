//! Answers the planner's questions from the real files, programs and backend of this machine.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard};

use indexmap::IndexSet;

use super::program_files::places_on;
use super::watched_inputs::WatchedInputs;
use crate::device::Backend;
use crate::execute::SupervisorLink;
use crate::os::{input, lock};
use crate::protocol::Job;
use crate::scenario::PlanEnvironment;

pub struct RealEnvironment<'a, B> {
    backend: &'a B,
    pub inputs: WatchedInputs<'a>,
    files_read: Mutex<IndexSet<PathBuf>>,
}

impl<'a, B> RealEnvironment<'a, B> {
    pub fn new(job: &'a Job, backend: &'a B, link: &'a SupervisorLink) -> Self {
        Self { backend, inputs: WatchedInputs { job, link }, files_read: Mutex::default() }
    }

    /// The files that planning has read so far.
    pub fn files_read(&self) -> MutexGuard<'_, IndexSet<PathBuf>> {
        lock(&self.files_read)
    }
}

impl<B: Backend> PlanEnvironment for RealEnvironment<'_, B> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.inputs.add([path.to_owned()]);
        self.files_read().insert(path.to_owned());
        input::read_plain(path, input::MAX_DATA_BYTES)
    }

    fn has_entry_point(&self, name: &str) -> bool {
        self.backend.has_entry_point(name)
    }

    fn size(&self, path: &Path) -> Option<u64> {
        self.inputs.add([path.to_owned()]);
        path.metadata().ok().map(|metadata| metadata.len())
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn graphs_span_devices(&self) -> bool {
        self.backend.graphs_span_devices()
    }

    fn has_tool(&self, program: &str) -> bool {
        if self.inputs.job.options.is_watched {
            self.inputs.add(places_on(&std::env::var_os("PATH").unwrap_or_default(), program));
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
