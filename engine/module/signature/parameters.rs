//! Reads a kernel's parameter types from the mangled name of its probe, which is an empty kernel
//! that is generated to spell them (see `probe.h`).

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use object::{Object, ObjectSymbol};

use crate::element::ElementKind::{Bool, Float, Signed, Unsigned};
use crate::element::ElementType;
use crate::module::{CompileError, Parameter, ParameterKind};

/// These three constants are values of `hipscen_code`, the numeric code for a type in `probe.h`.
const POINTER: usize = 100;
const CONST_POINTER: usize = 200;
const SIZED: usize = 1000;

/// The probe symbols of an unstripped ELF file, one for each of the request's `kernel_count`
/// kernels and in their order.
pub fn find(elf: &[u8], kernel_count: usize) -> Result<Vec<String>, CompileError> {
    let file = object::File::parse(elf).map_err(|error| {
        CompileError::Broken(format!("the compiler's output is unreadable: {error}"))
    })?;
    let symbols = file.symbols().chain(file.dynamic_symbols());
    among(symbols.filter_map(|symbol| symbol.name().ok()), kernel_count)
}

/// Like [`find`], for PTX.
pub fn among_ptx(ptx: &str, kernel_count: usize) -> Result<Vec<String>, CompileError> {
    let words = ptx.split(|c: char| c.is_whitespace() || c == '(');
    let after_entry = words.clone().zip(words.skip(1)).filter(|(before, _)| *before == ".entry");
    among(after_entry.map(|(_, name)| name), kernel_count)
}

/// Picks the probes out of a module's symbols, in the order of their indices.
fn among<'a>(
    symbols: impl Iterator<Item = &'a str>,
    kernel_count: usize,
) -> Result<Vec<String>, CompileError> {
    let probes: Vec<_> = symbols
        // A dot marks something derived from a function, such as its kernel descriptor.
        .filter(|name| name.starts_with("_Z17hipscen_signature") && !name.contains('.'))
        .filter_map(|name| Some((numbers(name)?.0, name)))
        .collect();
    (0..kernel_count)
        .map(|wanted| {
            let probe = probes.iter().find(|(index, _)| *index == wanted);
            probe.map(|(_, name)| (*name).to_owned()).ok_or_else(|| {
                CompileError::Broken("the compiler's output lacks a kernel's signature".to_owned())
            })
        })
        .collect()
}

/// The parameters of the kernel whose probe has this mangled name.
pub fn parameters(symbol: &str) -> Result<Vec<Parameter>, CompileError> {
    let unreadable = || CompileError::Broken(format!("cannot read the kernel signature {symbol}"));
    let (_, codes) = numbers(symbol).ok_or_else(unreadable)?;
    // The codes are enough to launch with, so a type that the demangler does not know is no error.
    let spellings = spellings(symbol)
        .filter(|spellings| spellings.len() == codes.len())
        .unwrap_or_else(|| vec!["?".to_owned(); codes.len()]);
    let parameter = |(code, spelling): (usize, String)| Parameter {
        kind: kind(code, &spelling),
        spelling: west_const(spelling),
    };
    Ok(codes.into_iter().zip(spellings).map(parameter).collect())
}

/// The kernel's index and its parameters' codes, which are mangled as in `ILi0EJLi134ELi14EEE`.
pub(super) fn numbers(symbol: &str) -> Option<(usize, Vec<usize>)> {
    let (_, mut rest) = symbol.split_once("13hipscen_codesI")?;
    let mut numbers = Vec::new();
    while let Some(literal) = rest.trim_start_matches(['I', 'J']).strip_prefix("Li") {
        let (digits, after) = literal.split_once('E')?;
        numbers.push(digits.parse().ok()?);
        rest = after;
    }
    let (&index, codes) = numbers.split_first()?;
    rest.trim_start_matches(['I', 'J']).starts_with('E').then(|| (index, codes.to_vec()))
}

/// The C++ names of `Types...` in the probe's `hipscen_probe<hipscen_codes<...>, Types...>`.
pub(super) fn spellings(symbol: &str) -> Option<Vec<String>> {
    let mangled = &symbol[symbol.find("_Z17hipscen_signature")?..];
    let parsed = Symbol::new_with_options(mangled, &ParseOptions::default()).ok()?;
    let text = parsed.demangle_with_options(&DemangleOptions::default()).ok()?;
    let (_, arguments) = text.split_once("hipscen_probe<")?;
    let mut spellings = Vec::new();
    let (mut depth, mut start) = (0_usize, 0);
    for (at, c) in arguments.char_indices() {
        match c {
            ',' | '>' if depth == 0 => {
                spellings.push(arguments[start..at].trim().to_owned());
                start = at + 1;
                if c == '>' {
                    break;
                }
            }
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    Some(spellings.into_iter().skip(1).filter(|spelling| !spelling.is_empty()).collect())
}

fn kind(code: usize, spelling: &str) -> ParameterKind {
    if (POINTER..SIZED).contains(&code) {
        let (element, read_only) = pointee(code, spelling);
        return ParameterKind::Pointer { element, read_only };
    }
    let shape = code.saturating_sub(SIZED);
    let aggregate = ParameterKind::Aggregate { size: shape / 16, align: 1 << (shape % 16) };
    element(code, spelling).map_or(aggregate, ParameterKind::Scalar)
}

/// The scalar that a pointer points to, if it is one, and whether that is `const`.
pub(super) fn pointee(code: usize, spelling: &str) -> (Option<ElementType>, bool) {
    let pointee = spelling.strip_suffix('*').unwrap_or(spelling);
    let pointee = pointee.replace(" const", "").replace(" volatile", "");
    (element(code % POINTER, &pointee), code >= CONST_POINTER)
}

fn element(code: usize, spelling: &str) -> Option<ElementType> {
    let kind = [Bool, Signed, Unsigned, Float].get(code / 10);
    let fundamental = kind.and_then(|&kind| ElementType::fundamental(kind, code % 10));
    // Smaller floats are known by name, since which exist depends on the compiler and its headers.
    fundamental.or_else(|| ElementType::from_cpp_name(spelling).filter(|it| !it.is_fundamental()))
}

/// Rewrites the demangler's `float const*` as the usual `const float*`.
fn west_const(spelling: String) -> String {
    match spelling.split_once(" const*") {
        Some((base, rest)) if !base.contains(['*', '(', '<']) => format!("const {base}*{rest}"),
        _ => spelling,
    }
}
