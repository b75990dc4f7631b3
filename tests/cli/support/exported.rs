//! Builds and runs the programs that `hipscen export` writes.

use std::path::Path;
use std::process::Command;

use super::{Outcome, Project, repository};

/// The flags in the build command that an exported program has in its opening comment.
pub fn build_flags(source: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(source).unwrap();
    let command = text.lines().find_map(|line| line.strip_prefix("// Build: ")).unwrap();
    let words = shlex::split(command).unwrap();
    words[1..words.len() - 3].to_vec()
}

/// Exports the spec, builds the program against `commands/export/hip`, which needs no GPU, and
/// runs it.
pub fn run_exported(project: &Project, spec: &str) -> Outcome {
    project.hipscen(&["export", spec, "-o", "case.hip"]).exits(0);
    let (source, program) = (project.path("case.hip"), project.path("case"));
    let mut compile = Command::new("c++");
    compile.args(build_flags(&source).iter().filter(|flag| *flag != "-Xarch_host"));
    compile.arg("-I").arg(repository().join("tests/cli/commands/export")).args(["-x", "c++"]);
    Outcome::of(compile.arg(source).arg("-o").arg(&program)).exits(0);
    Outcome::of(&mut Command::new(program))
}
