//! Which symbol is each kernel's, and which is its probe's.

use regex::Regex;

use crate::module::{CompileError, Kernel, signature};

pub fn in_code_object(code: &[u8], names: &[String]) -> Result<Vec<Kernel>, CompileError> {
    let probes = signature::find(code, names.len())?;
    kernels(names, probes, |variable| signature::function_pointed_to(code, variable))
}

pub fn in_ptx(ptx: &str, names: &[String]) -> Result<Vec<Kernel>, CompileError> {
    let probes = signature::among_ptx(ptx, names.len())?;
    kernels(names, probes, |variable| {
        let definition = Regex::new(&format!(r"\.u64 {variable} = ([\w$]+);")).ok()?;
        Some(definition.captures(ptx)?[1].to_owned())
    })
}

fn kernels(
    names: &[String],
    probes: Vec<String>,
    pointed_to: impl Fn(&str) -> Option<String>,
) -> Result<Vec<Kernel>, CompileError> {
    let kernels = names.iter().zip(probes).enumerate().map(|(index, (name, probe))| {
        let symbol = pointed_to(&signature::pointer(index)).ok_or_else(|| {
            CompileError::Broken(format!("the compiler's output lacks the kernel {name}"))
        })?;
        Ok(Kernel::new(name.clone(), symbol, signature::parameters(&probe)?))
    });
    kernels.collect()
}
