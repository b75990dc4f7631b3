//! Combines the terms of `sum`, `min`, `max`, `all` and `any` into totals. A column holds one value
//! for each *lane*: one of the elements, or one of the terms, that are computed together.

use super::column::{Column, Lane, Lanes, with_lane};
use crate::element::ElementType;
use crate::expr::ir::Fold;

trait Term: Lane {
    const LEAST: Self;
    const GREATEST: Self;
    fn plus(self, other: Self) -> Self;
    fn is_nan(self) -> bool;

    /// The minimum. A NaN wins, as in `greater`, or `max(k in 0..n, error[k]) < 1` would miss it.
    fn lesser(self, term: Self) -> Self {
        if term < self || term.is_nan() { term } else { self }
    }

    fn greater(self, term: Self) -> Self {
        if term > self || term.is_nan() { term } else { self }
    }
}

macro_rules! term {
    ($T:ty, $least:expr, $greatest:expr, $plus:expr, $is_nan:expr) => {
        impl Term for $T {
            const LEAST: Self = $least;
            const GREATEST: Self = $greatest;

            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            fn is_nan(self) -> bool {
                $is_nan(self)
            }
        }
    };
}
term!(bool, false, true, |a, b| a | b, |_| false);
term!(i64, i64::MIN, i64::MAX, i64::wrapping_add, |_| false);
term!(u64, u64::MIN, u64::MAX, u64::wrapping_add, |_| false);
term!(f32, f32::NEG_INFINITY, f32::INFINITY, |a, b| a + b, f32::is_nan);
term!(f64, f64::NEG_INFINITY, f64::INFINITY, |a, b| a + b, f64::is_nan);

/// The result for no terms.
pub fn identity(fold: Fold, element: ElementType) -> Column {
    with_lane!(element, T => Lanes::Same(match fold {
        Fold::Sum => T::default(),
        Fold::Min | Fold::All => T::GREATEST,
        Fold::Max | Fold::Any => T::LEAST,
    }).into())
}

/// Adds one more term to each lane's total.
pub fn across(fold: Fold, totals: &Column, terms: &Column) -> Column {
    with_lane!(totals.element(), T => {
        let (totals, terms) = (totals.to::<T>(), terms.to::<T>());
        Column::from(match fold {
            Fold::Sum => totals.zip(&terms, T::plus),
            Fold::Min | Fold::All => totals.zip(&terms, T::lesser),
            Fold::Max | Fold::Any => totals.zip(&terms, T::greater),
        })
    })
}

/// Adds `count` terms to one total, in order, so that floats round as they do in [`across`].
pub fn along(fold: Fold, total: &Column, terms: &Column, count: usize) -> Column {
    with_lane!(total.element(), T => {
        let (total, terms) = (total.to::<T>().get(0), terms.to::<T>());
        let terms = (0..count).map(|lane| terms.get(lane));
        Column::from(Lanes::Same(match fold {
            Fold::Sum => terms.fold(total, T::plus),
            Fold::Min | Fold::All => terms.fold(total, T::lesser),
            Fold::Max | Fold::Any => terms.fold(total, T::greater),
        }))
    })
}
