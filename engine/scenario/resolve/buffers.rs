//! Resolves `[buffers]` to allocations, and references such as `a@1[0..4]` to regions.

use std::collections::HashMap;
use std::ops::Range;

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::data::{self, DataTarget};
use super::shapes::{MAX_BYTES, Place, shape};
use super::{Context, EntryNames, EntryScope, Result, placement, pointers};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned, did_you_mean};
use crate::expr::{BufferRef, Expr, Input};
use crate::scenario::{Buffer, BufferId, Layout, Region};
use crate::spec::{self, Field, Initial, Member, Memory, Placement, count_of, integer_of};

/// Limits how deep `init`s may read each other, because they are recomputed by recursion.
const MAX_INIT_CHAIN: usize = 64;

#[derive(Default)]
pub struct BufferTable {
    pub buffers: Vec<Buffer>,
    /// A faulty declaration keeps its error, so that using the buffer adds no second error.
    declared: HashMap<String, Result<Declared>>,
}

#[derive(Clone, Copy)]
pub struct Declared {
    pub first: BufferId,
    pub per_device: bool,
    copies: usize,
}

impl BufferTable {
    pub fn get(&self, name: &str) -> Option<Declared> {
        self.declared.get(name)?.as_ref().ok().copied()
    }

    /// The buffers of this name: one, or one for each device.
    pub fn copies_of(&self, name: &str) -> Range<BufferId> {
        self.get(name).map_or(0..0, |declared| declared.first..declared.first + declared.copies)
    }
}

/// Resolves `[buffers]`. All types and lengths come first, so that an `init` may read any buffer.
pub fn declare(context: Context, errors: &mut Findings) -> BufferTable {
    let mut table = BufferTable::default();
    for (name, entry) in &context.spec.buffers {
        if errors.is_full() {
            return table;
        }
        let declared = shapes(Context { buffers: &table, ..context }, name, entry);
        let declared = declared.map(|(buffers, declared)| {
            table.buffers.extend(buffers);
            declared
        });
        errors.keep(declared.clone());
        table.declared.insert(name.clone(), declared);
    }
    for (name, entry) in &context.spec.buffers {
        for copy in table.copies_of(name) {
            let mut ids = Vec::from_iter(table.buffers[copy].fields());
            ids.push(copy);
            for (id, (field, member, _)) in ids.into_iter().zip(entry.value.members(&entry.span)) {
                if !errors.is_full() {
                    let name = field.map_or(name.clone(), |field| format!("{name}.{field}"));
                    errors.keep(initialise(context, &mut table, id, &name, member));
                }
            }
        }
    }
    if errors.is_empty() {
        errors.keep(check_init_order(&table.buffers));
    }
    table
}

fn initialise(
    context: Context,
    table: &mut BufferTable,
    id: BufferId,
    name: &str,
    member: &Member,
) -> Result<()> {
    let (context, buffer) = (Context { buffers: table, ..context }, &table.buffers[id]);
    match &member.init {
        Some(Initial::Data(data)) if buffer.init.is_none() => {
            let target = DataTarget { name, element: buffer.element, range: Some(0..buffer.len) };
            let values = data::values(data, &target, &context.scope(&[], Some(buffer.device)))?;
            table.buffers[id].init = Some(values);
        }
        Some(Initial::Pointers { entries, is_listed }) => {
            let targets = pointers::targets(context, buffer, entries, *is_listed)?;
            table.buffers[id].targets = Some(targets);
        }
        _ => {}
    }
    Ok(())
}

/// The buffers of one entry: each device's copy, and then the fields of each copy.
fn shapes(
    context: Context,
    name: &str,
    entry: &Spanned<spec::Buffer>,
) -> Result<(Vec<Buffer>, Declared)> {
    let (devices, per_device) = match &entry.value.device {
        Some(field) => {
            let scope = context.scope(&[], None);
            let per_device = matches!(*field.get(&scope)?, Placement::Each);
            (placement::stated(field, &scope)?, per_device)
        }
        None => (0..1, false),
    };
    let (first, copies) = (context.buffers.buffers.len(), devices.len());
    let (mut buffers, mut fields) = (Vec::new(), Vec::new());
    for device in devices {
        let label = if per_device { format!("{name}@{device}") } else { name.to_owned() };
        let place =
            Place { own: first + buffers.len(), first_field: first + copies + fields.len() };
        let (buffer, own_fields) =
            shape((name, &label), entry, (device, place), &context.scope(&[], Some(device)))?;
        buffers.push(buffer);
        fields.extend(own_fields);
    }
    buffers.extend(fields);
    Ok((buffers, Declared { first, per_device, copies }))
}

fn check_init_order(buffers: &[Buffer]) -> Result<()> {
    let inputs = |id: usize| buffers[id].init.as_ref().map_or(&[][..], |init| init.inputs());
    let mut graph = DiGraph::<(), ()>::new();
    for (id, buffer) in buffers.iter().enumerate() {
        require_init(inputs(id).iter(), buffers, &buffer.span)?;
        let edge = |input: &Input| (NodeIndex::new(input.buffer), NodeIndex::new(id));
        graph.extend_with_edges(inputs(id).iter().map(edge));
    }
    let refuse = |id: usize, fault: String| {
        let Buffer { label, span, .. } = &buffers[id];
        Diagnostic::error(Code::PlanCycle, format!("the `init` of `{label}` {fault}"))
            .at(span)
            .help("write it as an expression of `i`, or name the shared part in [let]")
    };
    let sorted = toposort(&graph, None)
        .map_err(|cycle| refuse(cycle.node_id().index(), "reads itself, in a cycle".to_owned()))?;
    let mut depths = vec![0; buffers.len()];
    for id in sorted.into_iter().map(NodeIndex::index) {
        depths[id] = inputs(id).iter().map(|input| depths[input.buffer] + 1).max().unwrap_or(0);
        if depths[id] > MAX_INIT_CHAIN {
            return Err(refuse(id, format!("goes through over {MAX_INIT_CHAIN} other buffers")));
        }
    }
    Ok(())
}

/// Refuses a read of the initial values of a buffer that has no `init`.
pub fn require_init<'a>(
    mut inputs: impl Iterator<Item = &'a Input>,
    buffers: &[Buffer],
    span: &Span,
) -> Result<()> {
    let Some(input) = inputs.find(|input| buffers[input.buffer].init.is_none()) else {
        return Ok(());
    };
    let Buffer { label, span: declaration, .. } = &buffers[input.buffer];
    Err(Diagnostic::error(Code::PlanNoInit, format!("`{label}` has no initial values to read"))
        .at(span)
        .related(declaration, "declared without `init`")
        .help("give it an `init`"))
}

impl EntryNames<'_> {
    pub fn find_buffer(&self, name: &str, device: Option<i128>, span: &Span) -> Result<BufferId> {
        let Context { spec, facts, buffers: table, .. } = self.context;
        let error = |message: String| Diagnostic::error(Code::PlanUnknownBuffer, message).at(span);
        let Declared { first, per_device, .. } = match table.declared.get(name) {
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

/// The region that `field` names. With `may_overrun`, a slice of device memory may pass the
/// buffer's end, so that a step can test that the runtime refuses it.
pub fn region(field: &Field<BufferRef>, scope: &EntryScope, may_overrun: bool) -> Result<Region> {
    region_of(&*field.get(scope)?, &field.span, scope, may_overrun)
}

/// A contiguous region, which most steps need. A field of a buffer of structs is refused.
pub fn region_of(
    reference: &BufferRef,
    span: &Span,
    scope: &EntryScope,
    may_overrun: bool,
) -> Result<Region> {
    let region = elements_of(reference, span, scope, may_overrun)?;
    let Some(field) = &reference.field else { return Ok(region) };
    let error = Diagnostic::error(Code::PlanBadSlice, "a field has no memory of its own");
    let help = "name the whole buffer; only an expectation or a `save` takes a field";
    Err(error.at(&field.span).help(help))
}

fn field_of(buffer: &Buffer, field: &Spanned<String>) -> Result<BufferId> {
    let fields = match &buffer.layout {
        Layout::Structs { fields, .. } => &fields[..],
        _ => &[],
    };
    fields.iter().find(|(name, _)| *name == field.value).map(|(_, id)| *id).ok_or_else(|| {
        let message = format!("`{}` has no field `{}`", buffer.label, field.value);
        let help = match fields {
            [] => "only a buffer with `fields` has any".to_owned(),
            _ => did_you_mean(&field.value, fields.iter().map(|(name, _)| name)),
        };
        Diagnostic::error(Code::PlanUnknownBuffer, message).at(&field.span).help(help)
    })
}

/// Like [`region_of`], but the reference may name a field.
pub fn elements_of(
    reference: &BufferRef,
    span: &Span,
    scope: &EntryScope,
    may_overrun: bool,
) -> Result<Region> {
    let BufferRef { name, device, field, slice } = reference;
    let device = device.as_ref().map(|index| integer_of(&index.eval(scope)?, index.span()));
    let mut id = scope.rest().find_buffer(&name.value, device.transpose()?, &name.span)?;
    if let Some(field) = field {
        id = field_of(&scope.buffers()[id], field)?;
    }
    let buffer = &scope.buffers()[id];
    let bound = |bound: &Option<Expr>, default| match bound {
        Some(bound) => count_of(&bound.eval(scope)?, bound.span()),
        None => Ok(default),
    };
    let range = match slice {
        Some((start, end)) => bound(start, 0)?..bound(end, buffer.len)?,
        None => 0..buffer.len,
    };
    let limit = match may_overrun && buffer.memory == Memory::Device {
        true => MAX_BYTES / buffer.stride(),
        false => buffer.len,
    };
    if range.start > range.end || range.end > limit {
        let Buffer { label, len, .. } = buffer;
        let message = format!("{range:?} is not a slice of `{label}`, whose length is {len}");
        let help = format!("a slice is half open, so keep it within 0..{len}");
        return Err(Diagnostic::error(Code::PlanBadSlice, message).at(span).help(help));
    }
    Ok(Region { buffer: id, range, span: span.clone() })
}
