//! Checks a launch's operands against its kernel's signature, and packs them into words.

use std::iter::repeat_n;

use super::members;
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned, counted};
use crate::element::ElementType;
use crate::expr::Value;
use crate::module::{Kernel, Parameter, ParameterKind};
use crate::scenario::{Buffer, Launch, Layout, Operand, Region};
use crate::spec::{Memory, integer_of};

/// 64 bits of a launch's arguments: a scalar, a null pointer, an address, or part of a struct.
#[derive(Debug)]
pub enum Argument {
    Word(u64),
    Address { region: Region, may_write: bool },
}

/// A buffer among a launch's arguments.
pub struct Passed<'a> {
    /// The position of the parameter that is this buffer, or has it as a member.
    pub parameter: usize,
    pub kind: ParameterKind,
    pub region: &'a Region,
    pub may_write: bool,
}

impl Passed<'_> {
    /// Whether the parameter points to the buffer's own element type.
    pub fn has_own_type(&self, buffers: &[Buffer]) -> bool {
        let buffer = &buffers[self.region.buffer];
        matches!(self.kind, ParameterKind::Pointer { element, .. } if element == Some(buffer.element))
            && buffer.layout == Layout::Scalars
    }

    /// Whether the kernel only stores whole elements to the buffer, and never reads it.
    pub fn is_only_stored(&self, kernel: &Kernel, buffers: &[Buffer]) -> bool {
        kernel.accesses.only_stored.contains(&self.parameter) && self.has_own_type(buffers)
    }
}

/// The buffers among `arguments`, which [`bind`] has made for `kernel`.
pub fn passed<'a>(arguments: &'a [Argument], kernel: &Kernel) -> impl Iterator<Item = Passed<'a>> {
    let parameters = kernel.parameters.iter().enumerate();
    let of_words = parameters.flat_map(|(at, it)| repeat_n((at, it.kind), it.kind.words()));
    arguments.iter().zip(of_words).filter_map(|(argument, (parameter, kind))| match *argument {
        Argument::Address { ref region, may_write } => {
            Some(Passed { parameter, kind, region, may_write })
        }
        Argument::Word(_) => None,
    })
}

pub fn bind(
    launch: &Launch,
    kernel: &Kernel,
    buffers: &[Buffer],
    must_fail: bool,
    errors: &mut Findings,
) -> Vec<Argument> {
    let signature = || {
        let types: Vec<&str> = kernel.parameters.iter().map(|p| p.spelling.as_str()).collect();
        format!("make `args` and the buffers fit the kernel, which takes ({})", types.join(", "))
    };
    let Spanned { value: operands, span } = &launch.operands;
    if operands.len() != kernel.parameters.len() {
        let (takes, given) = (counted(kernel.parameters.len(), "argument"), operands.len());
        let message = format!("`{}` takes {takes}, and is given {given}", kernel.name);
        errors.add(Diagnostic::error(Code::PlanArgument, message).at(span).help(signature()));
        return Vec::new();
    }
    let pairs = operands.iter().zip(&kernel.parameters).enumerate();
    let arguments = pairs.filter_map(|(position, (operand, parameter))| {
        errors.keep(words(operand, parameter, buffers, must_fail).map_err(|fault| {
            let (name, spelling) = (&kernel.name, &parameter.spelling);
            let message =
                format!("argument {} of `{name}` is `{spelling}`, but {fault}", position + 1);
            Diagnostic::error(Code::PlanArgument, message).at(&operand.span).help(signature())
        }))
    });
    arguments.flatten().collect()
}

/// The words of one operand. The error ends the sentence "argument 1 is `T`, but ...".
fn words(
    operand: &Spanned<Operand>,
    Parameter { spelling, kind }: &Parameter,
    buffers: &[Buffer],
    must_fail: bool,
) -> Result<Vec<Argument>, String> {
    match (*kind, &operand.value) {
        (ParameterKind::Aggregate { size: 0, .. }, _) => {
            Err("its size is unknown: it is a reference, or its suite must be built again"
                .to_owned())
        }
        (
            ParameterKind::Aggregate { size, .. }
            | ParameterKind::Untyped { size, pointer: None | Some(false) },
            Operand::Members(members),
        ) => members::words(members, (spelling, size), buffers, must_fail),
        (kind, _) => argument(operand, kind, buffers, must_fail).map(|word| vec![word]),
    }
}

fn argument(
    operand: &Spanned<Operand>,
    kind: ParameterKind,
    buffers: &[Buffer],
    must_fail: bool,
) -> Result<Argument, String> {
    let needs_members = || "this is not an array of its members".to_owned();
    match (kind, &operand.value) {
        (_, Operand::Members(_)) => Err("this is a struct or vector".to_owned()),
        (ParameterKind::Aggregate { .. }, _) => Err(needs_members()),
        (ParameterKind::Untyped { size, pointer }, _) => {
            let kind = guess_kind(size, pointer, &operand.value).ok_or_else(needs_members)?;
            argument(operand, kind, buffers, must_fail)
        }
        (ParameterKind::Pointer { .. }, Operand::Null) => Ok(Argument::Word(0)),
        (ParameterKind::Pointer { element, read_only }, Operand::Buffer(region)) => {
            let buffer = &buffers[region.buffer];
            let held = buffer.type_name(buffers);
            if element.is_some_and(|element| !element.is_byte() && element.to_string() != held) {
                return Err(format!("`{}` holds {held}", buffer.label));
            }
            address(region, !read_only, buffers, must_fail)
        }
        (ParameterKind::Pointer { .. }, Operand::Value(value) | Operand::Cast(_, value)) => {
            Err(format!("this is {}, not a buffer or \"null\"", value.kind()))
        }
        (ParameterKind::Scalar(_), Operand::Null | Operand::Buffer(_)) => {
            Err("this is a pointer, not a number".to_owned())
        }
        (ParameterKind::Scalar(element), Operand::Value(value) | Operand::Cast(_, value)) => {
            scalar(element, value, &operand.span).map(Argument::Word)
        }
    }
}

pub(super) fn address(
    region: &Region,
    may_write: bool,
    buffers: &[Buffer],
    must_fail: bool,
) -> Result<Argument, String> {
    let Buffer { label, memory, .. } = &buffers[region.buffer];
    if *memory == Memory::Host && !must_fail {
        return Err(format!(
            "`{label}` is host memory; a kernel needs `memory = \"pinned\"`, or no `memory`"
        ));
    }
    Ok(Argument::Address { region: region.clone(), may_write })
}

/// Guesses a parameter's type where a binary gives only its size, and perhaps whether it is a
/// pointer. The operand then says whether a value is a float, and whether it is signed.
fn guess_kind(size: usize, pointer: Option<bool>, operand: &Operand) -> Option<ParameterKind> {
    use ElementType::{F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let is_address = matches!(operand, Operand::Null | Operand::Buffer(_));
    if pointer.unwrap_or(is_address && size == size_of::<u64>()) {
        return Some(ParameterKind::Pointer { element: None, read_only: false });
    }
    let candidates: &[ElementType] = match operand {
        Operand::Value(Value::F32(_) | Value::F64(_)) => &[F16, F32, F64, U8],
        Operand::Value(Value::Int(..0)) => &[I8, I16, I32, I64],
        _ => &[U8, U16, U32, U64],
    };
    candidates.iter().copied().find(|element| element.size() == size).map(ParameterKind::Scalar)
}

/// A scalar argument's bits. An integer out of range is an error, though in a buffer it would wrap.
pub(super) fn scalar(element: ElementType, value: &Value, span: &Span) -> Result<u64, String> {
    if let (Some(range), Ok(whole)) = (element.integer_range(), integer_of(value, span))
        && !range.contains(&whole)
    {
        return Err(format!("{whole} is out of its range, {} to {}", range.start(), range.end()));
    }
    element.encode(value).map_err(|error| error.to_string())
}
