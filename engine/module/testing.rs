//! Test helpers: a sample request, checks that every compiler must pass, and a host C++ compile.

use std::path::Path;
use std::process::Command;

use super::{CompileError, Compiler, Request, Source};
use crate::target::Target;

/// A request for `text` as the file at `path`.
pub fn request(path: impl AsRef<Path>, text: &str, kernels: &[&str]) -> Request {
    Request {
        source: Source { text: text.to_owned(), path: path.as_ref().to_owned(), first_line: 1 },
        kernels: kernels.iter().map(|&name| name.to_owned()).collect(),
        target: Target::cpu(64),
        ..Request::default()
    }
}

/// Checks that a request may name no kernel, and that only an error in the source is `Rejected`.
pub fn rejects_only_the_source(compiler: &dyn Compiler, target: &str) {
    let compile = |text: &str, options: &[&str]| {
        let options = options.iter().map(|&option| option.to_owned()).collect();
        let target = target.into();
        compiler.compile(&Request { options, target, ..request("/k.hip", text, &[]) }).map(drop)
    };
    assert_eq!(compile("__global__ void k() {}", &[]), Ok(()));
    let wrong = "__global__ void k() { static_assert(sizeof(int) == 3, \"three bytes\"); }";
    match compile(wrong, &[]) {
        Err(CompileError::Rejected { messages }) => assert!(messages.contains("three bytes")),
        other => panic!("{other:?}"),
    }
    for (text, options, cause) in [
        ("#include \"gone.h\"", &[][..], "gone.h"),
        (wrong, &["--no-such-option"], "no-such-option"),
    ] {
        match compile(text, options) {
            Err(CompileError::Misconfigured { messages }) => {
                assert!(messages.contains(cause), "{messages}")
            }
            other => panic!("{cause}: {other:?}"),
        }
    }
}

/// Checks that assembly comes only on request, and has `expected` for a kernel that calls `sqrtf`.
pub fn gives_assembly(compiler: &dyn Compiler, target: &str, expected: &str) {
    let text = "__global__ void root(float *p) { *p = sqrtf(*p); }\n\
                static __global__ void never_launched(int *p) { *p = 1; }";
    let plain = Request { target: target.into(), ..request("/k.hip", text, &["root"]) };
    let (image, _) = compiler.compile(&Request { assembly: true, ..plain.clone() }).unwrap();
    let assembly = image.assembly.unwrap();
    for part in [expected, &image.kernels[0].symbol, "never_launched"] {
        assert!(assembly.contains(part), "{part} is not in {assembly}");
    }
    assert_eq!(compiler.compile(&plain).unwrap().0.assembly, None);
}

/// Compiles `text` to a shared library with the system's `c++`. The error is its messages.
pub fn shared_library(text: &str, options: &[&str]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("unit.cpp"), text).unwrap();
    let output = Command::new("c++")
        .args(["-std=c++17", "-O2", "-shared", "-fPIC", "-D__global__=", "unit.cpp", "-ounit.so"])
        .args(options)
        .env("LC_ALL", "C")
        .current_dir(&folder)
        .output()
        .unwrap();
    std::fs::read(folder.path().join("unit.so"))
        .map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned())
}
