//! The engine's rules of imports, which `docs/internals/architecture.md` explains.

#![allow(clippy::unwrap_used, reason = "a test's helpers may panic as its body does")]

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// Outside its tests, a folder uses only the folders before it.
const LAYERS: &str = "os output diagnostic target element expr spec module binary llvm_profile \
    include source compile device device/cpu device/gpu device/offload scenario plan check export \
    protocol execute worker suite supervisor report fleet scaffold cli";

/// The folders that load a runtime or a compiler, or that use a folder which does.
const WORKER_ONLY: [&str; 6] =
    ["compile", "device/cpu", "device/gpu", "device/offload", "execute", "worker"];

/// The one file outside those that may use them: it starts the worker's half of the program.
const WORKER_ENTRY: &str = "cli/worker.rs";

/// Folders that are no part of the product.
const TOOLS: [&str; 2] = ["bindings", "fuzz"];

fn rank(layer: &str) -> Option<usize> {
    LAYERS.split_whitespace().position(|known| known == layer)
}

fn layer_of(module: &[&str]) -> String {
    let nested = module[..module.len().min(2)].join("/");
    if rank(&nested).is_some() { nested } else { module[0].to_owned() }
}

/// The layers that `code` names, where `module` is the path of the module that it is in.
fn layers_named(module: &[&str], code: &str) -> BTreeSet<String> {
    let path = r"(?:\b(?<start>crate::|self::|(?:super::)+)|(?m:^)pub use )(?<stem>(?:\w+::)*)";
    let path = Regex::new(&format!(r"{path}(?<ends>\w+|\{{[^;]*\}})")).unwrap();
    let mut layers = BTreeSet::new();
    for found in path.captures_iter(code) {
        let depth = match found.name("start").map_or("self::", |start| start.as_str()) {
            "crate::" => 0,
            start => module.len() - start.matches("super").count(),
        };
        for end in found["ends"].trim_matches(['{', '}']).split(',') {
            let rest = found["stem"].split("::").chain(end.trim().split("::"));
            let whole = module[..depth].iter().copied().chain(rest).filter(|it| !it.is_empty());
            layers.insert(layer_of(&Vec::from_iter(whole)));
        }
    }
    layers
}

/// Each file of the product, with its layer and the other layers that it uses.
fn imports() -> Vec<(String, String, BTreeSet<String>)> {
    let engine = Path::new(env!("CARGO_MANIFEST_DIR")).join("engine");
    let comments_and_tests =
        Regex::new(r"(?m)^\s*//.*|^#\[cfg\(test\)\]\n(.*;$|mod tests \{(?s:.*))").unwrap();
    let mut files = Vec::new();
    for entry in WalkDir::new(&engine).min_depth(2).into_iter().map(Result::unwrap) {
        let file = entry.path().strip_prefix(&engine).unwrap().to_str().unwrap();
        let Some(stem) = file.strip_suffix(".rs") else { continue };
        let module = Vec::from_iter(stem.trim_end_matches("/mod").split('/'));
        let is_test = module.iter().any(|it| it.ends_with("tests") || *it == "testing");
        if is_test || TOOLS.contains(&module[0]) {
            continue;
        }
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let code = comments_and_tests.replace_all(&text, "");
        let (own, mut used) = (layer_of(&module), layers_named(&module, &code));
        used.remove(&own);
        used.extend(code.contains("libloading").then(|| "libloading".to_owned()));
        files.push((file.to_owned(), own, used));
    }
    assert!(files.len() > 100, "the engine's files were not found");
    files
}

#[test]
fn a_folder_uses_only_the_layers_before_it() {
    let mut faults = Vec::new();
    for (file, own, used) in imports() {
        assert!(rank(&own).is_some(), "add `{own}` to LAYERS");
        let later = used.iter().filter(|layer| rank(layer) > rank(&own));
        faults.extend(later.map(|layer| format!("{file} uses {layer}")));
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn only_the_worker_uses_code_that_loads_a_runtime_or_a_compiler() {
    let loads = |layer: &&String| WORKER_ONLY.contains(&layer.as_str()) || *layer == "libloading";
    let mut faults = Vec::new();
    for (file, own, used) in imports() {
        if !WORKER_ONLY.contains(&own.as_str()) && file != WORKER_ENTRY {
            faults.extend(used.iter().filter(loads).map(|layer| format!("{file} uses {layer}")));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn an_import_is_found_however_it_is_written() {
    for (code, layer) in [
        ("use crate::{os, worker};", "worker"),
        ("let it = crate::compile::Cache::new();", "compile"),
        ("use super::super::execute::run;", "execute"),
        ("use super::{Error, gpu};", "device/gpu"),
        ("use crate::device::{\n    cpu::Cpu,\n};", "device/cpu"),
    ] {
        assert!(layers_named(&["device", "facts"], code).contains(layer), "{code}");
    }
    assert!(layers_named(&["device"], "pub use cpu::Cpu;").contains("device/cpu"));
}
