//! Builds the stand-in for HIP in `tests/hip_stand_in`, and reads its log of calls.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use super::{Project, repository};

/// The library is named after a hash of its sources, so it is built again only when they change.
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
        let unfinished = library.with_extension(std::process::id().to_string());
        let mut compiler = Command::new("c++");
        compiler.args(["-std=c++17", "-shared", "-fPIC", "-pthread"]);
        compiler.arg(format!("-DSTAND_IN_DIR=\"{}\"", folder.display()));
        compiler.args(files.iter().filter(|file| file.extension().unwrap() == "cpp"));
        assert!(compiler.args(["-ldl", "-o"]).arg(&unfinished).status().unwrap().success());
        fs::rename(unfinished, &library).unwrap();
    }
    library
});

/// A project whose HIP is the stand-in, with two GPUs.
pub fn on_stand_in() -> Project {
    on_stand_in_with(2)
}

/// A project whose HIP is the stand-in, with this many GPUs, all visible.
pub fn on_stand_in_with(gpus: usize) -> Project {
    let all = Vec::from_iter((0..gpus).map(|gpu| gpu.to_string())).join(",");
    Project::new()
        .env("HIPSCEN_HIP_LIBRARY", STAND_IN.display())
        .env("HIPSCEN_HIPRTC_LIBRARY", STAND_IN.display())
        .env_path("STAND_IN_LOG", "calls.log")
        .env("STAND_IN_DEVICES", gpus)
        .env("ROCR_VISIBLE_DEVICES", &all)
        .env("HIP_VISIBLE_DEVICES", all)
}

/// The log's entry for each call of `function` so far, such as `device=1 status=0`.
pub fn logged_calls(project: &Project, function: &str) -> Vec<String> {
    let log = project.read("calls.log");
    let entries = log.lines().filter_map(|line| line.split_once(' '));
    entries.filter(|(name, _)| *name == function).map(|(_, rest)| rest.to_owned()).collect()
}
