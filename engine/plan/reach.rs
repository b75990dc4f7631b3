//! The memory that a launch may touch beyond its arguments: through pointers, and as variables.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Buffer, BufferId, Op, Reached, Region, Scenario, owner};
use crate::diagnostic::{Diagnostic, Findings};
use crate::kernel::Image;

/// For each buffer that holds pointers, the buffers that those may point into.
type Pointees = HashMap<BufferId, IndexMap<BufferId, Region>>;

/// Fills in what each launch reaches.
pub fn follow(scenario: &mut Scenario, errors: &mut Findings) {
    let buffers = &scenario.buffers;
    if buffers.iter().all(|buffer| !buffer.is_pointer && buffer.symbol.is_none()) {
        return;
    }
    let mut variables: HashMap<usize, Vec<Region>> = HashMap::new();
    let mut pointees = Pointees::new();
    for (id, buffer) in buffers.iter().enumerate() {
        if let Some(symbol) = buffer.symbol {
            variables.entry(symbol.load).or_default().push(whole(id, buffer));
        }
        if buffer.is_pointer {
            let targets = buffer.targets.iter().flatten().flatten();
            let known = pointees.entry(owner(buffers, id)).or_default();
            known.extend(targets.map(|to| (to.buffer, whole(to.buffer, &buffers[to.buffer]))));
        }
    }
    check_targets_stay(scenario, &pointees, errors);
    while spread(scenario, &variables, &mut pointees) {}
    for action in &mut scenario.actions {
        let Op::Launch(launch) = &mut action.op else { continue };
        let own = variables.get(&launch.load).map_or(&[][..], Vec::as_slice);
        let pointed_to = closure(launch.regions().into_iter().chain(own), &pointees);
        let reached = |is_variable| move |region| Reached { region, is_variable, may_write: true };
        launch.reaches = (own.iter().cloned().map(reached(true)))
            .chain(pointed_to.into_values().map(reached(false)))
            .collect();
    }
}

/// A kernel can move a pointer anywhere within its buffer.
fn whole(buffer: BufferId, Buffer { len, span, .. }: &Buffer) -> Region {
    Region { buffer, range: 0..*len, span: span.clone() }
}

/// All that the pointers in `start` lead to, at any depth.
fn closure<'a>(
    start: impl Iterator<Item = &'a Region>,
    pointees: &Pointees,
) -> IndexMap<BufferId, Region> {
    let mut pending: Vec<BufferId> = start.map(|region| region.buffer).collect();
    let mut found = IndexMap::new();
    while let Some(holder) = pending.pop() {
        for (&id, region) in pointees.get(&holder).into_iter().flatten() {
            pending.extend(found.insert(id, region.clone()).is_none().then_some(id));
        }
    }
    found
}

/// Pointers move by copies. A kernel may also store any that it has in a buffer of pointers with
/// no `init`. Says whether anything was learnt.
fn spread(
    scenario: &Scenario,
    variables: &HashMap<usize, Vec<Region>>,
    pointees: &mut Pointees,
) -> bool {
    let buffers = &scenario.buffers;
    let count = |pointees: &Pointees| pointees.values().map(IndexMap::len).sum::<usize>();
    let is_blank = |id: BufferId| {
        let mut members = buffers[id].fields().chain([id]).map(|member| &buffers[member]);
        members.any(|member| member.is_pointer && member.targets.is_none())
    };
    let before = count(pointees);
    for action in &scenario.actions {
        match &action.op {
            Op::Copy { from, to, .. } => {
                if let Some(copied) = pointees.get(&from.buffer).cloned() {
                    pointees.entry(to.buffer).or_default().extend(copied);
                }
            }
            Op::Launch(launch) => {
                let mut given = launch.regions();
                given.extend(variables.get(&launch.load).into_iter().flatten());
                let mut held = closure(given.iter().copied(), pointees);
                held.extend(given.iter().map(|r| (r.buffer, whole(r.buffer, &buffers[r.buffer]))));
                for &holder in held.keys().filter(|&&id| is_blank(id)) {
                    pointees.entry(holder).or_default().extend(held.clone());
                }
            }
            _ => {}
        }
    }
    count(pointees) > before
}

/// An address is taken once, before the first step.
fn check_targets_stay(scenario: &Scenario, pointees: &Pointees, errors: &mut Findings) {
    for action in &scenario.actions {
        if let Op::Alloc(region) = &action.op
            && pointees.values().any(|targets| targets.contains_key(&region.buffer))
        {
            let label = &scenario.buffers[region.buffer].label;
            let message = format!("a buffer of pointers holds the address of `{label}`");
            let help = "let it exist from the start, with no `alloc`";
            errors.add(Diagnostic::error("plan::lifetime", message).at(&action.span).help(help));
        }
    }
}

/// Holds each `symbol` buffer to its variable, now that the modules are compiled.
pub fn check_variables(scenario: &mut Scenario, images: &[Arc<Image>], errors: &mut Findings) {
    for action in &mut scenario.actions {
        if let Op::Launch(launch) = &mut action.op {
            let writable = images[scenario.loads[launch.load].unit].has_writable_variables;
            launch.reaches.iter_mut().for_each(|it| it.may_write = writable || !it.is_variable);
        }
    }
    for (id, buffer) in scenario.buffers.iter().enumerate() {
        let Some(symbol) = buffer.symbol else { continue };
        let variable = &images[scenario.loads[symbol.load].unit].variables[symbol.variable];
        let (name, label) = (&variable.name, &buffer.label);
        let is_written = || {
            let mut members = buffer.fields().chain([id]).map(|member| &scenario.buffers[member]);
            members.any(|member| member.init.is_some() || member.targets.is_some())
                || scenario.actions.iter().any(|action| match &action.op {
                    Op::Copy { to: region, .. } | Op::Fill { region, .. } => region.buffer == id,
                    _ => false,
                })
        };
        let held = buffer.type_name(&scenario.buffers);
        let (fault, help) = match (variable.element, variable.bytes) {
            (Some(element), _) if element.size() > 1 && element.to_string() != held => (
                format!("`{name}` holds {element}, but `{label}` holds {held}"),
                "give the buffer the variable's type".to_owned(),
            ),
            (_, Some(bytes)) if bytes != buffer.bytes() => (
                format!("`{name}` has {bytes} bytes, but `{label}` has {}", buffer.bytes()),
                format!("make its length {}, or check its type", bytes / buffer.stride()),
            ),
            _ if variable.read_only && is_written() => (
                format!("`{name}` is `const`, so kernels may never see what is written to it"),
                "only read it, or take away its `const`".to_owned(),
            ),
            _ => continue,
        };
        errors.add(Diagnostic::error("plan::symbol", fault).at(&buffer.span).help(help));
    }
}
