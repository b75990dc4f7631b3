//! `hipscen inspect`.

use serde_json::Value;

use crate::support::{Outcome, PTX, Project};

/// The first module in a file, as `--json` describes it for `gpu`.
fn module(project: &Project, file: &str, gpu: &str) -> Value {
    let outcome = project.hipscen(&["inspect", file, "--target", gpu, "--json"]);
    serde_json::from_str::<Value>(&outcome.exits(0).stdout).unwrap()["modules"][0].take()
}

#[track_caller]
fn refuses(outcome: &Outcome, reason: &str) {
    let text = outcome.exits(2).unwrapped_stderr();
    assert!(text.contains(reason) && outcome.stdout.is_empty(), "{text}");
}

#[test]
fn ptx_is_loaded_by_its_own_gpu_and_later_ones() {
    let project = Project::new();
    project.write("k.ptx", PTX);
    assert_eq!(module(&project, "k.ptx", "sm_90")["loaded_entry"], 0);
    assert_eq!(module(&project, "k.ptx", "sm_70").get("loaded_entry"), Some(&Value::Null));
    refuses(&project.hipscen(&["inspect", "k.ptx", "--target", "h100"]), "like gfx942 or sm_90");
}

#[test]
fn a_file_that_is_no_gpu_binary_is_refused_with_the_reason() {
    let project = Project::new();
    project.write("empty", "").write("cut", "__CLANG_OFFLOAD_BUNDLE__\x01");
    project.write_sparse("huge", 3 << 30);
    for (file, reason) in [
        ("empty", "it is empty"),
        ("cut", "it is truncated"),
        ("huge", "it is over 2048 MiB"),
        ("gone", "No such file"),
        (".", "Is a directory"),
        ("/bin/sh", "a host file with no GPU code"),
    ] {
        refuses(&project.hipscen(&["inspect", file]), reason);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_gpu_takes_its_own_code_before_generic_code() {
    let project = Project::new();
    project.write("k.hip", "__attribute__((global)) void k(int *out) { *out = 1; }");
    let flags = "-xhip -nogpuinc -nogpulib --cuda-device-only --offload-compress -O1 \
                 --offload-arch=gfx9-4-generic,gfx942 k.hip -o k.bundle";
    project.tool("clang++-22", &Vec::from_iter(flags.split(' '))).exits(0);
    for (gpu, target) in
        [("gfx942:xnack-", Some("gfx942")), ("gfx950", Some("gfx9-4-generic")), ("gfx90a", None)]
    {
        let module = module(&project, "k.bundle", gpu);
        let entry = module["loaded_entry"].as_u64().map(|index| &module["entries"][index as usize]);
        assert_eq!(entry.and_then(|entry| entry["target"].as_str()), target, "{gpu}");
    }
}
