//! The evaluator's values. It computes a chunk of buffer elements at once, and each is a *lane*.
//! A *column* holds one value for each lane, and a *mask* says which lanes are active.

use std::rc::Rc;

use crate::element::ElementType;
use crate::expr::Value;

/// The values of all lanes, held once if they are known to be the same.
#[derive(Clone, Debug)]
pub enum Lanes<T> {
    Same(T),
    Each(Rc<Vec<T>>),
}

/// The lanes that no condition has ruled out. Only their errors count. At least one is active.
pub type Mask = Lanes<bool>;

impl<T> FromIterator<T> for Lanes<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::Each(Rc::new(values.into_iter().collect()))
    }
}

impl<T: Copy> Lanes<T> {
    pub fn get(&self, lane: usize) -> T {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[lane],
        }
    }

    fn values(&self) -> &[T] {
        match self {
            Self::Same(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }

    pub fn map<U>(&self, f: impl Fn(T) -> U) -> Lanes<U> {
        match self {
            Self::Same(value) => Lanes::Same(f(*value)),
            Self::Each(values) => values.iter().map(|value| f(*value)).collect(),
        }
    }

    pub fn zip<U: Copy, V>(&self, other: &Lanes<U>, f: impl Fn(T, U) -> V) -> Lanes<V> {
        match (self, other) {
            (_, &Lanes::Same(b)) => self.map(move |a| f(a, b)),
            (&Self::Same(a), _) => other.map(move |b| f(a, b)),
            (Self::Each(a), Lanes::Each(b)) => {
                a.iter().zip(b.iter()).map(|(a, b)| f(*a, *b)).collect()
            }
        }
    }

    pub fn any(&self, test: impl Fn(T) -> bool) -> bool {
        // With no early exit, this loop is vectorised.
        self.values().iter().fold(false, |found, value| found | test(*value))
    }

    /// The first active lane whose value passes `test`. It is fastest when none does.
    pub fn find(&self, mask: &Mask, test: impl Fn(T) -> bool) -> Option<usize> {
        if !self.any(&test) {
            return None;
        }
        self.zip(mask, |value, active| active && test(value)).values().iter().position(|hit| *hit)
    }
}

impl Mask {
    pub const ALL: Self = Self::Same(true);

    /// The active lanes where `condition` is `wanted`. `None` if there are no such lanes.
    pub fn restrict(&self, condition: &Self, wanted: bool) -> Option<Self> {
        let narrowed = self.zip(condition, |active, holds| active & (holds == wanted));
        match (narrowed.any(|active| active), narrowed.any(|active| !active)) {
            (false, _) => None,
            (true, false) => Some(Self::ALL),
            (true, true) => Some(narrowed),
        }
    }

    pub fn select<T: Copy>(&self, then: Lanes<T>, otherwise: Lanes<T>) -> Lanes<T> {
        match self {
            Self::Same(true) => then,
            Self::Same(false) => otherwise,
            Self::Each(holds) => (holds.iter().enumerate())
                .map(|(lane, holds)| if *holds { then.get(lane) } else { otherwise.get(lane) })
                .collect(),
        }
    }
}

/// Lanes of any of the types that expressions compute in.
#[derive(Clone, Debug)]
pub enum Column {
    Bool(Lanes<bool>),
    Int(Lanes<i64>),
    Uint(Lanes<u64>),
    F32(Lanes<f32>),
    F64(Lanes<f64>),
}

/// Evaluates `$body` with `$T` as the type that `$element` is computed in, so each gets a loop.
macro_rules! with_lane {
    ($Lane:ident as $T:ident, $body:expr) => {{
        type $T = $Lane;
        $body
    }};
    ($element:expr, $T:ident => $body:expr) => {
        match $element.wide() {
            $crate::element::WideType::Bool => with_lane!(bool as $T, $body),
            $crate::element::WideType::I64 => with_lane!(i64 as $T, $body),
            $crate::element::WideType::U64 => with_lane!(u64 as $T, $body),
            $crate::element::WideType::F32 => with_lane!(f32 as $T, $body),
            $crate::element::WideType::F64 => with_lane!(f64 as $T, $body),
        }
    };
}
pub(super) use with_lane;

impl Column {
    /// `value` in every lane, if it is a number or a boolean.
    pub fn of(value: &Value) -> Option<Self> {
        Some(match *value {
            Value::Bool(value) => Lanes::Same(value).into(),
            Value::Int(value) => Lanes::Same(value).into(),
            Value::Uint(value) => Lanes::Same(value).into(),
            Value::F32(value) => Lanes::Same(value).into(),
            Value::F64(value) => Lanes::Same(value).into(),
            Value::Text(_) | Value::Array(_) | Value::Table(_) => return None,
        })
    }

    pub fn element(&self) -> ElementType {
        match self {
            Self::Bool(_) => ElementType::Bool,
            Self::Int(_) => ElementType::I64,
            Self::Uint(_) => ElementType::U64,
            Self::F32(_) => ElementType::F32,
            Self::F64(_) => ElementType::F64,
        }
    }

    pub fn value(&self, lane: usize) -> Value {
        match self {
            Self::Bool(lanes) => Value::Bool(lanes.get(lane)),
            Self::Int(lanes) => Value::Int(lanes.get(lane)),
            Self::Uint(lanes) => Value::Uint(lanes.get(lane)),
            Self::F32(lanes) => Value::F32(lanes.get(lane)),
            Self::F64(lanes) => Value::F64(lanes.get(lane)),
        }
    }

    /// The value of `lane`, in every lane.
    pub fn pick(&self, lane: usize) -> Self {
        with_lane!(self.element(), T => Lanes::Same(self.to::<T>().get(lane)).into())
    }

    /// Converts as C does. A float beyond an integer's range saturates, as on a GPU.
    pub fn to<T: Lane>(&self) -> Lanes<T> {
        T::convert(self)
    }
}

/// A Rust type that expressions compute in: one for each [`WideType`](crate::element::WideType).
pub trait Lane: Copy + Default + PartialOrd {
    fn convert(column: &Column) -> Lanes<Self>;
    fn wrap(lanes: Lanes<Self>) -> Column;
}

impl<T: Lane> From<Lanes<T>> for Column {
    fn from(lanes: Lanes<T>) -> Self {
        T::wrap(lanes)
    }
}

impl Lane for bool {
    fn convert(column: &Column) -> Lanes<Self> {
        match column {
            Column::Bool(lanes) => lanes.clone(),
            Column::Int(lanes) => lanes.map(|x| x != 0),
            Column::Uint(lanes) => lanes.map(|x| x != 0),
            Column::F32(lanes) => lanes.map(|x| x != 0.0),
            Column::F64(lanes) => lanes.map(|x| x != 0.0),
        }
    }

    fn wrap(lanes: Lanes<Self>) -> Column {
        Column::Bool(lanes)
    }
}

macro_rules! number_lane {
    ($T:ty, $Own:ident, from $($Other:ident),*) => {
        impl Lane for $T {
            fn convert(column: &Column) -> Lanes<Self> {
                match column {
                    Column::$Own(lanes) => lanes.clone(),
                    Column::Bool(lanes) => lanes.map(Self::from),
                    $(Column::$Other(lanes) => lanes.map(|x| x as Self),)*
                }
            }

            fn wrap(lanes: Lanes<Self>) -> Column {
                Column::$Own(lanes)
            }
        }
    };
}
number_lane!(i64, Int, from Uint, F32, F64);
number_lane!(u64, Uint, from Int, F32, F64);
number_lane!(f32, F32, from Int, Uint, F64);
number_lane!(f64, F64, from Int, Uint, F32);
