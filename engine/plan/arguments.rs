//! A launch's operands against its kernel's signature.

use super::{Buffer, Launch, Operand, Region};
use crate::diagnostic::{Diagnostic, Findings, Spanned, counted};
use crate::expr::{ElementType, Value};
use crate::kernel::{Kernel, Parameter, ParameterKind};
use crate::spec::{Memory, integer_of};

#[derive(Debug)]
pub enum Argument {
    /// A scalar's bits, or a null pointer.
    Word(u64),
    Address {
        region: Region,
        may_write: bool,
    },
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
        format!("the kernel takes ({})", types.join(", "))
    };
    let Spanned { value: operands, span } = &launch.operands;
    if operands.len() != kernel.parameters.len() {
        let (takes, given) = (counted(kernel.parameters.len(), "argument"), operands.len());
        let message = format!("`{}` takes {takes}, and is given {given}", kernel.name);
        errors.add(Diagnostic::error("plan::argument", message).at(span).help(signature()));
        return Vec::new();
    }
    let pairs = operands.iter().zip(&kernel.parameters).enumerate();
    let arguments = pairs.filter_map(|(position, (operand, parameter))| {
        errors.keep(argument(operand, parameter, buffers, must_fail).map_err(|fault| {
            let Some(fault) = fault else {
                return Diagnostic::unsupported("a struct or vector argument", &operand.span);
            };
            let (name, spelling) = (&kernel.name, &parameter.spelling);
            let message =
                format!("argument {} of `{name}` is `{spelling}`, but {fault}", position + 1);
            Diagnostic::error("plan::argument", message).at(&operand.span).help(signature())
        }))
    });
    arguments.collect()
}

/// The error says what is wrong with the operand, or is `None` if none could be right.
fn argument(
    operand: &Spanned<Operand>,
    parameter: &Parameter,
    buffers: &[Buffer],
    must_fail: bool,
) -> Result<Argument, Option<String>> {
    match (parameter.kind, &operand.value) {
        (ParameterKind::Aggregate { .. } | ParameterKind::Untyped { size: 9.., .. }, _) => {
            Err(None)
        }
        (ParameterKind::Untyped { size, pointer }, _) => {
            let kind = likeliest(size, pointer, &operand.value).ok_or(None)?;
            argument(operand, &Parameter { kind, spelling: String::new() }, buffers, must_fail)
        }
        (ParameterKind::Pointer { .. }, Operand::Null) => Ok(Argument::Word(0)),
        (ParameterKind::Pointer { element, read_only }, Operand::Buffer(region)) => {
            let Buffer { label, element: held, memory, .. } = &buffers[region.buffer];
            let takes_any = matches!(element, None | Some(ElementType::I8 | ElementType::U8));
            if !takes_any && element != Some(*held) {
                return Err(Some(format!("`{label}` holds {held}")));
            }
            if *memory == Memory::Host && !must_fail {
                return Err(Some(format!(
                    "`{label}` is host memory; a kernel needs it \"pinned\""
                )));
            }
            Ok(Argument::Address { region: region.clone(), may_write: !read_only })
        }
        (ParameterKind::Pointer { .. }, Operand::Value(value)) => {
            Err(Some(format!("this is {}, not a buffer or \"null\"", value.kind())))
        }
        (ParameterKind::Scalar(_), Operand::Null | Operand::Buffer(_)) => {
            Err(Some("this is a pointer".to_owned()))
        }
        (ParameterKind::Scalar(element), Operand::Value(value)) => {
            scalar(element, value, operand).map(Argument::Word).map_err(Some)
        }
    }
}

/// What a parameter is taken for, where a binary gives only its size and at most whether it is a
/// pointer. The operand then says whether a value is a float, and whether it is signed.
fn likeliest(size: usize, pointer: Option<bool>, operand: &Operand) -> Option<ParameterKind> {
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

/// Unlike a buffer's elements, an argument never wraps.
fn scalar(element: ElementType, value: &Value, operand: &Spanned<Operand>) -> Result<u64, String> {
    if let (Some(range), Ok(whole)) = (element.integer_range(), integer_of(value, &operand.span))
        && !range.contains(&whole)
    {
        return Err(format!("{whole} is out of its range, {} to {}", range.start(), range.end()));
    }
    element.encode(value).map_err(|error| error.to_string())
}
