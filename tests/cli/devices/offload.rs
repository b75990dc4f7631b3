//! The backends over LLVM's liboffload.

use crate::support::{Outcome, Project, in_repository};

fn run_shipped(backend: &str, path: &str) -> Outcome {
    Project::new().run_on(backend, &[&in_repository(path), "--devices", "2"])
}

#[test]
#[ignore = "needs liboffload"]
fn the_plugin_specs_pass_on_the_host_device() {
    run_shipped("offload-host", "specs/offload").is("pass");
}

#[test]
#[ignore = "needs liboffload and a GPU"]
fn the_plugin_specs_and_kernels_pass_needs_gpu() {
    for path in [
        "specs/offload",
        "specs/language",
        "specs/streams/fork_join.toml",
        "specs/errors/memory_fault.toml",
        "specs/errors/invalid_launch.toml",
    ] {
        run_shipped("offload", path).is("pass");
    }
}

#[test]
#[ignore = "needs liboffload"]
fn the_host_device_fills_and_copies() {
    run_shipped("offload-host", "specs/memory/fill.toml").is("pass");
    run_shipped("offload-host", "specs/memory/copy.toml").is("pass");
}

#[test]
#[ignore = "needs liboffload"]
fn the_host_device_runs_out_of_memory() {
    run_shipped("offload-host", "specs/errors/out_of_memory.toml").is("pass");
}

#[test]
#[ignore = "needs liboffload"]
fn a_value_that_was_never_sent_is_not_received() {
    let read =
        |name| std::fs::read_to_string(in_repository(&format!("specs/offload/{name}"))).unwrap();
    let upload = "[[steps]]\ncopy = \"sent\"\nto = \"cell\"\nblocking = true\n";
    let spec = read("allocate.toml");
    assert!(spec.contains(upload));
    let spec = spec.replace(upload, "").replace("len = 1 }", "init = [7] }");
    let project = Project::with_spec(&spec);
    project.write("_value.toml", read("_value.toml")).run_on("offload-host", &[]).is("fail");
}

#[test]
#[ignore = "needs liboffload"]
fn a_launch_on_the_host_device_is_skipped() {
    for path in ["specs/streams/fork_join.toml", "specs/square.toml"] {
        assert!(
            run_shipped("offload-host", path).is("skip").report.to_string().contains("kernels")
        );
    }
}

#[test]
fn a_library_of_another_release_is_refused_before_it_is_called() {
    for (name, finding) in
        [("libLLVMOffload.so.23.1", "is from LLVM 23.1"), ("renamed.so", "its version is unknown")]
    {
        let project = Project::new();
        project.write("library.cpp", "extern \"C\" void olInit() { __builtin_trap(); }");
        project.tool("c++", &["-shared", "-fPIC", "library.cpp", "-o", name]).exits(0);
        let project = project.env_path("HIPSCEN_OFFLOAD_LIBRARY", name);
        let outcome = project.run_on("offload-host", &[&in_repository("specs/offload")]);
        let text = outcome.exits(3).unwrapped_stderr();
        assert!(text.contains(finding), "{text}");
    }
}
