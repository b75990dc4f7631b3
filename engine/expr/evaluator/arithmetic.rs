//! Applies each operator and function to columns, which hold a value for each lane (element) of a
//! chunk. No operation may fail or panic, because lanes that a condition has made inactive hold
//! arbitrary values. The caller checks the active lanes for errors.

use std::cmp::Ordering;

use libm::Libm;

use super::column::{Column, Lane, Lanes, with_lane};
use crate::element::{ElementType, WideType};
use crate::expr::ir::{Binary, Comparison, Unary};

pub fn unary(op: Unary, element: ElementType, a: &Column) -> Column {
    macro_rules! on_floats {
        ($T:ident => $f:expr) => {
            if element.wide() == WideType::F32 {
                type $T = f32;
                a.to::<$T>().map($f).into()
            } else {
                type $T = f64;
                a.to::<$T>().map($f).into()
            }
        };
    }
    let unsigned = element.wide() == WideType::U64;
    match op {
        Unary::Not => a.to::<bool>().map(|x| !x).into(),
        Unary::Complement if unsigned => a.to::<u64>().map(|x| !x).into(),
        Unary::Complement => a.to::<i64>().map(|x| !x).into(),
        Unary::Negate if element.is_float() => on_floats!(T => |x| -x),
        Unary::Negate if unsigned => a.to().map(u64::wrapping_neg).into(),
        Unary::Negate => a.to().map(i64::wrapping_neg).into(),
        Unary::Abs if element.is_float() => on_floats!(T => T::abs),
        Unary::Abs if unsigned => a.clone(),
        Unary::Abs => a.to().map(i64::wrapping_abs).into(),
        Unary::Popcount => a.to::<u64>().map(|x| i64::from(x.count_ones())).into(),
        Unary::IsNan => on_floats!(T => T::is_nan),
        Unary::IsInf => on_floats!(T => T::is_infinite),
        Unary::Floor => on_floats!(T => T::floor),
        Unary::Ceil => on_floats!(T => T::ceil),
        Unary::Round => on_floats!(T => T::round),
        Unary::Sqrt => on_floats!(T => T::sqrt),
        // System libraries disagree on the rest, so `libm` is used: it is the same on every host.
        Unary::Exp => on_floats!(T => Libm::<T>::exp),
        Unary::Log => on_floats!(T => Libm::<T>::log),
        Unary::Log2 => on_floats!(T => Libm::<T>::log2),
        Unary::Sin => on_floats!(T => Libm::<T>::sin),
        Unary::Cos => on_floats!(T => Libm::<T>::cos),
        Unary::Tanh => on_floats!(T => Libm::<T>::tanh),
        Unary::Erf => on_floats!(T => Libm::<T>::erf),
    }
}

pub fn binary(op: Binary, element: ElementType, a: &Column, b: &Column) -> Column {
    macro_rules! on_integers {
        ($T:ty) => {{
            let (a, b) = (a.to::<$T>(), b.to::<$T>());
            let divide = |a: $T, b: $T| if b == 0 { 0 } else { a.wrapping_div(b) };
            let remainder = |a: $T, b: $T| a.checked_rem(b).unwrap_or(0);
            Column::from(match op {
                Binary::Add => a.zip(&b, <$T>::wrapping_add),
                Binary::Subtract => a.zip(&b, <$T>::wrapping_sub),
                Binary::Multiply => a.zip(&b, <$T>::wrapping_mul),
                Binary::Divide => a.zip(&b, divide),
                Binary::Remainder => a.zip(&b, remainder),
                Binary::CeilDivide => a.zip(&b, |a, b| {
                    divide(a, b) + <$T>::from(remainder(a, b) != 0 && (a > 0) == (b > 0))
                }),
                Binary::BitAnd => a.zip(&b, |a, b| a & b),
                Binary::BitOr => a.zip(&b, |a, b| a | b),
                Binary::BitXor => a.zip(&b, |a, b| a ^ b),
                Binary::ShiftLeft => a.zip(&b, |a, b| a.wrapping_shl(b as u32)),
                Binary::ShiftRight => a.zip(&b, |a, b| a.wrapping_shr(b as u32)),
                Binary::Min | Binary::Fmin => a.zip(&b, <$T>::min),
                Binary::Max | Binary::Fmax => a.zip(&b, <$T>::max),
                Binary::Pow => unreachable!("`pow` is typed as a float"),
            })
        }};
    }
    macro_rules! on_floats {
        ($T:ty) => {{
            let (a, b) = (a.to::<$T>(), b.to::<$T>());
            // `total_cmp` puts -0.0 below 0.0 on every machine.
            let pick = |wanted: Ordering, keeps_nan: bool| {
                a.zip(&b, |a, b| match (a.is_nan(), b.is_nan()) {
                    (false, false) if b.total_cmp(&a) == wanted => b,
                    (false, false) => a,
                    (is_nan, _) if is_nan == keeps_nan => a,
                    _ => b,
                })
            };
            Column::from(match op {
                Binary::Add => a.zip(&b, |a, b| a + b),
                Binary::Subtract => a.zip(&b, |a, b| a - b),
                Binary::Multiply => a.zip(&b, |a, b| a * b),
                Binary::Divide => a.zip(&b, |a, b| a / b),
                Binary::Min | Binary::Fmin => pick(Ordering::Less, op == Binary::Min),
                Binary::Max | Binary::Fmax => pick(Ordering::Greater, op == Binary::Max),
                Binary::Pow => a.zip(&b, Libm::<$T>::pow),
                _ => unreachable!("{op:?} is refused on floats"),
            })
        }};
    }
    match element.wide() {
        WideType::F32 => on_floats!(f32),
        WideType::F64 => on_floats!(f64),
        WideType::U64 => on_integers!(u64),
        WideType::I64 | WideType::Bool => on_integers!(i64),
    }
}

pub fn compare(op: Comparison, element: ElementType, a: &Column, b: &Column) -> Column {
    fn typed<T: Lane>(op: Comparison, a: &Lanes<T>, b: &Lanes<T>) -> Lanes<bool> {
        match op {
            Comparison::Equal => a.zip(b, |a, b| a == b),
            Comparison::NotEqual => a.zip(b, |a, b| a != b),
            Comparison::Less => a.zip(b, |a, b| a < b),
            Comparison::LessOrEqual => a.zip(b, |a, b| a <= b),
            Comparison::Greater => typed(Comparison::Less, b, a),
            Comparison::GreaterOrEqual => typed(Comparison::LessOrEqual, b, a),
        }
    }
    with_lane!(element, T => typed::<T>(op, &a.to(), &b.to())).into()
}

pub fn fma(element: ElementType, [a, b, c]: [&Column; 3]) -> Column {
    fn typed<T: Lane>([a, b, c]: [&Column; 3], fma: impl Fn(T, T, T) -> T) -> Column {
        a.to().zip(&b.to(), |a, b| (a, b)).zip(&c.to(), |(a, b), c| fma(a, b, c)).into()
    }
    let is_single = element.wide() == WideType::F32;
    if is_single { typed([a, b, c], libm::fmaf) } else { typed([a, b, c], libm::fma) }
}
