//! Finds the memory that a launch may use beyond its arguments: pointers' targets, and variables.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Action, Buffer, BufferId, LifetimeEvent, Op, Reached, Region, Scenario, Store, owner};
use crate::diagnostic::{Code, Diagnostic, Findings};
use crate::module::Image;
use crate::spec::Order;

/// For each buffer that holds pointers, the buffers that those may point into.
type Pointees = HashMap<BufferId, Regions>;
type Regions = IndexMap<BufferId, Region>;

/// Sets each launch's `reaches` to its module's variables and the buffers that pointers lead it to.
pub fn follow(scenario: &mut Scenario, errors: &mut Findings) {
    let buffers = &scenario.buffers;
    if buffers.iter().all(|buffer| !buffer.is_pointer && buffer.symbol.is_none()) {
        return;
    }
    let mut variables: HashMap<usize, Vec<Region>> = HashMap::new();
    let mut pointees = Pointees::new();
    for (id, buffer) in buffers.iter().enumerate() {
        if let Some(symbol) = buffer.symbol {
            variables.entry(symbol.load).or_default().push(entry(id, buffers).1);
        }
        if buffer.is_pointer {
            let targets = buffer.targets.iter().flatten().flatten();
            let known = pointees.entry(owner(buffers, id)).or_default();
            known.extend(targets.map(|to| entry(to.buffer, buffers)));
        }
    }
    check_targets_stay(scenario, &pointees, errors);
    // With `order = "explicit"`, steps may run out of file order, so repeat until nothing is new.
    let count = |pointees: &Pointees| pointees.values().map(IndexMap::len).sum::<usize>();
    loop {
        let known = count(&pointees);
        for copies in scenario.actions.chunk_by_mut(|_, next| next.joins_previous) {
            advance(copies, &scenario.buffers, &variables, &mut pointees);
        }
        if scenario.order == Order::Inferred || count(&pointees) == known {
            return;
        }
    }
}

/// Updates `pointees` and `reaches` for one step. `copies` are its actions on each device, which
/// run together, so each may see the pointers that the others store.
fn advance(
    copies: &mut [Action],
    buffers: &[Buffer],
    variables: &HashMap<usize, Vec<Region>>,
    pointees: &mut Pointees,
) {
    let mut launches = Vec::new();
    for action in copies {
        if let Some(Store { from: Some(from), to, .. }) = action.op.store()
            && let Some(copied) = pointees.get(&from.buffer).cloned()
        {
            pointees.entry(to.buffer).or_default().extend(copied);
        }
        if let Op::Launch(launch) = &mut action.op {
            let own = variables.get(&launch.load).map_or(&[][..], Vec::as_slice);
            let given = launch.regions().into_iter().chain(own);
            let given: Regions = given.map(|it| entry(it.buffer, buffers)).collect();
            let reached = closure(&given, pointees);
            launches.push((launch, own, given, reached));
        }
    }
    for (_, _, given, reached) in &launches {
        store_anywhere(given.iter().chain(reached), buffers, pointees);
    }
    for (launch, own, given, mut reached) in launches {
        // Add what the stored pointers lead to, except the buffers that the launch is given anyway.
        let shared = closure(&given, pointees).into_iter();
        reached.extend(shared.filter(|(id, _)| !given.contains_key(id)));
        let as_reached =
            |is_variable| move |region| Reached { region, is_variable, may_write: true };
        launch.reaches = (own.iter().cloned().map(as_reached(true)))
            .chain(reached.into_values().map(as_reached(false)))
            .collect();
    }
}

/// Records that a kernel may store a pointer to any `held` buffer in any that holds pointers. To
/// keep the cost linear, the first holder gets all the targets, and the others point to the first.
fn store_anywhere<'a>(
    held: impl Iterator<Item = (&'a BufferId, &'a Region)> + Clone,
    buffers: &[Buffer],
    pointees: &mut Pointees,
) {
    let holds_pointers =
        |&id: &BufferId| buffers[id].fields().chain([id]).any(|member| buffers[member].is_pointer);
    let mut holders = held.clone().map(|(&id, _)| id).filter(holds_pointers);
    let Some(first) = holders.next() else { return };
    pointees.entry(first).or_default().extend(held.map(|(&id, region)| (id, region.clone())));
    for holder in holders {
        pointees.entry(holder).or_default().extend([entry(first, buffers)]);
    }
}

/// The whole of `buffer` as a target, since a kernel can move a pointer anywhere within it.
fn entry(buffer: BufferId, buffers: &[Buffer]) -> (BufferId, Region) {
    let Buffer { len, span, .. } = &buffers[buffer];
    (buffer, Region { buffer, range: 0..*len, span: span.clone() })
}

/// All that the pointers in `start` lead to, at any depth.
fn closure(start: &Regions, pointees: &Pointees) -> Regions {
    let mut pending: Vec<BufferId> = start.keys().copied().collect();
    let mut found = Regions::new();
    while let Some(holder) = pending.pop() {
        for (&id, region) in pointees.get(&holder).into_iter().flatten() {
            pending.extend(found.insert(id, region.clone()).is_none().then_some(id));
        }
    }
    found
}

/// Refuses an `alloc` of a pointer's target, whose address is taken once, before the first step.
fn check_targets_stay(scenario: &Scenario, pointees: &Pointees, errors: &mut Findings) {
    for action in &scenario.actions {
        if let Some((LifetimeEvent::Allocates, region)) = action.op.lifetime_event()
            && pointees.values().any(|targets| targets.contains_key(&region.buffer))
        {
            let label = &scenario.buffers[region.buffer].label;
            let message = format!("a buffer of pointers holds the address of `{label}`");
            let help = "let it exist from the start, with no `alloc`";
            errors.add(Diagnostic::error(Code::PlanLifetime, message).at(&action.span).help(help));
        }
    }
}

/// Checks each `symbol` buffer against its compiled variable, and sets each reach's `may_write`.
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
            let mut stores = scenario.actions.iter().filter_map(|action| action.op.store());
            members.any(|member| member.init.is_some() || member.targets.is_some())
                || stores.any(|store| store.to.buffer == id)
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
        errors.add(Diagnostic::error(Code::PlanSymbol, fault).at(&buffer.span).help(help));
    }
}
