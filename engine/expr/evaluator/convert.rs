//! Casts columns (a value for each lane, or element, of a chunk), and encodes and decodes them.

use half::{bf16, f16};

use super::column::{Column, Lanes, Mask};
use crate::element::ElementType::{self, *};
use crate::element::WideType;
use crate::expr::element::ConversionError;

/// An explicit cast, which never fails: integers wrap, and floats truncate and saturate.
pub fn cast(column: &Column, element: ElementType) -> Column {
    macro_rules! to_small_integer {
        ($T:ty) => {
            if column.element().is_float() {
                column.to::<f64>().map(|x| i64::from(x as $T)).into()
            } else {
                column.to::<i64>().map(|x| i64::from(x as $T)).into()
            }
        };
    }
    match element {
        Bool => column.to::<bool>().into(),
        I8 => to_small_integer!(i8),
        I16 => to_small_integer!(i16),
        I32 => to_small_integer!(i32),
        I64 => column.to::<i64>().into(),
        U8 => to_small_integer!(u8),
        U16 => to_small_integer!(u16),
        U32 => to_small_integer!(u32),
        U64 => column.to::<u64>().into(),
        F16 => round_to_odd(column).map(|x| f16::from_f32(x).to_f32()).into(),
        Bf16 => round_to_odd(column).map(|x| bf16::from_f32(x).to_f32()).into(),
        F32 => column.to::<f32>().into(),
        F64 => column.to::<f64>().into(),
    }
}

/// Rounds to `f32`, and sets the last bit if anything was lost. Rounding that result to a smaller
/// float then gives what a single rounding would.
fn round_to_odd(column: &Column) -> Lanes<f32> {
    fn odd<T: PartialOrd>(nearest: f32, magnitude: T, exact: T) -> f32 {
        match magnitude.partial_cmp(&exact) {
            Some(std::cmp::Ordering::Less) => f32::from_bits(nearest.to_bits() | 1),
            Some(std::cmp::Ordering::Greater) => f32::from_bits((nearest.to_bits() - 1) | 1),
            _ => nearest,
        }
    }
    let integer = |nearest: f32, exact: u64| odd(nearest, nearest.abs() as u128, exact.into());
    match column {
        Column::F64(lanes) => lanes.map(|x| odd(x as f32, f64::from(x as f32).abs(), x.abs())),
        Column::Int(lanes) => lanes.map(|x| integer(x as f32, x.unsigned_abs())),
        Column::Uint(lanes) => lanes.map(|x| integer(x as f32, x)),
        Column::Bool(_) | Column::F32(_) => column.to(),
    }
}

/// The bits of a column that has been cast to `element`.
pub fn bits(column: &Column, element: ElementType) -> Lanes<u64> {
    match element {
        F16 => column.to().map(|x| f16::from_f32(x).to_bits().into()),
        Bf16 => column.to().map(|x| bf16::from_f32(x).to_bits().into()),
        F32 => column.to().map(|x: f32| x.to_bits().into()),
        F64 => column.to().map(f64::to_bits),
        I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 | Bool => {
            let used = u64::MAX >> (64 - 8 * element.size());
            column.to::<u64>().map(|x| x & used)
        }
    }
}

/// The elements that have these bits.
pub fn from_bits<B: Copy + Into<u64>>(bits: &Lanes<B>, element: ElementType) -> Column {
    match element {
        Bool => bits.map(|x| x.into() as u8 != 0).into(),
        I8 => bits.map(|x| i64::from(x.into() as i8)).into(),
        I16 => bits.map(|x| i64::from(x.into() as i16)).into(),
        I32 => bits.map(|x| i64::from(x.into() as i32)).into(),
        I64 => bits.map(|x| x.into() as i64).into(),
        U8 => bits.map(|x| i64::from(x.into() as u8)).into(),
        U16 => bits.map(|x| i64::from(x.into() as u16)).into(),
        U32 => bits.map(|x| i64::from(x.into() as u32)).into(),
        U64 => bits.map(Into::<u64>::into).into(),
        F16 => bits.map(|x| f16::from_bits(x.into() as u16).to_f32()).into(),
        Bf16 => bits.map(|x| bf16::from_bits(x.into() as u16).to_f32()).into(),
        F32 => bits.map(|x| f32::from_bits(x.into() as u32)).into(),
        F64 => bits.map(|x| f64::from_bits(x.into())).into(),
    }
}

pub fn decode(bits: u64, element: ElementType) -> Column {
    from_bits(&Lanes::Same(bits), element)
}

/// Writes one element for each lane. Unlike a cast, it refuses a value that would be lost.
pub fn store(column: Column, element: ElementType, out: &mut [u8]) -> Result<(), ConversionError> {
    let converted = cast(&column, element);
    check(&column, &converted, element)?;
    match (&converted, element.size()) {
        (Column::F32(lanes), 4) => write(lanes, out, f32::to_le_bytes),
        (Column::Bool(lanes), _) => write(lanes, out, |x| [u8::from(x)]),
        (_, 1) => write(&bits(&converted, element), out, |x| [x as u8]),
        (_, 2) => write(&bits(&converted, element), out, |x| (x as u16).to_le_bytes()),
        (_, 4) => write(&bits(&converted, element), out, |x| (x as u32).to_le_bytes()),
        _ => write(&bits(&converted, element), out, u64::to_le_bytes),
    }
    Ok(())
}

fn write<T: Copy, const N: usize>(lanes: &Lanes<T>, out: &mut [u8], bytes: impl Fn(T) -> [u8; N]) {
    let (elements, _) = out.as_chunks_mut();
    match lanes {
        Lanes::Same(value) => elements.fill(bytes(*value)),
        Lanes::Each(values) => {
            elements.iter_mut().zip(values.iter()).for_each(|(out, value)| *out = bytes(*value));
        }
    }
}

/// Refuses a float that an integer cannot hold exactly, or that overflows a smaller float.
fn check(from: &Column, to: &Column, element: ElementType) -> Result<(), ConversionError> {
    let first = |lost: Lanes<bool>| lost.find(&Mask::ALL, |lost| lost).map(|lane| from.value(lane));
    let error = if from.element().is_float() && !element.is_float() {
        // A float at `limit` saturates to the largest integer, which rounds back and seems exact.
        let limit = if element == U64 { u64::MAX as f64 } else { i64::MAX as f64 };
        first(from.to::<f64>().zip(&to.to::<f64>(), |from, to| from != to || from >= limit))
            .map(|value| ConversionError::Inexact { value, element })
    } else if element.wide() == WideType::F32 && (element != F32 || from.element() == F64) {
        // A format with no infinity overflows to NaN, so the test is for any value not finite.
        first(from.to::<f64>().zip(&to.to::<f32>(), |from, to| from.is_finite() && !to.is_finite()))
            .map(|value| ConversionError::Overflow { value, element })
    } else {
        None
    };
    error.map_or(Ok(()), Err)
}
