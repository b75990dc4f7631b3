//! Combines a reduction's terms into totals, for each fold and each wide type.

use super::column::{Column, Lane, Lanes, with_lane};
use crate::element::ElementType;
use crate::expr::ir::Fold;

trait Term: Lane {
    const LEAST: Self;
    const GREATEST: Self;
    fn plus(self, other: Self) -> Self;
    fn lesser(self, other: Self) -> Self;
    fn greater(self, other: Self) -> Self;
}

macro_rules! term {
    ($T:ty, $least:expr, $greatest:expr, |$a:ident, $b:ident| $plus:expr, $lesser:expr, $greater:expr) => {
        impl Term for $T {
            const LEAST: Self = $least;
            const GREATEST: Self = $greatest;

            fn plus(self, $b: Self) -> Self {
                let $a = self;
                $plus
            }

            fn lesser(self, $b: Self) -> Self {
                let $a = self;
                $lesser
            }

            fn greater(self, $b: Self) -> Self {
                let $a = self;
                $greater
            }
        }
    };
}
term!(bool, false, true, |a, b| a | b, a & b, a | b);
term!(i64, i64::MIN, i64::MAX, |a, b| a.wrapping_add(b), a.min(b), a.max(b));
term!(u64, u64::MIN, u64::MAX, |a, b| a.wrapping_add(b), a.min(b), a.max(b));

// A NaN term makes the result NaN. Otherwise `max(k in 0..n, error[k]) < limit` would miss it.
macro_rules! float_term {
    ($T:ty) => {
        term!(
            $T,
            <$T>::NEG_INFINITY,
            <$T>::INFINITY,
            |a, b| a + b,
            if b < a || b.is_nan() { b } else { a },
            if b > a || b.is_nan() { b } else { a }
        );
    };
}
float_term!(f32);
float_term!(f64);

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
