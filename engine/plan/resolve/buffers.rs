//! `[buffers]` to allocations, and references to regions of them.

use std::collections::HashMap;

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::context::{Context, Here, Local};
use super::data::{self, Target};
use super::placement;
use crate::diagnostic::{Diagnostic, Findings, Span, Spanned, did_you_mean};
use crate::expr::{BufferRef, Expr, Input};
use crate::plan::{Buffer, BufferId, Region};
use crate::spec::{self, Field, Memory, Placement, count_of, integer_of};

/// Leaves room for guards, and for sums of offsets.
const MAX_BYTES: usize = 1 << 62;
/// Initial values are made again on demand, by recursion through the buffers that they read.
const MAX_INIT_CHAIN: usize = 64;

#[derive(Default)]
pub struct BufferTable {
    pub buffers: Vec<Buffer>,
    /// A faulty declaration keeps its error, so that a use of it adds no second one.
    declared: HashMap<String, Result<Declared, Diagnostic>>,
}

#[derive(Clone, Copy)]
pub struct Declared {
    pub first: BufferId,
    pub per_device: bool,
}

impl BufferTable {
    pub fn get(&self, name: &str) -> Option<Declared> {
        self.declared.get(name)?.as_ref().ok().copied()
    }
}

/// Shapes come first and `init` second, so that an `init` may read any buffer.
pub fn declare(context: Context, errors: &mut Findings) -> BufferTable {
    let mut table = BufferTable::default();
    let mut written_as = Vec::new();
    for (name, entry) in &context.spec.buffers {
        if errors.is_full() {
            return table;
        }
        let first = table.buffers.len();
        let declared = shapes(Context { buffers: &table, ..context }, name, entry);
        let declared = declared.map(|(buffers, per_device)| {
            written_as.extend(buffers.iter().map(|_| (name, &entry.value)));
            table.buffers.extend(buffers);
            Declared { first, per_device }
        });
        errors.keep(declared.clone());
        table.declared.insert(name.clone(), declared);
    }
    for (id, (name, written)) in written_as.into_iter().enumerate() {
        let buffer = &table.buffers[id];
        let (Some(init), None, false) = (&written.init, &buffer.init, errors.is_full()) else {
            continue;
        };
        let scope = Context { buffers: &table, ..context }.scope(&[], Some(buffer.device));
        let target = Target { name, element: buffer.element, range: Some(0..buffer.len) };
        table.buffers[id].init = errors.keep(data::values(init, &target, &scope));
    }
    if errors.is_empty() {
        errors.keep(check_init_order(&table.buffers));
    }
    table
}

fn shapes(
    context: Context,
    name: &str,
    entry: &Spanned<spec::Buffer>,
) -> Result<(Vec<Buffer>, bool), Diagnostic> {
    let (devices, per_device) = match &entry.value.device {
        Some(field) => {
            let scope = context.scope(&[], None);
            let per_device = matches!(*field.get(&scope)?, Placement::Each);
            (placement::stated(field, &scope)?, per_device)
        }
        None => (0..1, false),
    };
    let buffers = devices.map(|device| {
        let label = if per_device { format!("{name}@{device}") } else { name.to_owned() };
        shape(name, label, entry, device, &context.scope(&[], Some(device)))
    });
    Ok((buffers.collect::<Result<_, _>>()?, per_device))
}

fn shape(
    name: &str,
    label: String,
    entry: &Spanned<spec::Buffer>,
    device: usize,
    scope: &Here,
) -> Result<Buffer, Diagnostic> {
    let written = &entry.value;
    let element = *written.element.get(scope)?;
    let (len, init) = match (&written.len, &written.init) {
        (Some(len), _) => (len.count(scope)?, None),
        (None, init) => {
            let target = Target { name, element, range: None };
            let listed = init.as_ref().map(|init| data::listed(init, &target, scope));
            let Some(bytes) = listed.transpose()?.flatten() else {
                let error = Diagnostic::error("spec::missing_key", format!("`{name}` needs `len`"));
                return Err(error.at(&entry.span).help("only an array or a file gives a length"));
            };
            (bytes.len() / element.size(), Some(crate::plan::Values::Listed { first: 0, bytes }))
        }
    };
    if len > MAX_BYTES / element.size() {
        let message = format!("no memory can hold {len} elements of {element}");
        let span = written.len.as_ref().map_or(&entry.span, |len| len.span());
        return Err(Diagnostic::error("spec::limit", message).at(span).help("use a smaller `len`"));
    }
    let memory =
        written.memory.as_ref().map_or(Ok(Memory::Device), |m| m.get(scope).map(|m| *m))?;
    if let Some(coherent) = written.coherent.as_ref().filter(|_| memory != Memory::Pinned) {
        let error = Diagnostic::error("spec::misplaced_key", "`coherent` is for pinned memory");
        return Err(error.at(coherent.span()).help("add `memory = \"pinned\"`, or remove it"));
    }
    Ok(Buffer {
        label,
        span: entry.span.clone(),
        element,
        len,
        memory,
        coherent: written.coherent.as_ref().map(|flag| flag.holds(scope)).transpose()?,
        device,
        init,
        poisoned: true,
        guarded: written.guard.as_ref().map_or(Ok(true), |guard| guard.holds(scope))?,
    })
}

fn check_init_order(buffers: &[Buffer]) -> Result<(), Diagnostic> {
    let inputs = |id: usize| buffers[id].init.as_ref().map_or(&[][..], |init| init.inputs());
    let mut graph = DiGraph::<(), ()>::new();
    for (id, buffer) in buffers.iter().enumerate() {
        require_init(inputs(id).iter(), buffers, &buffer.span)?;
        let edge = |input: &Input| (NodeIndex::new(input.buffer), NodeIndex::new(id));
        graph.extend_with_edges(inputs(id).iter().map(edge));
    }
    let tangled = |id: usize, fault: String| {
        let Buffer { label, span, .. } = &buffers[id];
        Diagnostic::error("plan::cycle", format!("the `init` of `{label}` {fault}"))
            .at(span)
            .help("write it as an expression of `i`, or name the shared part in [let]")
    };
    let sorted = toposort(&graph, None)
        .map_err(|cycle| tangled(cycle.node_id().index(), "reads itself, in a cycle".to_owned()))?;
    let mut depths = vec![0; buffers.len()];
    for id in sorted.into_iter().map(NodeIndex::index) {
        depths[id] = inputs(id).iter().map(|input| depths[input.buffer] + 1).max().unwrap_or(0);
        if depths[id] > MAX_INIT_CHAIN {
            return Err(tangled(id, format!("goes through over {MAX_INIT_CHAIN} other buffers")));
        }
    }
    Ok(())
}

/// Each of `inputs` is read for its initial values, so it must have some.
pub fn require_init<'a>(
    mut inputs: impl Iterator<Item = &'a Input>,
    buffers: &[Buffer],
    span: &Span,
) -> Result<(), Diagnostic> {
    let Some(input) = inputs.find(|input| buffers[input.buffer].init.is_none()) else {
        return Ok(());
    };
    let Buffer { label, span: declaration, .. } = &buffers[input.buffer];
    Err(Diagnostic::error("plan::no_init", format!("`{label}` has no initial values to read"))
        .at(span)
        .related(declaration, "declared without `init`")
        .help("give it an `init`"))
}

impl Local<'_> {
    pub fn find_buffer(
        &self,
        name: &str,
        device: Option<i128>,
        span: &Span,
    ) -> Result<BufferId, Diagnostic> {
        let Context { spec, facts, buffers: table, .. } = self.context;
        let error = |message: String| Diagnostic::error("plan::unknown_buffer", message).at(span);
        let Declared { first, per_device } = match table.declared.get(name) {
            Some(declared) => declared.clone()?,
            None if spec.buffers.contains_key(name) => {
                let help = "a buffer's `len` may use only the buffers above it; use a param";
                return Err(error(format!("`{name}` is not known yet")).help(help));
            }
            None => {
                let help = did_you_mean(name, spec.buffers.keys());
                return Err(error(format!("unknown buffer `{name}`")).help(help));
            }
        };
        let home = table.buffers[first].device;
        match device.map(|index| facts.device(index, span)).transpose()? {
            Some(device) if per_device => Ok(first + device),
            None if per_device => Ok(first + self.own_device(name, span)?),
            Some(device) if device != home => {
                let error = error(format!("`{name}` is on device {home}, not {device}"));
                Err(error.help("declare it with `device = \"each\"`, or drop the `@`"))
            }
            _ => Ok(first),
        }
    }
}

/// `may_overrun` lets a slice of device memory pass its end, for the runtime to refuse.
pub fn region(
    field: &Field<BufferRef>,
    scope: &Here,
    may_overrun: bool,
) -> Result<Region, Diagnostic> {
    region_of(&*field.get(scope)?, &field.span, scope, may_overrun)
}

pub fn region_of(
    reference: &BufferRef,
    span: &Span,
    scope: &Here,
    may_overrun: bool,
) -> Result<Region, Diagnostic> {
    let BufferRef { name, device, slice } = reference;
    let device = device.as_ref().map(|index| integer_of(&index.eval(scope)?, index.span()));
    let id = scope.rest().find_buffer(&name.value, device.transpose()?, &name.span)?;
    let buffer = &scope.rest().context.buffers.buffers[id];
    let bound = |bound: &Option<Expr>, default| match bound {
        Some(bound) => count_of(&bound.eval(scope)?, bound.span()),
        None => Ok(default),
    };
    let range = match slice {
        Some((start, end)) => bound(start, 0)?..bound(end, buffer.len)?,
        None => 0..buffer.len,
    };
    let limit = match may_overrun && buffer.memory == Memory::Device {
        true => MAX_BYTES / buffer.element.size(),
        false => buffer.len,
    };
    if range.start > range.end || range.end > limit {
        let Buffer { label, len, .. } = buffer;
        let message = format!("{range:?} is not a slice of `{label}`, whose length is {len}");
        let help = format!("a slice is half open, so keep it within 0..{len}");
        return Err(Diagnostic::error("plan::bad_slice", message).at(span).help(help));
    }
    Ok(Region { buffer: id, range, span: span.clone() })
}
