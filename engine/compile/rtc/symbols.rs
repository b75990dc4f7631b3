//! Finds the symbols of a request's kernels and variables in what hiprtc or NVRTC has compiled.
//!
//! Each kernel gets an alias, whose symbol is asked for as a name expression. Early versions of
//! hiprtc cannot resolve an alias, so with hiprtc the symbol is read from a pointer to the kernel.

use super::api::{Api, Program};
use crate::module::signature::{self, function_pointed_to, pointer};
use crate::module::{CompileError, Kernel, Request, Variable};

type Found<T> = Result<Vec<T>, CompileError>;

/// The name expression for the kernel at `index`. hiprtc would garble the user's own spelling.
fn alias(index: usize) -> String {
    format!("hipscen_kernel_{index}")
}

/// The C++ that lets the kernel at `index` be found.
pub fn declarations(api: &Api, index: usize, address: &str) -> String {
    let (alias, pointer) = (alias(index), pointer(index));
    let reference = format!("constexpr auto &{alias} = *{address};");
    match api {
        Api::Hiprtc(_) => format!("{reference} __device__ auto {pointer} = &{alias};"),
        Api::Nvrtc(_) => reference,
    }
}

/// Registers the name expressions of the kernels and of their probes: empty templates whose mangled
/// names spell the parameter types. Call it before the compile.
pub fn add_names(program: &mut Program, request: &Request) -> Result<(), CompileError> {
    (0..request.kernels.len()).try_for_each(|index| program.add_name(&alias(index)))?;
    (0..request.probe_count()).try_for_each(|index| program.add_name(&signature::probe(index)))
}

pub fn variables(program: &Program, code: &[u8], request: &Request) -> Found<Variable> {
    match program.api {
        Api::Nvrtc(_) if !request.variables.is_empty() => {
            signature::variables_in_ptx(request, &String::from_utf8_lossy(&program.ptx()?))
        }
        Api::Hiprtc(_) | Api::Nvrtc(_) => signature::variables_in_elf(request, code),
    }
}

/// The kernels that a program was asked for, once it has compiled to `code`.
pub fn kernels(program: &Program, code: &[u8], names: &[String]) -> Found<Kernel> {
    let kernels = names.iter().enumerate().map(|(index, name)| {
        let symbol = function_pointed_to(code, &pointer(index))
            .map_or_else(|| program.lowered_name(&alias(index)), Ok)?;
        let probe = (program.lowered_name(&signature::probe(index))).or_else(|_| {
            signature::find(code, names.len()).map(|mut all| all.swap_remove(index))
        })?;
        Ok(Kernel::new(name.clone(), symbol, signature::parameters(&probe)?))
    });
    kernels.collect()
}
