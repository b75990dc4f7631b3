//! Finds what the CPU device cannot run, such as textures and inline assembly.
//!
//! Each use is numbered, and replaced by code that gives a compile or link error with that number.
//! So a use in code that the compiler discards does no harm.

use std::collections::HashSet;
use std::ops::Range;

use super::catalogue::{LIBRARIES, lists};
use super::cpu_libraries;
use super::program::Program;
use super::render::Changes;
use super::roles::Role;
use super::text::static_regex;
use super::token::Code;

/// Each unsupported feature, and the names that belong to it.
const BUILT_INS: [(&str, &str); 5] = [
    (
        "a texture",
        "tex1D* tex2D* tex3D* texCubemap* texture cudaTextureObject_t hipTextureObject_t \
         hipTextureReadMode cudaTextureReadMode CUtexObject CUtensorMap",
    ),
    (
        "a surface",
        "surf1D* surf2D* surf3D* surfCubemap* surface cudaSurfaceObject_t hipSurfaceObject_t",
    ),
    ("a matrix instruction", "__builtin_amdgcn_mfma* __builtin_amdgcn_wmma* __hmma_* __imma_*"),
    (
        "a built-in of one vendor's GPUs",
        "__builtin_amdgcn_* __builtin_nvvm_* __nvvm_* __ockl_* __ocml_* __cvta_* \
         __hip_hc_* amd_mixed_dot",
    ),
    (
        "a call of the runtime from a kernel",
        "hipLaunchKernelGGL cudaLaunchDevice cudaDeviceSynchronize cudaGetLastError \
         cudaStreamCreateWithFlags cudaMalloc cudaFree cudaMemcpyAsync cudaGraphLaunch \
         cudaGetCurrentGraphExec cudaGraphSetConditional cudaGridDependencySynchronize \
         cudaTriggerProgrammaticLaunchCompletion",
    ),
];

const BARRIER: &str = "asm volatile(\"\":::\"memory\")";

/// One use of an unsupported feature.
pub struct Construct {
    pub what: String,
    pub tokens: Range<usize>,
    is_statement: bool,
}

/// Finds every construct in the program. `libraries` index the `LIBRARIES` that it includes.
pub fn find(program: &Program, libraries: &HashSet<usize>) -> Vec<Construct> {
    let code = program.code();
    let construct = |at: usize| {
        let plain = |what| Some(Construct { what, tokens: at..at + 1, is_statement: false });
        let name = code.text(at);
        if let Some(assembly) = Assembly::at(program, at) {
            let (what, tokens) = ("inline assembly".to_owned(), at..code.after(assembly.open));
            let construct = Construct { what, tokens, is_statement: true };
            return (!assembly.does_nothing(code)).then_some(construct);
        }
        if name == "<<<" && code.before(at) != "operator" {
            return plain("a launch from a kernel".to_owned());
        }
        let is_variable = matches!(name, "texture" | "surface") && code.text(at + 1) != "<";
        if program.roles[at] != Role::Name || is_variable || cpu_libraries::has(code, at) {
            return None;
        }
        let built_in = BUILT_INS.iter().find(|(_, names)| lists(names, name)).map(|found| found.0);
        let included = LIBRARIES.iter().enumerate().filter(|(index, _)| libraries.contains(index));
        let library = included.map(|(_, library)| library).find(|library| library.has(name));
        let what = built_in.or(library.map(|library| library.what))?;
        let member = if code.text(at + 1) == "::" { code.text(at + 2) } else { "" };
        // A user's namespace of the same name only adds to the library's, so does not count.
        let is_own = program.declares(name) && program.declarers(name).next().is_some();
        let joint = if member.is_empty() { "" } else { "::" };
        if is_own { None } else { plain(format!("{what} (`{name}{joint}{member}`)")) }
    };
    (0..code.tokens.len()).filter_map(construct).collect()
}

/// For each item, whether it holds a construct or leads to one through the names that it uses.
pub fn affected_items(program: &Program, constructs: &[Construct]) -> Vec<bool> {
    let (items, code) = (program.items(), program.code());
    let mut is_affected = vec![false; items.len()];
    let owners = constructs.iter().filter_map(|it| program.tree.owners[it.tokens.start]);
    let mut fresh = Vec::from_iter(owners);
    let mut names = HashSet::new();
    while !fresh.is_empty() {
        for index in fresh {
            is_affected[index] = true;
            names.extend(items[index].names.iter().copied());
        }
        let leads_on = |index: &usize| {
            let mentioned = program.mentions[*index].iter().map(|&at| code.text(at));
            let own = items[*index].names.iter().copied();
            items[*index].parent.is_some_and(|parent| is_affected[parent])
                || mentioned.chain(own).any(|name| names.contains(name))
        };
        fresh = (0..items.len()).filter(|&index| !is_affected[index]).filter(leads_on).collect();
    }
    is_affected
}

impl Construct {
    /// Replaces this use with a compile error that holds `number`. With `is_lazy`, assembly becomes
    /// a link error instead, and so fails only if it is reachable.
    pub fn replace_with_error(
        &self,
        number: usize,
        is_lazy: bool,
        code: Code,
        changes: &mut Changes,
    ) {
        let error = format!("_Pragma(\"GCC error \\\"hipscen_lacks<{number}>\\\"\")");
        let text = match (self.is_statement, is_lazy) {
            (true, true) => format!("hipscen_lacks<{number}>()"),
            (true, false) => error,
            (false, _) => format!(" {error} {}", code.text(self.tokens.start)),
        };
        changes.replace(self.tokens.clone(), text);
    }
}

/// The lowest number of a construct that the compiler's messages report.
pub fn first_reported(messages: &str) -> Option<usize> {
    let uses = static_regex!("hipscen_lacks<([0-9]+)>").captures_iter(messages);
    uses.filter_map(|found| found[1].parse().ok()).min()
}

/// Replaces an empty `asm` that names GPU registers, which the CPU lacks, with a compiler barrier.
pub fn neutralise_empty_assembly(program: &Program, changes: &mut Changes) {
    let code = program.code();
    for at in 0..code.tokens.len() {
        if let Some(assembly) = Assembly::at(program, at).filter(|_| changes.keeps(at))
            && assembly.does_nothing(code)
            && assembly.names_gpu_registers(code)
        {
            changes.replace(at..code.after(assembly.open), BARRIER.to_owned());
        }
    }
}

struct Assembly {
    open: usize,
}

impl Assembly {
    /// The `asm` statement at this token. Outside a function's body, `asm` only renames a symbol.
    fn at(program: &Program, at: usize) -> Option<Self> {
        let code = program.code();
        let open = matches!(code.text(at), "asm" | "__asm" | "__asm__")
            .then(|| (at + 1..).find(|&next| !code.is_word(next)))??;
        let body = program.items()[program.tree.owners[at]?].head.body?;
        (code.text(open) == "(" && at > body).then_some(Self { open })
    }

    /// The tokens of its text, and those of its operands.
    fn parts<'a>(&self, code: Code<'a>) -> (Vec<&'a str>, Vec<&'a str>) {
        let inner = code.outermost(self.open + 1..code.partner(self.open));
        let mut text = Vec::from_iter(inner.map(|at| code.text(at)));
        let colon = text.iter().position(|token| token.starts_with(':')).unwrap_or(text.len());
        let operands = text.split_off(colon);
        (text, operands)
    }

    fn names_gpu_registers(&self, code: Code) -> bool {
        let is_register = |operand: &&str| {
            matches!(operand.trim_matches(['"', '+', '=', '&']), "v" | "s" | "f" | "d" | "l" | "h")
        };
        self.parts(code).1.iter().any(is_register)
    }

    fn does_nothing(&self, code: Code) -> bool {
        let (text, operands) = self.parts(code);
        let writes = operands.iter().any(|operand| operand.starts_with("\"="));
        text.iter().all(|literal| literal.trim_matches(['"', ' ']).is_empty())
            && !(writes && self.names_gpu_registers(code))
    }
}
