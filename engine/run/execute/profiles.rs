//! One LLVM profile for each device that ran a kernel, with its modules' objects beside it.

mod naming;
mod text;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{SystemTime, UNIX_EPOCH};

use self::naming::{Pattern, Process};
use self::text::Profile;
use crate::diagnostic::Diagnostic;
use crate::draft;
use crate::kernel::Counters;

/// Tells the workers of one run from those of another.
const RUN_VARIABLE: &str = "HIPSCEN_RUN_ID";

const DEFAULT_NAME: &str = "default.proftext";

pub struct DeviceProfile<'a> {
    pub device: usize,
    pub arch: &'a str,
    /// Each one's name, its counters and their values.
    pub modules: Vec<(&'a str, &'a Counters, &'a [u64])>,
}

/// The variable that the main process gives each worker.
pub fn run_identity() -> (&'static str, &'static str) {
    static ID: LazyLock<String> = LazyLock::new(|| {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        format!("{:x}-{:x}", now.as_nanos(), std::process::id())
    });
    (RUN_VARIABLE, &ID)
}

pub fn write(devices: &[DeviceProfile], scratch: &Path) -> Result<(), Diagnostic> {
    let is_verbose = std::env::var_os("LLVM_PROFILE_VERBOSE").is_some();
    // LLVM's own runtime starts its messages in this way.
    let note = |text: String| {
        if is_verbose {
            _ = io::stderr().write_all(format!("LLVM Profile Note: {text}\n").as_bytes());
        }
    };
    let variable = std::env::var_os("LLVM_PROFILE_FILE").filter(|text| !text.is_empty());
    let pattern = variable.map(|text| Pattern::parse(&text, &Process::this(scratch))).transpose();
    let pattern = pattern.map_err(|error| failure(format!("LLVM_PROFILE_FILE {error}")))?;
    let pattern = pattern.unwrap_or_else(|| Pattern::literal(scratch.join(DEFAULT_NAME)));
    let run = std::env::var(RUN_VARIABLE).unwrap_or_else(|_| run_identity().1.to_owned());

    for device in devices {
        let index = device.device;
        let counters: usize = device.modules.iter().map(|(_, counters, _)| counters.len).sum();
        note(format!("Copied {counters} counters from device {index}"));
        let Some(path) = pattern.path_for(device) else { continue };
        save(device, &path, &run, pattern.merges)
            .map_err(|error| failure(format!("cannot write {}: {error}", path.display())))?;
        note(format!("Wrote the profile of device {index} to \"{}\"", path.display()));
    }
    Ok(())
}

fn failure(message: String) -> Diagnostic {
    Diagnostic::error("run::profile", message)
        .help("set LLVM_PROFILE_FILE to a file that can be written, such as `${tmp}/%p.proftext`")
}

/// Adds to a profile of the same run, or of any if it `merges`, and replaces another.
fn save(device: &DeviceProfile, path: &Path, run: &str, merges: bool) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // The file is replaced whole, so a lock on it would not outlast one writer.
    let turn = File::open(folder)?;
    turn.lock()?;

    let mut profile = match read_if_there(&path)?.map(|bytes| Profile::parse(&bytes)) {
        Some(Some(old)) if merges || old.run == run => old,
        Some(None) if merges => return Err(io::Error::other("it holds no profile to add to")),
        _ => Profile::default(),
    };
    run.clone_into(&mut profile.run);
    for &(module, counters, counts) in &device.modules {
        profile.add(counters, counts);
        for name in (1..).map(|nth| naming::object(&path, module, nth)) {
            let object = folder.join(&name);
            let held = if profile.objects.contains(&name) { read_if_there(&object)? } else { None };
            match held {
                // Another case built a module of this name in another way.
                Some(other) if other != counters.object => continue,
                Some(_) => {}
                None => replace(object, &counters.object)?,
            }
            profile.objects.insert(name);
            break;
        }
    }
    replace(path, profile.to_string().as_bytes())
}

fn read_if_there(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => fs::read(path).map(Some),
        Ok(_) => Err(io::Error::other("it is not a plain file")),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn replace(path: PathBuf, bytes: &[u8]) -> io::Result<()> {
    let mut draft = draft::builder().tempfile_in(path.parent().unwrap_or(&path))?;
    draft.write_all(bytes)?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}
