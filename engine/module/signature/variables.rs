//! Module variables: their types, by a probe, and their places, by a pointer to each.

use regex::Regex;

use super::parameters::{numbers, pointee, spellings};
use super::{among_ptx, find};
use crate::module::{CompileError, Request, Variable};

/// A size is spelt in two numbers, since it may not fit an `int`.
const LOW_BITS: usize = 20;

fn pointer(index: usize) -> String {
    format!("hipscen_variable_{index}")
}

/// The C++ for the request's variable at `index`. Its probe comes after those of the kernels.
pub(super) fn declarations(index: usize, probe: usize, name: &str) -> String {
    format!(
        "using hipscen_probe_{probe} = \
         hipscen_describe_variable<{probe}, decltype(&{name})>::hipscen_type;\n\
         extern \"C\" {{ HIPSCEN_KEPT __device__ const volatile void *{} = &{name}; }}\n",
        pointer(index)
    )
}

/// For a host library or an AMD code object, whose loader fills in each pointer.
pub fn variables_in_elf(request: &Request, elf: &[u8]) -> Result<Vec<Variable>, CompileError> {
    if request.variables.is_empty() {
        return Ok(Vec::new());
    }
    let probes = find(elf, request.probe_count())?;
    read(request, &probes, |index| Some((pointer(index), true)))
}

/// A kernel's pointer to constant memory is not the host's, so this gives each one's own symbol.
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

/// All that is known of a built binary's variable: its symbol, if its name is not that already.
pub fn variable_of_binary(name: &str) -> Variable {
    let parts: Vec<&str> = name.trim_start_matches("::").split("::").map(str::trim).collect();
    let symbol = match parts[..] {
        [global] => global.to_owned(),
        _ => format!("_ZN{}E", String::from_iter(parts.iter().map(|p| format!("{}{p}", p.len())))),
    };
    let name = name.to_owned();
    Variable { name, symbol, is_indirect: false, bytes: None, element: None, read_only: false }
}
