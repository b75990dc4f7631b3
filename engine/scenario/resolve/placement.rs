//! Decides which devices a step or an expectation runs on.

use std::collections::HashSet;
use std::ops::Range;

use super::{Context, EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic};
use crate::expr::{BufferRef, Expr, Reference, Value};
use crate::spec::{Field, Formula, Placement, integer_of};

/// The devices that a `device` key names.
pub fn stated(field: &Field<Placement>, scope: &EntryScope) -> Result<Range<usize>> {
    let facts = scope.context().facts;
    match &*field.get(scope)? {
        Placement::Each => Ok(facts.all()),
        Placement::At(index) => {
            let device =
                facts.device(integer_of(&index.eval(scope)?, &field.span)?, &field.span)?;
            Ok(device..device + 1)
        }
    }
}

/// What is known of a `when` before the entry's devices are chosen.
pub enum Condition<'a> {
    Always,
    /// False on every device. The entry is not resolved, so it may name a device that is missing.
    Never,
    ByDevice(&'a Formula),
}

impl<'a> Condition<'a> {
    pub fn of(
        when: &'a Option<Formula>,
        context: Context,
        loops: &[(&str, Value)],
    ) -> Result<Self> {
        let Some(when) = when else { return Ok(Self::Always) };
        let on = |device| context.scope(loops, Some(device));
        if !Mentions::depends_on_device(when.references(&on(0)), &on(0)) {
            return Ok(if when.holds(&on(0))? { Self::Always } else { Self::Never });
        }
        let is_never = (0..context.facts.count()).all(|at| when.holds(&on(at)) == Ok(false));
        Ok(if is_never { Self::Never } else { Self::ByDevice(when) })
    }
}

/// Whether `when` holds on the scope's device. `is_by_default` means that device was only implied.
pub fn applies(when: &Formula, scope: &EntryScope, is_by_default: bool) -> Result<bool> {
    if when.holds(scope)? {
        return Ok(true);
    }
    let mut mentions = Mentions::new(scope);
    mentions.add_formulas([when]);
    if is_by_default && mentions.references.iter().any(|reference| reference.name == "dev") {
        // The entry is meant for another device, and would silently run on none.
        let message = "this picks devices by `dev`, but the entry has no `device` to pick from";
        let error = Diagnostic::error(Code::PlanNoDevice, message).at(when.span());
        return Err(error.help("add `device = \"each\"`"));
    }
    Ok(false)
}

/// The names that an entry uses, in the order written, with each `[let]` name expanded.
///
/// Keys are evaluated as if on device 0. A key that fails is ignored here, and is reported when the
/// entry itself is resolved.
pub struct Mentions<'a> {
    scope: &'a EntryScope<'a>,
    references: Vec<Reference>,
    expanded: HashSet<String>,
}

impl<'a> Mentions<'a> {
    pub fn new(scope: &'a EntryScope<'a>) -> Self {
        Self { scope, references: Vec::new(), expanded: HashSet::new() }
    }

    pub fn add(&mut self, mut references: Vec<Reference>) {
        references.reverse();
        while let Some(reference) = references.pop() {
            match self.scope.context().spec.lets.get(&reference.name) {
                Some(formula) if self.expanded.insert(reference.name.clone()) => {
                    references.extend(formula.value.references(self.scope).into_iter().rev());
                }
                Some(_) => {}
                None => self.references.push(reference),
            }
        }
    }

    pub fn add_formulas<'f>(&mut self, formulas: impl IntoIterator<Item = &'f Formula>) {
        for formula in formulas {
            self.add(formula.references(self.scope));
        }
    }

    pub fn add_buffer(&mut self, field: &Field<BufferRef>) {
        if let Ok(reference) = field.get(self.scope) {
            // Substitution hides the `dev` in `a@${dev}`, so add a bare `a`: each device's own.
            if Self::depends_on_device(field.substitutions(), self.scope) {
                let name = reference.name.clone();
                self.add(vec![Reference { name: name.value, device: None, span: name.span }]);
            }
            self.add_reference(&reference);
        }
    }

    pub fn add_reference(&mut self, BufferRef { name, device, slice, .. }: &BufferRef) {
        let (name, span) = (name.value.clone(), name.span.clone());
        self.add(vec![Reference { name, device: device.clone(), span }]);
        for bound in slice.iter().flat_map(|(start, end)| [start, end]).flatten() {
            self.add(bound.references());
        }
    }

    pub fn depends_on_device(references: Vec<Reference>, scope: &EntryScope) -> bool {
        let mut mentions = Mentions::new(scope);
        mentions.add(references);
        mentions.names_own_buffer()
            || mentions.references.iter().any(|name| matches!(&*name.name, "dev" | "device"))
    }

    /// Whether a per-device buffer is named without `@`, which means the entry's own copy.
    fn names_own_buffer(&self) -> bool {
        let table = self.scope.context().buffers;
        self.references.iter().any(|reference| {
            reference.device.is_none() && table.get(&reference.name).is_some_and(|b| b.per_device)
        })
    }

    /// The devices of an entry that has no `device`: all of them if it names a per-device buffer
    /// without `@`, else that of its first buffer in device memory, else device 0.
    pub fn implied(&self) -> Result<Range<usize>> {
        let local = self.scope.rest();
        if self.names_own_buffer() {
            return Ok(0..local.context.facts.count());
        }
        let mut first = None;
        for Reference { name, device, span } in &self.references {
            let uses_dev = |index: &Expr| Self::depends_on_device(index.references(), self.scope);
            if device.as_ref().is_some_and(uses_dev) {
                // Defaulting to device 0 would silently leave the other devices untested.
                let message = format!("this picks `{name}` by `dev`, but the entry has no device");
                let help = "add `device = \"each\"`, or the index of one device";
                return Err(Diagnostic::error(Code::PlanNoDevice, message).at(span).help(help));
            }
            let index =
                device.as_ref().and_then(|at| integer_of(&at.eval(self.scope).ok()?, span).ok());
            if local.context.buffers.get(name).is_some()
                && let Ok(id) = local.find_buffer(name, index, span)
                && local.context.buffers.buffers[id].memory.is_on_device()
            {
                first.get_or_insert(local.context.buffers.buffers[id].device);
            }
        }
        let device = first.unwrap_or(0);
        Ok(device..device + 1)
    }
}
