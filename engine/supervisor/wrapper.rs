//! Parses the command of `--wrapper`, and adds the options that well-known tools need.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::str::FromStr;

/// Tools whose defaults would hide an error, or report a false one. Each row has their names, and
/// the options that they get unless the user has given them.
const DEFAULTS: &[(&[&str], &[&[&str]])] = &[
    (&["valgrind"], &[&["--error-exitcode=99"]]),
    (
        &["compute-sanitizer"],
        &[
            &["--error-exitcode", "99"],
            // A worker judges each call's status itself, and makes some calls that may fail.
            &["--report-api-errors", "no"],
            &["--target-processes", "application-only"],
            // The host's stack frames are all hipscen's, and would fill the end of the log.
            &["--show-backtrace", "device"],
        ],
    ),
    (&["ncu"], &[&["--target-processes", "application-only"]]),
    (&["gdb", "cuda-gdb", "rocgdb"], &[&["-return-child-result"]]),
];

#[derive(Debug, thiserror::Error)]
pub enum WrapperError {
    #[error("a quote is not closed")]
    Quote,
    #[error("it names no program")]
    Empty,
    #[error("`{0}` is not a program that can be run")]
    Missing(String),
    #[error("cannot tell where hipscen or the working directory is: {0}")]
    Lost(#[from] io::Error),
}

#[derive(Clone, Debug)]
pub struct Wrapper {
    /// The program, as it was written.
    pub name: String,
    /// The whole command, as it was written.
    pub text: String,
    /// The program's absolute path, since it runs in another folder.
    program: PathBuf,
    arguments: Vec<String>,
    /// Whether the user gave `--error-exitcode`, which sets a sanitizer's exit code on errors.
    pub has_exit_policy: bool,
    /// The real path of this executable. In the wrapper, `/proc/self/exe` would name the wrapper.
    hipscen: PathBuf,
}

impl FromStr for Wrapper {
    type Err = WrapperError;

    fn from_str(text: &str) -> Result<Self, WrapperError> {
        let words = shlex::split(text).ok_or(WrapperError::Quote)?;
        let name = words.first().ok_or(WrapperError::Empty)?.clone();
        let program = which::which(&name).map_err(|_| WrapperError::Missing(name.clone()))?;
        Ok(Self {
            name,
            text: text.to_owned(),
            program: std::path::absolute(program)?,
            has_exit_policy: has_option(&words, "--error-exitcode"),
            arguments: with_defaults(words).split_off(1),
            hipscen: std::env::current_exe()?,
        })
    }
}

impl Wrapper {
    /// The wrapper's command followed by this executable. The caller adds the worker's arguments.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).arg(&self.hipscen);
        command
    }
}

fn has_option(words: &[String], option: &str) -> bool {
    let name = |word: &str| word.split('=').next().map(|it| it.trim_start_matches('-').to_owned());
    words.iter().any(|word| word.starts_with('-') && name(word) == name(option))
}

/// Adds a known tool's options. The tool need not be the first word, as in `timeout 60 valgrind`.
fn with_defaults(mut words: Vec<String>) -> Vec<String> {
    let is_one_of = |word: &str, names: &[&str]| {
        let is_so = |name: &&str| Path::new(word).file_name().is_some_and(|file| file == *name);
        !word.starts_with('-') && names.iter().any(is_so)
    };
    for (at, word) in words.iter().enumerate() {
        if is_one_of(word, &["rocprofv3", "nsys"]) {
            let lacks_separator =
                is_one_of(word, &["rocprofv3"]) && !has_option(&words[at..], "--");
            words.extend(lacks_separator.then(|| "--".to_owned()));
            break;
        }
        if let Some((_, options)) = DEFAULTS.iter().find(|(names, _)| is_one_of(word, names)) {
            let lacking = options.iter().filter(|option| !has_option(&words[at..], option[0]));
            let added = Vec::from_iter(lacking.flat_map(|it| it.iter().map(ToString::to_string)));
            words.splice(at + 1..at + 1, added);
            break;
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_tool_gets_the_options_that_it_was_not_given() {
        for (given, run) in [
            ("valgrind -q", "valgrind --error-exitcode=99 -q"),
            ("timeout 9 /bin/valgrind", "timeout 9 /bin/valgrind --error-exitcode=99"),
            ("valgrind --error-exitcode=0", "valgrind --error-exitcode=0"),
            (
                "compute-sanitizer --report-api-errors=all --target-processes all",
                "compute-sanitizer --error-exitcode 99 --show-backtrace device \
                 --report-api-errors=all --target-processes all",
            ),
            ("gdb -batch --args", "gdb -return-child-result -batch --args"),
            ("rocprofv3 --sys-trace", "rocprofv3 --sys-trace --"),
            ("rocprofv3 --sys-trace --", "rocprofv3 --sys-trace --"),
            ("nsys profile -o ncu", "nsys profile -o ncu"),
            ("strace --output=logs/gdb", "strace --output=logs/gdb"),
        ] {
            assert_eq!(with_defaults(shlex::split(given).unwrap()).join(" "), run);
        }
    }
}
