//! Packs a struct or vector that is passed by value into the words of a launch's arguments.

use std::sync::LazyLock;

use regex::Regex;

use super::Argument;
use super::arguments::{address, scalar};
use crate::diagnostic::{Spanned, counted};
use crate::element::ElementType;
use crate::expr::Value;
use crate::scenario::{Buffer, Operand};

const WORD: usize = size_of::<u64>();

/// Members as C lays them out.
#[derive(Default)]
struct Packed {
    /// Each member's offset and size in bytes, and its value.
    members: Vec<(usize, usize, Argument)>,
    end: usize,
    align: usize,
}

impl Packed {
    fn of_one(size: usize, value: Argument) -> Self {
        Self { members: vec![(0, size, value)], end: size, align: size }
    }

    fn size(&self) -> usize {
        self.end.next_multiple_of(self.align.max(1))
    }

    fn append(&mut self, inner: Self) {
        let start = self.end.next_multiple_of(inner.align.max(1));
        (self.end, self.align) = (start + inner.size(), self.align.max(inner.align));
        let moved = |(offset, size, value)| (start + offset, size, value);
        self.members.extend(inner.members.into_iter().map(moved));
    }
}

/// Packs `members` for a parameter of `size` bytes. The error says what is wrong with them.
pub fn words(
    members: &[Spanned<Operand>],
    (spelling, size): (&str, usize),
    buffers: &[Buffer],
    must_fail: bool,
) -> Result<Vec<Argument>, String> {
    let vector = vector_type(spelling).filter(|(element, count)| element.size() * count == size);
    if let Some((_, count)) = vector.filter(|(_, count)| *count != members.len()) {
        return Err(format!("this has {}, not {count}", counted(members.len(), "member")));
    }
    let packed = pack(members, vector.map(|(element, _)| element), buffers, must_fail)?;
    // The size must be exact: rounding it up would let missing members pass for padding.
    if packed.size() != size {
        return Err(format!("these members take {} bytes, not {size}", packed.size()));
    }
    let mut words = Vec::from_iter((0..size.div_ceil(WORD)).map(|_| Argument::Word(0)));
    for (offset, size, value) in packed.members {
        match (&mut words[offset / WORD], value) {
            (Argument::Word(word), Argument::Word(bits)) => {
                *word |= (bits & u64::MAX >> (64 - 8 * size)) << (8 * (offset % WORD));
            }
            (word, pointer) => *word = pointer,
        }
    }
    Ok(words)
}

/// Lays out `members` as C does. `given` is the type of them all, which is known only for a vector.
fn pack(
    members: &[Spanned<Operand>],
    given: Option<ElementType>,
    buffers: &[Buffer],
    must_fail: bool,
) -> Result<Packed, String> {
    let mut packed = Packed::default();
    for (position, member) in (1..).zip(members) {
        let number = |element: ElementType, value| {
            let bits = scalar(element, value, &member.span)
                .map_err(|why| format!("member {position}: {why}"))?;
            Ok::<_, String>(Packed::of_one(element.size(), Argument::Word(bits)))
        };
        packed.append(match (&member.value, given) {
            (Operand::Value(value) | Operand::Cast(_, value), Some(element)) => {
                number(element, value)?
            }
            (_, Some(_)) => return Err(format!("member {position} is not a number")),
            (Operand::Cast(element, value), None) => number(*element, value)?,
            (Operand::Value(value @ Value::Bool(_)), None) => number(ElementType::Bool, value)?,
            (Operand::Value(value @ Value::F32(_)), None) => number(ElementType::F32, value)?,
            // A struct's signature gives only its size, which cannot tell `int` from `float`.
            (Operand::Value(_), None) => {
                return Err(format!("member {position} does not say its type, as \"u32(n)\" does"));
            }
            (Operand::Null, None) => Packed::of_one(WORD, Argument::Word(0)),
            (Operand::Buffer(region), None) => {
                Packed::of_one(WORD, address(region, true, buffers, must_fail)?)
            }
            (Operand::Members(inner), None) => pack(inner, None, buffers, must_fail)?,
        });
    }
    Ok(packed)
}

/// The element type and the length of a HIP or CUDA vector type, such as `float4`.
fn vector_type(spelling: &str) -> Option<(ElementType, usize)> {
    static VECTOR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(?:([a-z]+)([1-4])|HIP_vector_type<([a-z ]+), (?:\(unsigned int\))?([1-4])u?>)$",
        )
        .expect("the pattern is valid")
    });
    let (_, [name, count]) = VECTOR.captures(spelling)?.extract();
    let element = match name {
        "char" | "signed char" => ElementType::I8,
        "uchar" | "unsigned char" => ElementType::U8,
        "short" => ElementType::I16,
        "ushort" | "unsigned short" => ElementType::U16,
        "int" => ElementType::I32,
        "uint" | "dim" | "unsigned int" => ElementType::U32,
        "long" | "longlong" | "long long" => ElementType::I64,
        "ulong" | "ulonglong" | "unsigned long" | "unsigned long long" => ElementType::U64,
        "float" => ElementType::F32,
        "double" => ElementType::F64,
        _ => return None,
    };
    Some((element, count.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_are_known_by_either_vendors_name() {
        assert_eq!(vector_type("uchar4"), Some((ElementType::U8, 4)));
        assert_eq!(vector_type("dim3"), Some((ElementType::U32, 3)));
        assert_eq!(vector_type("HIP_vector_type<float, 2u>"), Some((ElementType::F32, 2)));
        assert_eq!(vector_type("mine::float2"), None);
    }
}
