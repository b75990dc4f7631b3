//! Turns source into a loadable image: the compilers, instrumentation, the cache and built suites.

mod built;
mod cache;
mod host;
mod installation;
mod offline;
mod profile;
mod rtc;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

pub use built::{Built, BuiltKey};
pub use cache::{Cache, headers_of, inputs_of};
#[cfg(test)]
pub use host::Toolchain;
pub use host::{HostCompiler, NoToolchain, VARIABLE_PADDING};
pub use offline::{NoCompiler, Offline};
pub use profile::{Clang, NoClang, Profiler};
pub use rtc::{PRINTF_COUNTER, Rtc};

use crate::include::CompilerKind;
use crate::module::{CompileError, Kernel, Scratch, signature};
use crate::os::lock;

/// A temporary folder that holds `files`, and the headers for this kind of compiler in `include/`.
fn scratch_folder(kind: CompilerKind, files: &[(&str, &str)]) -> Result<Scratch, CompileError> {
    let scratch = Scratch::with(files.iter().copied())?;
    for (name, text) in kind.headers() {
        scratch.write(&format!("include/{name}"), text.as_bytes())?;
    }
    Ok(scratch)
}

/// Describes the kernels called `names`. Each of `probes` is the symbol of an empty template that
/// was added to the source, and whose mangled name spells that kernel's parameter types.
fn kernels(
    names: &[String],
    probes: Vec<String>,
    symbol_of: impl Fn(usize) -> Option<String>,
) -> Result<Vec<Kernel>, CompileError> {
    let kernels = names.iter().zip(probes).enumerate().map(|(index, (name, probe))| {
        let why = || format!("the compiler's output lacks the kernel {name}");
        let symbol = symbol_of(index).ok_or_else(|| CompileError::Broken(why()))?;
        Ok(Kernel::new(name.clone(), symbol, signature::parameters(&probe)?))
    });
    kernels.collect()
}

/// For a cache key: a compiler's headers and prelude, and the environment variables whose names
/// start with one of `prefixes`.
fn headers_and_environment(kind: CompilerKind, prefixes: &[&str]) -> Vec<String> {
    let all = std::env::vars_os().map(|(name, it)| format!("{}={}", name.display(), it.display()));
    let mut settings = Vec::from_iter(all.filter(|it| prefixes.iter().any(|&p| it.starts_with(p))));
    settings.sort();
    settings.push(headers_hash(kind));
    settings
}

/// A hash of a compiler's headers and prelude. It is kept, since every case's cache key needs it.
fn headers_hash(kind: CompilerKind) -> String {
    static HASHES: LazyLock<Mutex<HashMap<CompilerKind, blake3::Hash>>> =
        LazyLock::new(Mutex::default);
    let hash = || {
        let headers = kind.headers().into_iter().map(|(name, text)| format!("{name}\0{text}\0"));
        blake3::hash((String::from_iter(headers) + &kind.prelude()).as_bytes())
    };
    lock(&HASHES).entry(kind).or_insert_with(hash).to_string()
}
