//! Writes an LLVM profile for each device that ran a kernel, and its modules' object files.

mod naming;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use self::naming::{Pattern, Process};
use super::Fallible;
use crate::diagnostic::{Code, Diagnostic};
use crate::llvm_profile::Profile;
use crate::module::Counters;
use crate::os::atomic_file;
use crate::output::{self, Kind, Output, Refusal};
use crate::protocol::{RUN_VARIABLE, run_identity};

const DEFAULT_NAME: &str = "default.proftext";

pub struct DeviceProfile<'a> {
    pub device: usize,
    pub arch: &'a str,
    /// Each module's name, the layout of its counters, and their values.
    pub modules: Vec<(&'a str, &'a Counters, &'a [u64])>,
}

/// Writes each device's profile where `LLVM_PROFILE_FILE` says. A rerun of a case (`is_repeated`)
/// writes only in its scratch folder, since a profile elsewhere already has the first run's counts.
pub fn write(devices: &[DeviceProfile], scratch: &Path, is_repeated: bool) -> Fallible {
    let is_verbose = std::env::var_os("LLVM_PROFILE_VERBOSE").is_some();
    // The prefix is the one that LLVM's own profile runtime prints.
    let note = |text: String| {
        if is_verbose {
            _ = io::stderr().write_all(format!("LLVM Profile Note: {text}\n").as_bytes());
        }
    };
    let variable = std::env::var_os("LLVM_PROFILE_FILE").filter(|text| !text.is_empty());
    let pattern = variable.map(|text| Pattern::parse(&text, &Process::this(scratch))).transpose();
    let pattern = pattern.map_err(|error| failure(format!("LLVM_PROFILE_FILE {error}")))?;
    let pattern = pattern.unwrap_or_else(|| Pattern::literal(scratch.join(DEFAULT_NAME)));
    let run = std::env::var(RUN_VARIABLE).unwrap_or_else(|_| run_identity().to_owned());

    for device in devices {
        let index = device.device;
        let counters: usize = device.modules.iter().map(|(_, counters, _)| counters.len).sum();
        note(format!("Copied {counters} counters from device {index}"));
        let Some(path) = pattern.path_for(device) else { continue };
        if !is_repeated || path.starts_with(scratch) {
            save(device, &path, &run, pattern.merges)?;
        }
        note(format!("Wrote the profile of device {index} to \"{}\"", path.display()));
    }
    Ok(())
}

const HELP: &str =
    "set LLVM_PROFILE_FILE to a file that can be written, such as `${tmp}/%p.proftext`";

fn failure(message: String) -> Diagnostic {
    Diagnostic::error(Code::RunProfile, message).help(HELP)
}

/// Turns the error of an operation on a file into a diagnostic that names the file.
fn at<T>(path: &Path, outcome: Result<T, impl Into<Refusal>>) -> Fallible<T> {
    outcome.map_err(Into::into).map_err(|refusal: Refusal| {
        failure(format!("cannot write {}: {refusal}", path.display())).help(refusal.help(HELP))
    })
}

/// Adds the counts to the file if this run wrote it, or if the pattern `merges`. Else replaces it.
fn save(device: &DeviceProfile, path: &Path, run: &str, merges: bool) -> Fallible {
    let real = at(path, atomic_file::create_folder_of(path))?;
    let _lock = at(path, atomic_file::lock_folder_of(&real))?;
    let has_earlier = at(path, output::may_replace(&real, Kind::Profile, None))?;
    let earlier = at(path, has_earlier.then(|| fs::read(&real)).transpose())?;
    let mut profile = match earlier.map(|bytes| Profile::parse(&bytes)) {
        Some(Some(old)) if merges || old.run == run => old,
        Some(None) if merges => {
            return at(path, Err(io::Error::other("it holds no profile to add to")));
        }
        _ => Profile::default(),
    };
    run.clone_into(&mut profile.run);
    for &(module, counters, counts) in &device.modules {
        profile.add(counters, counts);
        for name in (1..).map(|nth| naming::object(path, module, nth)) {
            let object = path.with_file_name(&name);
            let held = profile.objects.contains(&name).then(|| fs::read(&object).ok()).flatten();
            match held {
                // Another case has a different module of this name, so try the next number.
                Some(other) if !other.starts_with(&counters.object) => continue,
                Some(_) => {}
                None => replace(&object, Kind::ProfileObject, &counters.object)?,
            }
            profile.objects.insert(name);
            break;
        }
    }
    replace(path, Kind::Profile, profile.to_string().as_bytes())
}

fn replace(path: &Path, kind: Kind, bytes: &[u8]) -> Fallible {
    at(path, at(path, Output::to_file(path, kind))?.finish_with(bytes, None))
}
