//! Looks up the names that a spec declares in `[params]`, `[matrix]` (the axes) and `[let]`.

use std::cell::{Cell, RefCell};

use super::{Constants, Formula, Named, Result, Spec};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::expr::{Binding, BufferInfo, RangeLog, Scope};

/// The built-in names that describe the machine, whose values only a worker knows.
pub const FACTS: &[&str] = &["dev", "devices", "device", "backend", "runtime"];
const MAX_SUBSTITUTION_DEPTH: usize = 32;
/// Limits the work: `[let]` entries that each use the next twice would take exponential time.
const MAX_SUBSTITUTIONS: usize = 1000;

/// The scope of a spec's constants and `[let]`. Any other name is looked up in `rest`.
pub struct Names<'a, Rest> {
    lets: &'a Named<Formula>,
    constants: &'a Constants,
    rest: Rest,
    /// The `[let]` entries whose `${}` is being replaced, outermost first.
    substituting: RefCell<Vec<String>>,
    /// How many entries have been replaced since the outermost one began.
    substituted: Cell<usize>,
}

impl<'a, Rest> Names<'a, Rest> {
    pub fn new(spec: &'a Spec, constants: &'a Constants, rest: Rest) -> Self {
        let (substituting, substituted) = Default::default();
        Self { lets: &spec.lets, constants, rest, substituting, substituted }
    }

    pub fn rest(&self) -> &Rest {
        &self.rest
    }
}

impl<'a> Names<'a, NoFacts<'a>> {
    /// The scope with no devices or buffers, for the keys that must be the same on every machine.
    pub fn constant(spec: &'a Spec, constants: &'a Constants) -> Self {
        Self::new(spec, constants, NoFacts { spec, awaited: Cell::new(None) })
    }
}

impl<Rest: Scope> Names<'_, Rest> {
    fn alias(&self, name: &str, formula: &Formula) -> Result<Binding> {
        if let Formula::Literal(value, _) = formula {
            return Ok(Binding::Value(value.clone()));
        }
        let open = self.substituting.borrow().len();
        self.substituted.set(if open == 0 { 0 } else { self.substituted.get() + 1 });
        if open > MAX_SUBSTITUTION_DEPTH
            || self.substituted.get() > MAX_SUBSTITUTIONS
            || self.substituting.borrow().iter().any(|n| n == name)
        {
            let message = format!("`{name}` is defined through itself, or too many other `${{}}`");
            let help = "write its value without going back to it";
            return Err(Diagnostic::error(Code::SpecName, message).at(formula.span()).help(help));
        }
        self.substituting.borrow_mut().push(name.to_owned());
        let expr = formula.expr(self);
        self.substituting.borrow_mut().pop();
        expr.map(Binding::Alias)
    }
}

impl<Rest: Scope> Scope for Names<'_, Rest> {
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>> {
        if let Some(value) = self.constants.values.get(name) {
            return Ok(Some(Binding::Value(value.clone())));
        }
        if let Some(formula) = self.lets.get(name) {
            return self.alias(name, &formula.value).map(Some);
        }
        let folder = || self.constants.folders.get(name).cloned().map(Binding::Value);
        match self.rest.lookup(name, span)?.or_else(folder) {
            None if name == "tmp" => {
                Err(too_early(name, span, "a case has its folder once it runs; use it in [let]"))
            }
            binding => Ok(binding),
        }
    }

    fn names(&self) -> Vec<String> {
        let own = self.constants.values.keys().chain(self.lets.keys());
        let folders = self.constants.folders.keys().cloned();
        own.cloned().chain(self.rest.names()).chain(folders).collect()
    }

    fn buffer(&self, name: &str, device: Option<i64>, span: &Span) -> Result<BufferInfo> {
        self.rest.buffer(name, device, span)
    }

    fn judged_device(&self) -> Option<usize> {
        self.rest.judged_device()
    }

    fn range_log(&self) -> Option<&RangeLog> {
        self.rest.range_log()
    }
}

/// A scope that refuses, with the reason, the names that a case has only once it has devices.
pub struct NoFacts<'a> {
    spec: &'a Spec,
    awaited: Cell<Option<usize>>,
}

impl NoFacts<'_> {
    /// The position of the last param that was asked for before it had a value.
    pub(super) fn awaited(&self) -> Option<usize> {
        self.awaited.get()
    }
}

fn too_early(name: &str, span: &Span, help: &str) -> Diagnostic {
    Diagnostic::error(Code::SpecName, format!("`{name}` is not known here")).at(span).help(help)
}

const SAME_EVERYWHERE: &str = "a suite has the same cases on every machine, so this key cannot read \
                               devices or buffers; use [requires], [let] or `when`";

impl Scope for NoFacts<'_> {
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>> {
        if FACTS.contains(&name) || self.spec.buffers.contains_key(name) {
            return Err(too_early(name, span, SAME_EVERYWHERE));
        }
        self.awaited.set(self.spec.params.get_index_of(name).or(self.awaited.get()));
        if self.spec.params.contains_key(name) || self.spec.matrix.contains_key(name) {
            let help = "a param may use other params but not itself, and an axis may use params \
                        and earlier axes; [let] may use them all";
            return Err(too_early(name, span, help));
        }
        Ok(None)
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn buffer(&self, name: &str, _: Option<i64>, span: &Span) -> Result<BufferInfo> {
        Err(too_early(name, span, SAME_EVERYWHERE))
    }
}
