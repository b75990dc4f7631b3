//! Builds the stand-in for HIP in `tests/hip_stand_in`, and reads its log of calls.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Project, repository};

/// The library is named after its sources, so it is built again only when they change.
static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = repository().join("tests/hip_stand_in");
    let entries = [&folder, &folder.join("device")].map(|folder| folder.read_dir().unwrap());
    let mut files: Vec<_> = entries.into_iter().flatten().map(|e| e.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "cpp" || ending == "h"));
    files.sort();
    let mut hasher = DefaultHasher::new();
    files.iter().for_each(|file| (file, fs::read(file).unwrap()).hash(&mut hasher));

    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let library = scratch.join(format!("hip_stand_in-{:016x}.so", hasher.finish()));
    if !library.exists() {
        let draft = library.with_extension(std::process::id().to_string());
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-shared", "-fPIC", "-pthread"]);
        compiler.arg(format!("-DSTAND_IN_DIR=\"{}\"", folder.display()));
        compiler.args(files.iter().filter(|file| file.extension().unwrap() == "cpp"));
        assert!(compiler.args(["-ldl", "-o"]).arg(&draft).status().unwrap().success());
        fs::rename(draft, &library).unwrap();
    }
    library
});

/// A project whose HIP is the stand-in, with both of its devices visible.
pub fn on_stand_in() -> Project {
    let project = Project::new();
    let log = project.path("calls.log");
    project
        .env("HIPSCEN_HIP_LIBRARY", STAND_IN.display())
        .env("HIPSCEN_HIPRTC_LIBRARY", STAND_IN.display())
        .env("STAND_IN_LOG", log.display())
        .env("ROCR_VISIBLE_DEVICES", "0,1")
        .env("HIP_VISIBLE_DEVICES", "0,1")
}

/// What the log says of each call of `function` so far, such as `device=1 status=0`.
pub fn calls(project: &Project, function: &str) -> Vec<String> {
    let log = fs::read_to_string(project.path("calls.log")).unwrap();
    let entries = log.lines().filter_map(|line| line.split_once(' '));
    entries.filter(|(name, _)| *name == function).map(|(_, rest)| rest.to_owned()).collect()
}
