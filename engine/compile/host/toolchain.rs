//! Finds the system's C++ compiler, and the files that it is made of.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use crate::module::search_path;
use crate::os::lock;

const VARIABLES: [&str; 2] = ["HIPSCEN_CXX", "CXX"];
const USUAL_NAMES: [&str; 3] = ["c++", "g++", "clang++"];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoToolchain {
    #[error("{variable} is `{value}`, which is not a program that can be run")]
    Misnamed { variable: &'static str, value: String },
    #[error("the CPU device needs a C++ compiler, and none of c++, g++ and clang++ is on PATH")]
    Absent,
}

/// A compiler's command.
#[derive(Debug)]
pub struct Toolchain {
    pub program: PathBuf,
    /// The further words of a command such as `ccache g++`.
    pub arguments: Vec<OsString>,
}

impl Toolchain {
    /// The compiler that the environment names, or else the first usual one on `PATH`.
    pub fn find(environment: impl Fn(&str) -> Option<OsString>) -> Result<Self, NoToolchain> {
        for variable in VARIABLES {
            if let Some(value) = environment(variable).filter(|value| !value.is_empty()) {
                return Self::named(&value).ok_or_else(|| NoToolchain::Misnamed {
                    variable,
                    value: value.to_string_lossy().into_owned(),
                });
            }
        }
        USUAL_NAMES.iter().find_map(|name| Self::named(name.as_ref())).ok_or(NoToolchain::Absent)
    }

    /// Finds `command` as one path, which may hold spaces, or else as a program and its arguments.
    pub fn named(command: &OsStr) -> Option<Self> {
        if let Ok(program) = which::which(command) {
            return Some(Self { program, arguments: Vec::new() });
        }
        let mut words = (command.as_bytes().split(u8::is_ascii_whitespace))
            .filter(|word| !word.is_empty())
            .map(OsStr::from_bytes);
        let program = which::which(words.next()?).ok()?;
        Some(Self { program, arguments: words.map(OsStr::to_owned).collect() })
    }

    /// Whether the compiler is clang, going by the name of its file once links are followed.
    pub fn is_clang(&self) -> bool {
        let wrapped = self.arguments.iter().filter_map(|word| which::which(word).ok());
        wrapped.chain([self.program.clone()]).any(|file| name_starts_with(&resolved(file), "clang"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Messages are parsed, so they must not be translated.
        command.args(&self.arguments).env("LC_ALL", "C").stdin(Stdio::null());
        command
    }

    /// The first line of `--version` with a version number in it. Each process asks only once.
    pub fn version(&self) -> String {
        static ASKED: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());
        let ask = || {
            let output = self.command().arg("--version").output().map(|output| output.stdout);
            let output = String::from_utf8_lossy(&output.unwrap_or_default()).into_owned();
            let is_dotted = |three: &[u8]| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']);
            let line = output.lines().find(|line| line.as_bytes().windows(3).any(is_dotted));
            line.map_or_else(|| self.program.display().to_string(), str::to_owned)
        };
        lock(&ASKED).entry(format!("{self:?}")).or_insert_with(ask).clone()
    }

    /// The folders that the compiler searches for headers, as it lists them under `options`. `None`
    /// if it lists none. Each process asks only once.
    pub fn folders(&self, options: &[&str]) -> Option<Vec<PathBuf>> {
        static ASKED: Mutex<BTreeMap<String, Option<Vec<PathBuf>>>> = Mutex::new(BTreeMap::new());
        let ask = || {
            let mut command = self.command();
            let output = command.args(options).args(["-E", "-x", "c++", "/dev/null"]).output();
            search_path::listed_in(&String::from_utf8_lossy(&output.ok()?.stderr))
        };
        lock(&ASKED).entry(format!("{self:?} {options:?}")).or_insert_with(ask).clone()
    }

    /// Whether the command's own arguments read no file that the cache would not know of.
    pub fn is_traceable(&self) -> bool {
        !self.arguments.iter().any(|word| search_path::is_untraceable(&word.to_string_lossy()))
    }

    /// The compiler, and the programs and libraries that it uses. Changing one causes cache misses.
    pub fn files(&self) -> Vec<PathBuf> {
        let wrapped = self.arguments.iter().filter_map(|word| which::which(word).ok());
        let mut files: Vec<_> = wrapped.chain([self.program.clone()]).map(resolved).collect();
        let is_clang = |file: &&PathBuf| name_starts_with(file, "clang");
        // clang is not asked for its parts: it has no `cc1plus`, and it starts too slowly.
        let parts = match files.iter().find(is_clang) {
            Some(clang) => clang_libraries(clang),
            None => self.compiler_proper(),
        };
        let binutils = ["as", "ld"].into_iter().filter_map(|name| which::which(name).ok());
        files.extend(parts.into_iter().chain(binutils).map(resolved));
        files.sort();
        files.dedup();
        files
    }

    /// The files of gcc's compiler proper, or of the clang behind a script or a link to ccache.
    fn compiler_proper(&self) -> Vec<PathBuf> {
        if let Some(gcc) = self.subprogram("cc1plus", &[]) {
            return vec![gcc];
        }
        let clang = self.subprogram("clang", &[]).map(resolved);
        clang.iter().flat_map(|clang| clang_libraries(clang)).chain(clang.clone()).collect()
    }

    pub fn subprogram(&self, name: &str, options: &[&str]) -> Option<PathBuf> {
        let output =
            self.command().args(options).arg(format!("-print-prog-name={name}")).output().ok()?;
        which::which(OsStr::from_bytes(output.stdout.trim_ascii())).ok()
    }
}

/// The `clang++-NN` with the highest number in `folders`, or else `clang++`.
pub fn newest_clang(folders: &[PathBuf]) -> Option<PathBuf> {
    let runnable = |name: &str| folders.iter().find_map(|at| which::which(at.join(name)).ok());
    let version = |name: OsString| name.to_str()?.strip_prefix("clang++-")?.parse::<u32>().ok();
    let entries = folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten();
    let versions =
        BTreeSet::from_iter(entries.filter_map(|entry| version(entry.ok()?.file_name())));
    (versions.iter().rev().find_map(|version| runnable(&format!("clang++-{version}"))))
        .or_else(|| runnable("clang++"))
}

fn clang_libraries(clang: &Path) -> Vec<PathBuf> {
    let folders = ["lib", "lib64"].map(|name| clang.with_file_name("..").join(name));
    (folders.iter().filter_map(|folder| folder.read_dir().ok()).flatten())
        .filter_map(|entry| Some(entry.ok()?.path()))
        .filter(|file| name_starts_with(file, "libclang-cpp") || name_starts_with(file, "libLLVM"))
        .filter(|file| file.extension() != Some("a".as_ref()) && file.exists())
        .collect()
}

fn name_starts_with(file: &Path, start: &str) -> bool {
    file.file_name().is_some_and(|name| name.as_bytes().starts_with(start.as_bytes()))
}

fn resolved(file: PathBuf) -> PathBuf {
    file.canonicalize().unwrap_or(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(variables: &[(&str, &str)]) -> Result<Toolchain, NoToolchain> {
        Toolchain::find(|name| variables.iter().find(|pair| pair.0 == name).map(|p| p.1.into()))
    }

    #[test]
    fn hipscen_cxx_comes_before_cxx_and_may_hold_arguments() {
        let found = find(&[("CXX", "missing-compiler"), ("HIPSCEN_CXX", "env  c++ -g")]).unwrap();
        assert!(found.program.ends_with("env"));
        assert_eq!(found.arguments, ["c++", "-g"]);
    }

    #[test]
    fn a_misnamed_compiler_is_not_replaced_by_another() {
        assert_eq!(
            find(&[("HIPSCEN_CXX", ""), ("CXX", "missing-compiler")]).unwrap_err(),
            NoToolchain::Misnamed { variable: "CXX", value: "missing-compiler".to_owned() }
        );
    }

    #[test]
    fn a_toolchains_files_exist_and_include_the_driver() {
        let toolchain = Toolchain::find(|name| std::env::var_os(name)).unwrap();
        let files = toolchain.files();
        assert!(files.contains(&toolchain.program.canonicalize().unwrap()));
        assert!(files.len() > 1 && files.iter().all(|file| file.is_file()), "{files:?}");
    }
}
