//! The scope in which a case's expressions are evaluated once the case has devices.

use std::cell::Cell;
use std::ops::Range;

use indexmap::IndexSet;

use super::{BufferTable, Result};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::expr::{Binding, BufferInfo, RangeLog, Scope, Value};
use crate::scenario::{Action, Assignment, Buffer, BufferId, Layout, PlanEnvironment};
use crate::spec::{Case, FACTS, Names, Spec};
use crate::target::BackendKind;

/// The values of `runtime` and `device` for a case, and a record of how its expressions use them.
pub struct CaseDevices<'a> {
    pub assignment: &'a Assignment<'a>,
    runtime: Value,
    devices: Vec<Value>,
    /// Whether the case has used `each` or `devices`, so that every device must be reserved for it.
    spans_all: Cell<bool>,
    /// Each range with constant bounds that the case evaluates, in any iteration and on any device.
    pub ranges: RangeLog,
}

impl<'a> CaseDevices<'a> {
    pub fn new(assignment: &'a Assignment<'a>) -> Self {
        let devices =
            (0..assignment.ordinals.len()).map(|at| assignment.device_value(at)).collect();
        let (spans_all, ranges) = Default::default();
        Self { assignment, runtime: assignment.runtime_value(), devices, spans_all, ranges }
    }

    pub fn count(&self) -> usize {
        self.devices.len()
    }

    /// The indices of all logical devices. Calling this makes [`Self::held`] reserve them all.
    pub fn all(&self) -> Range<usize> {
        self.spans_all.set(true);
        0..self.count()
    }

    /// The physical devices to reserve for a case that has these actions and buffers.
    pub fn held(&self, actions: &[Action], buffers: &[Buffer]) -> Vec<usize> {
        let named = actions.iter().map(|it| it.device).chain(buffers.iter().map(|it| it.device));
        let Assignment { least, ordinals, .. } = self.assignment;
        let count = match self.spans_all.get() {
            true => self.count(),
            false => named.map(|device| device + 1).fold(*least, usize::max),
        };
        IndexSet::<usize>::from_iter(ordinals.iter().copied().take(count)).into_iter().collect()
    }

    pub fn backend(&self) -> BackendKind {
        self.assignment.machine.runtime.backend
    }

    /// Checks that `index` is one of the case's logical devices, and returns it.
    pub fn device(&self, index: i128, span: &Span) -> Result<usize> {
        usize::try_from(index).ok().filter(|&device| device < self.count()).ok_or_else(|| {
            let message = format!("there is no device {index}: `devices` is {}", self.count());
            let help = "devices count from 0; a spec that needs more says so with \
                        `devices` in [requires], and is then skipped where there are too few";
            Diagnostic::error(Code::PlanNoDevice, message).at(span).help(help)
        })
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub spec: &'a Spec,
    pub case: &'a Case,
    pub environment: &'a dyn PlanEnvironment,
    pub facts: &'a CaseDevices<'a>,
    pub buffers: &'a BufferTable,
}

/// All the names that one entry of a spec can use: params, `[let]`, loops, devices and buffers.
pub type EntryScope<'a> = Names<'a, EntryNames<'a>>;

impl<'a> EntryScope<'a> {
    pub fn context(&self) -> Context<'a> {
        self.rest().context
    }

    pub fn buffers(&self) -> &'a [Buffer] {
        &self.context().buffers.buffers
    }
}

impl<'a> Context<'a> {
    pub fn scope(self, loops: &'a [(&'a str, Value)], dev: Option<usize>) -> EntryScope<'a> {
        let local = EntryNames { context: self, loops, dev, is_judged: false };
        Names::new(self.spec, &self.case.constants, local)
    }

    /// The scope of a check's expression, which may use measurements such as `seconds()`.
    pub fn judged_scope(self, dev: usize) -> EntryScope<'a> {
        let local = EntryNames { context: self, loops: &[], dev: Some(dev), is_judged: true };
        Names::new(self.spec, &self.case.constants, local)
    }
}

/// The names that depend on where an entry runs: its loops, its device, and the buffers.
pub struct EntryNames<'a> {
    pub context: Context<'a>,
    loops: &'a [(&'a str, Value)],
    /// The value of `dev`, or `None` in a key that is read before a device is chosen.
    pub dev: Option<usize>,
    is_judged: bool,
}

impl EntryNames<'_> {
    pub fn own_device(&self, name: &str, span: &Span) -> Result<usize> {
        self.dev.ok_or_else(|| {
            let message = format!("`{name}` is not known here, since no device is chosen yet");
            let help = "give the entry a `device` that does not depend on it";
            Diagnostic::error(Code::SpecName, message).at(span).help(help)
        })
    }
}

impl Scope for EntryNames<'_> {
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>> {
        let Context { spec, facts, .. } = self.context;
        Ok(Some(Binding::Value(match name {
            "dev" => Value::Int(self.own_device(name, span)? as i64),
            "devices" => Value::Int(facts.all().len() as i64),
            "device" => facts.devices[self.own_device(name, span)?].clone(),
            "backend" => Value::Text(facts.backend().name().into()),
            "runtime" => facts.runtime.clone(),
            _ => match self.loops.iter().find(|(other, _)| *other == name) {
                Some((_, value)) => value.clone(),
                None => return Ok(spec.buffers.contains_key(name).then_some(Binding::Buffer)),
            },
        })))
    }

    fn judged_device(&self) -> Option<usize> {
        self.dev.filter(|_| self.is_judged)
    }

    fn range_log(&self) -> Option<&RangeLog> {
        Some(&self.context.facts.ranges)
    }

    fn names(&self) -> Vec<String> {
        let buffers = self.context.spec.buffers.keys().map(String::as_str);
        let loops = self.loops.iter().map(|(name, _)| *name);
        let built_in = FACTS.iter().copied();
        loops.chain(buffers).chain(built_in).map(str::to_owned).collect()
    }

    fn buffer(&self, name: &str, device: Option<i64>, span: &Span) -> Result<BufferInfo> {
        let id = self.find_buffer(name, device.map(i128::from), span)?;
        Ok(info(&self.context.buffers.buffers, id))
    }
}

fn info(buffers: &[Buffer], id: BufferId) -> BufferInfo {
    let Buffer { label, element, len, layout, .. } = &buffers[id];
    let fields = match layout {
        Layout::Structs { fields, .. } => {
            fields.iter().map(|(name, field)| (name.clone(), info(buffers, *field))).collect()
        }
        _ => Vec::new(),
    };
    BufferInfo { id, label: label.clone(), element: *element, len: *len, fields }
}
