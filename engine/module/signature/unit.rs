//! Joins the user's source and the probes into one translation unit, and classifies its errors. A
//! probe is an empty kernel whose mangled name spells the types of one kernel or variable.

use std::collections::BTreeSet;
use std::path::Path;

use super::{address, validate, variables};
use crate::module::{CompileError, Request, places};

const PROBE_HEADER: &str = include_str!("probe.h");

/// The whole text to compile: the probe's templates, the user's source under its own file name and
/// line numbers, and then a probe for each kernel and each variable.
///
/// `for_kernel(index, address)` returns any more C++ that the compiler needs at global scope for
/// that kernel. An error in it counts as an unknown kernel. A probe neither instantiates nor keeps
/// its kernel, so either that C++ or a hiprtc or NVRTC name expression must.
///
/// `__global__` must be defined before this text. `#line` does not move `#include "..."`, so the
/// source's folder must also be put first on the include path.
///
/// Fails with [`CompileError::UnknownKernels`] if a name is not [valid](validate).
pub fn translation_unit(
    request: &Request,
    for_kernel: impl Fn(usize, &str) -> String,
) -> Result<String, CompileError> {
    let (indices, messages): (Vec<_>, Vec<_>) =
        (request.kernels.iter().chain(&request.variables).enumerate())
            .filter_map(|(index, name)| Some((index, validate(name).err()?.to_string())))
            .unzip();
    if !indices.is_empty() {
        return Err(CompileError::UnknownKernels { indices, messages: messages.join("\n") });
    }

    let source = &request.source;
    let text = source.text.strip_prefix('\u{feff}').unwrap_or(&source.text);
    let first_line = source.first_line.max(1);
    let last_line = first_line + text.lines().count().saturating_sub(1);
    let mut unit = line_directive(1, "<hipscen>") + PROBE_HEADER;
    unit += &line_directive(first_line, &source.path.to_string_lossy());
    unit += text;
    // The blank line stops a trailing backslash from continuing. The namespace makes an unclosed
    // brace or declaration an error on the user's last line; otherwise the first kernel's name
    // would be blamed.
    unit += &format!("\n\n#line {last_line}\nnamespace hipscen_end_of_source {{}}\n");
    for (index, name) in request.kernels.iter().enumerate() {
        let address = address(name);
        unit += &line_directive(1, &format!("<kernel {index}>"));
        unit += &format!(
            "using hipscen_probe_{index} = \
             hipscen_describe<{index}, decltype({address})>::hipscen_type;\n\
             template __global__ void {}();\n{}\n",
            probe(index),
            for_kernel(index, &address),
        );
    }
    for (number, name) in request.variables.iter().enumerate() {
        let index = request.kernels.len() + number;
        unit += &line_directive(1, &format!("<kernel {index}>"));
        unit += &variables::declarations(number, index, name);
        unit += &format!("template __global__ void {}();\n", probe(index));
    }
    // hiprtc appends code of its own, whose errors must not be blamed on the last kernel.
    Ok(unit + &line_directive(1, "<hipscen>"))
}

/// The C++ name of the probe for the request's kernel at `index`. It holds no space, no cast and no
/// text from the user, since hiprtc garbles those in a name expression.
pub fn probe(index: usize) -> String {
    format!("hipscen_signature<hipscen_probe_{index}>")
}

/// Decides whether a [`translation_unit`] failed in the user's source or at a kernel's name.
pub fn rejection(messages: String) -> CompileError {
    let kernels: Vec<_> = places(&messages).iter().map(|place| kernel_index(&place.file)).collect();
    // The source precedes the probes, so if the first error is in a probe, the source has none.
    if let Some(Some(_)) = kernels.first() {
        let indices: BTreeSet<_> = kernels.into_iter().flatten().collect();
        CompileError::UnknownKernels { indices: indices.into_iter().collect(), messages }
    } else {
        CompileError::Rejected { messages }
    }
}

fn kernel_index(file: &Path) -> Option<usize> {
    file.to_str()?.strip_prefix("<kernel ")?.strip_suffix('>')?.parse().ok()
}

pub fn line_directive(line: usize, file: &str) -> String {
    let mut escaped = String::new();
    for c in file.chars() {
        match c {
            // A question mark could start a trigraph.
            '"' | '\\' | '?' => escaped.extend(['\\', c]),
            _ if c.is_ascii_control() => escaped += &format!("\\{:03o}", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    format!("#line {line} \"{escaped}\"\n")
}
