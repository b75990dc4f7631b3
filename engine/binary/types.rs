//! Takes the C++ types of a kernel's arguments from its mangled name, where that is reliable.

use super::demangle::split;
use super::model::Argument;
use crate::element::ElementType;
use crate::module::{Parameter, ParameterKind};

pub const POINTER_BYTES: usize = 8;

/// Gives `arguments` the types in the demangled `name`, unless any is at odds with the metadata.
pub fn annotate(symbol: &str, name: &str, arguments: &mut [Argument]) {
    // Skip an expanded pack, `Types*...`: the demangler wrongly puts the `*` on its last type only.
    let may_expand_pack = symbol.contains("Dp") && symbol.contains('J');
    let Some((_, types)) = split(name).filter(|_| name != symbol && !may_expand_pack) else {
        return;
    };
    let agrees = |(spelling, argument): (&&str, &Argument)| match kind(spelling) {
        Some(ParameterKind::Scalar(element)) => {
            argument.size == element.size() && argument.pointer != Some(true)
        }
        Some(_) => argument.pointer != Some(false),
        None => true,
    };
    if types.len() != arguments.len() || !types.iter().zip(&*arguments).all(agrees) {
        return;
    }
    for (spelling, argument) in types.into_iter().zip(arguments) {
        if let Some(kind) = kind(spelling) {
            argument.pointer = Some(matches!(kind, ParameterKind::Pointer { .. }));
        }
        argument.spelling = Some(spelling.to_owned());
    }
}

pub fn parameter(argument: &Argument) -> Parameter {
    let untyped = ParameterKind::Untyped { size: argument.size, pointer: argument.pointer };
    let kind = argument.spelling.as_deref().and_then(kind).unwrap_or(untyped);
    Parameter { spelling: argument.to_string(), kind }
}

/// Classifies a C++ type as a scalar or a pointer. `None` for any other, such as a struct or enum.
fn kind(spelling: &str) -> Option<ParameterKind> {
    let Some(pointee) = spelling.strip_suffix('*') else {
        return ElementType::from_cpp_name(spelling).map(ParameterKind::Scalar);
    };
    let (mut base, mut read_only) = (pointee, false);
    while let Some((rest, qualifier @ ("const" | "volatile"))) = base.rsplit_once(' ') {
        (base, read_only) = (rest, read_only || qualifier == "const");
    }
    Some(ParameterKind::Pointer { element: ElementType::from_cpp_name(base), read_only })
}
