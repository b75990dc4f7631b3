//! Guesses what to pass for each parameter of a kernel, from its type and its name.

use std::sync::LazyLock;

use regex::Regex;

use crate::element::{ElementKind, ElementType};
use crate::module::{Parameter, ParameterKind};
use crate::source::{Declared, Definition};

pub enum Shape {
    Buffer(Buffer),
    /// The count of elements, or the side of a square of them.
    Size,
    /// Any other scalar, with a harmless value for it.
    Constant(&'static str),
    /// A parameter that only the user can fill in, such as a struct.
    Unknown,
}

pub struct Buffer {
    /// `None` if the pointer is to neither a scalar nor a vector type.
    pub element: Option<ElementType>,
    /// How many scalars each of the kernel's elements has: 4 for `float4`.
    pub width: usize,
    pub is_input: bool,
    pub is_output: bool,
}

static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    let whole = r"^(n.?|[mkwh]|[wh][A-C]|ld.)$";
    let part = "size|len|count|num|elem|width|height|rows|cols|columns|dim|pitch";
    Regex::new(&format!("(?i){whole}|{part}")).expect("the pattern is valid")
});

static VECTOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(u?)(char|short|int|long|longlong|float|double)([1-4])\b")
        .expect("the pattern is valid")
});

/// The threads along a side of the block, which is one-dimensional or square.
pub fn block_side(kernel: &Definition) -> usize {
    if kernel.is_1d { 256 } else { 16 }
}

pub fn of(parameter: &Parameter, declared: Option<&Declared>) -> Shape {
    let (reads, writes) = declared.map_or((true, true), |it| (it.reads, it.writes));
    match parameter.kind {
        ParameterKind::Pointer { element, read_only } => {
            let scalars = element.map(|element| (element, 1));
            let scalars = scalars.or_else(|| vector(&declared?.spelling));
            let is_output = writes && !read_only;
            Shape::Buffer(Buffer {
                element: scalars.map(|(element, _)| element),
                width: scalars.map_or(1, |(_, width)| width),
                is_input: reads || !is_output,
                is_output,
            })
        }
        ParameterKind::Scalar(element) => match element.kind() {
            ElementKind::Bool => Shape::Constant("true"),
            ElementKind::Float => Shape::Constant("2.0"),
            ElementKind::Signed | ElementKind::Unsigned => {
                let is_size = declared.is_some_and(|it| SIZE.is_match(&it.name));
                if is_size { Shape::Size } else { Shape::Constant("1") }
            }
        },
        ParameterKind::Aggregate { .. } | ParameterKind::Untyped { .. } => Shape::Unknown,
    }
}

/// The element type and the width of a pointer to a vector type, such as `float4*`.
fn vector(spelling: &str) -> Option<(ElementType, usize)> {
    use ElementType::{F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    let is_direct = spelling.matches('*').count() == 1;
    let (_, [sign, base, width]) = VECTOR.captures(spelling).filter(|_| is_direct)?.extract();
    let [signed, unsigned] = match base {
        "char" => [I8, U8],
        "short" => [I16, U16],
        "int" => [I32, U32],
        "float" => [F32, F32],
        "double" => [F64, F64],
        _ => [I64, U64],
    };
    Some((if sign.is_empty() { signed } else { unsigned }, width.parse().ok()?))
}
