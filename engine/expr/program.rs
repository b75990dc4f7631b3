//! A lowered expression that is ready to run over many elements, and the buffers that it reads.

use rayon::prelude::*;

use super::evaluator::{CHUNK, Evaluator};
use super::ir::Node;
use super::lower::{self, Lowered, Purpose};
use super::{Expr, Measurement, Result, Scope};
use crate::diagnostic::Code;
use crate::element::ElementType;

/// A typed expression that gives one element for each `i`.
#[derive(Debug)]
pub struct Program {
    lowered: Box<Lowered>,
    element: ElementType,
    has_i: bool,
}

/// A buffer that a program reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// The buffer's [`BufferInfo::id`](super::BufferInfo::id).
    pub buffer: usize,
    /// Whether the initial values are meant, as in `a.init[i]`.
    pub initial: bool,
    /// Whether every read is at `[i]`, so that its [`View`] needs only the elements being computed.
    pub aligned: bool,
}

/// The contents of an [`Input`].
#[derive(Clone, Copy, Debug, Default)]
pub struct View<'a> {
    /// The index of the first element in `bytes`.
    pub first: usize,
    pub bytes: &'a [u8],
    /// The bit patterns that show an element to be unwritten.
    pub poison: &'a [u64],
    /// Further unwritten elements, whose bits do not show it.
    pub unwritten: ElementSet<'a>,
}

/// A set of a buffer's elements, with one bit for each. Indices past its end are not members.
#[derive(Clone, Copy, Debug, Default)]
pub struct ElementSet<'a>(pub &'a [u8]);

impl ElementSet<'_> {
    pub fn has(self, index: usize) -> bool {
        self.0.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
    }

    pub fn set(bits: &mut Vec<u8>, index: usize) {
        bits.resize(bits.len().max(index / 8 + 1), 0);
        bits[index / 8] |= 1 << (index % 8);
    }
}

impl Program {
    /// A program that computes an `element` for each `i`.
    pub fn elements(expr: &Expr, scope: &dyn Scope, element: ElementType) -> Result<Self> {
        Self::new(expr, scope, Purpose::Values, element, true)
    }

    /// As [`Self::elements`], for an `equals`: signed values must not overflow.
    pub fn expected(expr: &Expr, scope: &dyn Scope, element: ElementType) -> Result<Self> {
        Self::new(expr, scope, Purpose::Expected(element), element, true)
    }

    /// A condition on `i`, which gives one byte, 0 or 1, for each `i`.
    pub fn predicate(expr: &Expr, scope: &dyn Scope) -> Result<Self> {
        Self::new(expr, scope, Purpose::Condition, ElementType::Bool, true)
    }

    /// A condition without `i`, which gives one byte.
    pub fn condition(expr: &Expr, scope: &dyn Scope) -> Result<Self> {
        Self::new(expr, scope, Purpose::Condition, ElementType::Bool, false)
    }

    fn new(
        expr: &Expr,
        scope: &dyn Scope,
        purpose: Purpose,
        element: ElementType,
        has_i: bool,
    ) -> Result<Self> {
        let lowered = Box::new(lower::program(expr, scope, purpose, has_i)?);
        // C would take any number, but then a forgotten comparison would pass.
        if purpose == Purpose::Condition && lowered.root.element != ElementType::Bool {
            let message = format!("`{}` is a number, not a condition", expr.text());
            let help = "compare it with something, as in `x != 0`";
            return Err(expr.error(Code::ExprType, message, help));
        }
        Ok(Self { lowered, element, has_i })
    }

    /// Refuses a reduction's range that was always reversed or wrongly empty. Call it last.
    pub fn check_ranges(&self) -> Result<()> {
        self.lowered.watched.check()
    }

    /// Whether the values are floats before they are converted to the element type.
    pub fn computes_float(&self) -> bool {
        self.lowered.root.element.is_float()
    }

    /// Whether the text has `nan`, directly or through a `[let]` or a param.
    pub fn mentions_nan(&self) -> bool {
        self.lowered.mentions_nan
    }

    pub fn root(&self) -> &Node {
        &self.lowered.root
    }

    pub fn inputs(&self) -> &[Input] {
        &self.lowered.inputs
    }

    pub fn measurements(&self) -> &[Measurement] {
        &self.lowered.measurements
    }

    /// Fills `out` with the elements from `first` on, or gives the error of the lowest `i`. `views`
    /// has one view for each input, and then one with eight bytes for each measurement.
    pub fn run(&self, first: usize, out: &mut [u8], views: &[View]) -> Result<()> {
        let evaluator = Evaluator::new(views, self.lowered.slots);
        let fill = |(number, chunk): (usize, &mut [u8])| {
            evaluator.fill(&self.lowered.root, self.element, first + number * CHUNK, chunk).err()
        };
        let chunk_bytes = CHUNK * self.element.size();
        let failure = if out.len() <= chunk_bytes {
            fill((0, out))
        } else {
            out.par_chunks_mut(chunk_bytes).enumerate().find_map_first(fill)
        };
        match failure {
            None => Ok(()),
            Some((index, fault)) if self.has_i => Err(fault.when("i", index).into()),
            Some((_, fault)) => Err(fault.into()),
        }
    }

    /// The text and value of the operands that explain the result at `index`.
    pub fn operands(&self, index: usize, views: &[View]) -> Vec<(String, String)> {
        Evaluator::new(views, self.lowered.slots).explain(&self.lowered.root, index)
    }
}
