//! Finds each module variable's type from its probe (an empty kernel whose mangled name spells the
//! type), and its address through a generated pointer.

use regex::Regex;

use super::parameters::{numbers, pointee, spellings};
use super::{among_ptx, find};
use crate::module::{CompileError, Request, Variable};

/// `probe.h` splits a size into this many low bits and the rest, since it may not fit an `int`.
const LOW_BITS: usize = 20;

fn pointer(index: usize) -> String {
    format!("hipscen_variable_{index}")
}

/// Declares the probe type and the pointer for the request's variable at `index`.
pub(super) fn declarations(index: usize, probe: usize, name: &str) -> String {
    format!(
        "using hipscen_probe_{probe} = \
         hipscen_describe_variable<{probe}, decltype(&{name})>::hipscen_type;\n\
         extern \"C\" {{ HIPSCEN_KEPT __device__ const volatile void *{} = &{name}; }}\n",
        pointer(index)
    )
}

/// Reads the variables of a host library or AMD code object, whose loader fills in each pointer.
pub fn variables_in_elf(request: &Request, elf: &[u8]) -> Result<Vec<Variable>, CompileError> {
    if request.variables.is_empty() {
        return Ok(Vec::new());
    }
    let probes = find(elf, request.probe_count())?;
    read(request, &probes, |index| Some((pointer(index), true)))
}

/// Reads the variables of PTX. The host cannot use a kernel's pointer to constant memory, so this
/// takes each variable's own symbol from the pointer's initialiser.
pub fn variables_in_ptx(request: &Request, ptx: &str) -> Result<Vec<Variable>, CompileError> {
    if request.variables.is_empty() {
        return Ok(Vec::new());
    }
    read(request, &among_ptx(ptx, request.probe_count())?, |index| {
        let definition = format!(r"{}(?:\[1\])? = \{{?(?:generic\()?([\w$]+)", pointer(index));
        Some((Regex::new(&definition).ok()?.captures(ptx)?[1].to_owned(), false))
    })
}

fn read(
    request: &Request,
    probes: &[String],
    locate: impl Fn(usize) -> Option<(String, bool)>,
) -> Result<Vec<Variable>, CompileError> {
    let probes = request.variables.iter().zip(&probes[request.kernels.len()..]).enumerate();
    let variables = probes.map(|(index, (name, probe))| {
        let described = || {
            let [code, low, high] = numbers(probe)?.1[..] else { return None };
            let spelling = spellings(probe).and_then(|mut all| all.pop()).unwrap_or_default();
            let (element, read_only) = pointee(code, &spelling);
            let (symbol, is_indirect) = locate(index)?;
            let bytes = Some(high << LOW_BITS | low);
            Some(Variable { name: name.clone(), symbol, is_indirect, bytes, element, read_only })
        };
        described().ok_or_else(|| {
            CompileError::Broken(format!("the compiler's output lacks the variable {name}"))
        })
    });
    variables.collect()
}

/// A prebuilt binary's variable. Only its symbol is known: `name`, mangled if it has a namespace.
pub fn variable_of_binary(name: &str) -> Variable {
    let parts: Vec<&str> = name.trim_start_matches("::").split("::").map(str::trim).collect();
    let symbol = match parts[..] {
        [global] => global.to_owned(),
        _ => format!("_ZN{}E", String::from_iter(parts.iter().map(|p| format!("{}{p}", p.len())))),
    };
    let name = name.to_owned();
    Variable { name, symbol, is_indirect: false, bytes: None, element: None, read_only: false }
}
