//! `hipscen new`: writes a first spec for a file of kernels, for the user to fill in.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{Warps, one_of};
use super::{Outcome, system_error};
use crate::diagnostic::{Code, Diagnostic, Exit};
use crate::expr::is_identifier;
use crate::os::shell;
use crate::protocol::{CaseOptions, Task};
use crate::report::{one_line, print};
use crate::scaffold::{NewSpec, generate};
use crate::supervisor::{Interrupt, Options};
use crate::target::BackendChoice;

#[derive(Args)]
pub struct NewArguments {
    /// A file of HIP or CUDA source, which may be a whole program
    #[arg(value_name = "FILE")]
    source: PathBuf,
    /// The spec to write, or - for stdout [default: the file's name with .toml, in this folder]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Take only this kernel, such as 'reduce<int, 128>', or another one given
    #[arg(long = "kernel", value_name = "NAME")]
    kernels: Vec<String>,
    /// A folder to look for headers in
    #[arg(long = "include-dir", short = 'I', value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// A macro to define
    #[arg(long = "define", short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Whose compiler to use
    #[arg(long, default_value = "cpu", value_parser = one_of(BackendChoice::all()))]
    backend: BackendChoice,
    #[command(flatten)]
    warps: Warps,
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    is_identifier(name).then(|| (name.into(), value.into())).ok_or("write one like TILE=16")
}

pub fn new(arguments: &NewArguments) -> Outcome {
    let NewArguments { source, out, kernels, include_dirs, defines, backend, warps } = arguments;
    let usual = Path::new(source.file_name().unwrap_or_default()).with_extension("toml");
    let file = out.as_ref().filter(|out| out.as_os_str() != "-");
    let (destination, is_printed) = (file.unwrap_or(&usual), out.is_some() && file.is_none());
    let unwritable = |error: io::Error| {
        let message = format!("cannot write {}: {error}", destination.display());
        Diagnostic::error(Code::CommandNew, message).help("name a new file with `--out`")
    };
    if !is_printed && destination.symlink_metadata().is_ok() {
        return Err(unwritable(io::Error::other("it exists already")).into());
    }
    let place = match is_printed {
        true => destination.clone(),
        false => crate::os::atomic_file::create_folder_of(destination).map_err(unwritable)?,
    };

    let backend = backend.with_warp_size(warps.warp_size)?;
    let options =
        Options { case: CaseOptions::of(Task::Signatures), backend, ..Options::default() };
    let interrupt = Interrupt::on_signals().map_err(|error| system_error(&error))?;
    let new_spec = NewSpec { source, destination: &place, kernels, include_dirs, defines };
    let text = generate(&new_spec, &options, &interrupt)?;
    if is_printed {
        print(&text);
        return Ok(Exit::Success);
    }
    let written = crate::os::atomic_file::beside(&place).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        Ok(file.persist_noclobber(&place)?)
    });
    written.map_err(unwritable)?;
    let name = one_line(&destination.to_string_lossy());
    print(&format!("Wrote {name}. Fill in each \"TODO\", and then:\n"));
    print(&format!("  hipscen run {}\n", one_line(&shell::word(destination))));
    if source.extension().is_some_and(|extension| extension == "cu") {
        print("With no GPU, add `--warp-size 32` if the kernels count on NVIDIA's warps.\n");
    }
    Ok(Exit::Success)
}
