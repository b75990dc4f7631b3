//! Version 1 of the JSON that `hipscen build` writes. Every later release must read it, so no field
//! may change its name or meaning. Each is therefore listed here, apart from `module`'s own types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::element::ElementType;
use crate::module;
use crate::module::ParameterKind::{Aggregate, Pointer, Scalar, Untyped};
use crate::target::Target;

pub const VERSION: u64 = 1;
pub const SUITE: &str = "hipscen-built-suite";
pub const MODULE: &str = "hipscen-built-module";

/// One module, for one target.
#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The version of hipscen that built it.
    pub hipscen: String,
    /// The [`interface`] that the code was compiled against.
    pub interface: String,
    pub target: Target,
    pub inputs: Inputs,
    /// Users' files that the compiler read, and that no literal `#include` in the source leads to.
    pub also_read: Files,
    /// The source's absolute path at the build, which the stored messages mention.
    pub built_from: String,
    pub outcome: Outcome,
}

/// BLAKE3 hashes in hexadecimal, by path relative to the spec's folder.
pub type Files = BTreeMap<String, String>;

/// The user's inputs to a compile, except the target and the kernels. Paths are relative.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// `runtime` or `offline`.
    pub compiler: String,
    pub source: String,
    pub first_line: usize,
    /// The hash of the source.
    pub text: String,
    pub headers: Files,
    pub include_dirs: Vec<String>,
    pub defines: Vec<(String, String)>,
    pub options: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip_includes: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub coverage: bool,
    /// The hash of the profile that guided optimisation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Outcome {
    Compiled(Compiled),
    Rejected {
        kernels: Vec<String>,
        messages: String,
    },
    /// The CPU device cannot run `what`. `file` is an absolute path on the machine that built it.
    Unsupported {
        kernels: Vec<String>,
        what: String,
        file: std::path::PathBuf,
        line: usize,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// The name of the blob (a file named by its hash) with the code. `assembly` names a blob too.
    pub code: String,
    pub assembly: Option<String>,
    pub kernels: Vec<Kernel>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variables: Vec<Variable>,
    pub has_writable_variables: bool,
    pub prints: bool,
    pub messages: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counters: Option<Box<Counters>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Counters {
    pub reader: Kernel,
    pub functions: Vec<CountedFunction>,
    pub len: usize,
    /// The name of the blob that holds the coverage mapping.
    pub object: String,
    /// The spec's folder at the build. Loading moves the mapping's paths to the current one.
    pub spec_folder: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CountedFunction {
    name: String,
    /// In hexadecimal, since not every reader of JSON keeps 64 bits.
    hash: String,
    start: usize,
    end: usize,
}

impl From<&module::CountedFunction> for CountedFunction {
    fn from(module::CountedFunction { name, hash, counters }: &module::CountedFunction) -> Self {
        let (start, end) = (counters.start, counters.end);
        Self { name: name.clone(), hash: format!("{hash:016x}"), start, end }
    }
}

impl CountedFunction {
    /// `None` if the hash is malformed, or the range is not within the image's `len` counters.
    pub fn restore(&self, len: usize) -> Option<module::CountedFunction> {
        let (hash, counters) = (u64::from_str_radix(&self.hash, 16).ok()?, self.start..self.end);
        let fits = !counters.is_empty() && counters.end <= len;
        fits.then(|| module::CountedFunction { name: self.name.clone(), hash, counters })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub symbol: String,
    parameters: Vec<Parameter>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    only_stored: Vec<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    elementwise: Option<Vec<(usize, usize)>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Parameter {
    spelling: String,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Kind {
    Scalar { element: ElementType },
    Pointer { element: Option<ElementType>, read_only: bool },
    Aggregate { size: usize, align: usize },
    Untyped { size: usize, pointer: Option<bool> },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Variable(#[serde(with = "VariableFields")] pub module::Variable);

#[derive(Serialize, Deserialize)]
#[serde(remote = "module::Variable")]
struct VariableFields {
    name: String,
    symbol: String,
    is_indirect: bool,
    bytes: Option<usize>,
    element: Option<ElementType>,
    read_only: bool,
}

impl From<&module::Kernel> for Kernel {
    fn from(kernel: &module::Kernel) -> Self {
        let parameters = kernel.parameters.iter().map(|parameter| Parameter {
            spelling: parameter.spelling.clone(),
            kind: match parameter.kind {
                Scalar(element) => Kind::Scalar { element },
                Pointer { element, read_only } => Kind::Pointer { element, read_only },
                Aggregate { size, align } => Kind::Aggregate { size, align },
                Untyped { size, pointer } => Kind::Untyped { size, pointer },
            },
        });
        let (name, symbol) = (kernel.name.clone(), kernel.symbol.clone());
        let module::Accesses { only_stored, elementwise } = kernel.accesses.clone();
        Self { name, symbol, parameters: parameters.collect(), only_stored, elementwise }
    }
}

impl From<&Kernel> for module::Kernel {
    fn from(kernel: &Kernel) -> Self {
        let parameters = kernel.parameters.iter().map(|parameter| module::Parameter {
            spelling: parameter.spelling.clone(),
            kind: match parameter.kind {
                Kind::Scalar { element } => Scalar(element),
                Kind::Pointer { element, read_only } => Pointer { element, read_only },
                Kind::Aggregate { size, align } => Aggregate { size, align: align.max(1) },
                Kind::Untyped { size, pointer } => Untyped { size, pointer },
            },
        });
        let (name, symbol) = (kernel.name.clone(), kernel.symbol.clone());
        let (only_stored, elementwise) = (kernel.only_stored.clone(), kernel.elementwise.clone());
        let accesses = module::Accesses { only_stored, elementwise };
        Self { name, symbol, parameters: parameters.collect(), accesses }
    }
}

/// The version of `abi.h`, which a CPU module shares with the engine. The value is arbitrary, and
/// only compared: a module that was built with another value is refused.
const CPU_INTERFACE_VERSION: &str =
    "a79f858fc63618207aada833b33da4553587bc5cf7e24b8f3edc6d35692d0c1e";

/// The version of what compiled code and the engine expect of each other. For GPU code that is only
/// the variable that counts `printf` calls, and for CPU code it is all of `abi.h`.
pub fn interface(target: &Target) -> String {
    match target.is_cpu() {
        true => format!("cpu-{}-{CPU_INTERFACE_VERSION}", std::env::consts::ARCH),
        false => "gpu-1".to_owned(),
    }
}

pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn abi_h_has_the_tokens_of_the_cpu_interface_version() {
        let engine = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/engine"));
        let found = engine.into_iter().flatten().filter(|file| file.file_name() == "abi.h");
        let [file] = &Vec::from_iter(found)[..] else { panic!("there is not exactly one abi.h") };
        let text = std::fs::read_to_string(file.path()).unwrap();
        let tokens = Vec::from_iter(module::scan::tokens(&text)).join(" ");
        assert_eq!(
            [CPU_INTERFACE_VERSION, &hash(tokens.as_bytes())],
            [
                "a79f858fc63618207aada833b33da4553587bc5cf7e24b8f3edc6d35692d0c1e",
                "bd2d2558a5ad09551f3bb21470218d1282d1a3691781faf39076f6a707d3fe18",
            ],
            "abi.h has changed. Give it a new version, unless every layout, value and exported \
             name is as it was. Then record the version and the tokens' hash here."
        );
    }
}
