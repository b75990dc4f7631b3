//! Groups, `for`, `repeat`, `when` and `each` to a flat list of actions.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::context::{Context, Here};
use super::modules::Modules;
use super::ops::{self, Site};
use super::placement::{self, Mentions};
use crate::diagnostic::{Diagnostic, Findings, Span, Spanned, did_you_mean};
use crate::expr::{Expr, Reference, Sequence, Value};
use crate::plan::{Action, Check, Op};
use crate::spec::{Formula, Loop, Step, Text, Verb, integer_of};

const MAX_ACTIONS: usize = 2_000_000;
/// Counts also the turns that `when` leaves empty.
const MAX_TURNS: usize = 20_000_000;

#[derive(Default)]
pub struct Steps {
    pub actions: Vec<Action>,
    pub modules: Modules,
    /// Those of steps that `when` left out too, since other steps may still name them.
    ids: IndexMap<String, Span>,
    streams: IndexSet<String>,
}

pub fn flatten(context: Context, errors: &mut Findings) -> Steps {
    let mut walk =
        Walk { context, steps: Steps::default(), frames: Vec::new(), loops: Vec::new(), turns: 0 };
    walk.steps.declare_fixed_names(&context.spec.steps, errors);
    if let Err(found) = walk.all(&context.spec.steps) {
        errors.extend(found);
    }
    walk.steps.modules.check_unused(context, errors);
    walk.steps
}

impl Steps {
    fn declare_fixed_names(&mut self, steps: &[Step], errors: &mut Findings) {
        for step in steps {
            if let Some(id) = &step.id
                && let Some(name) = id.as_fixed()
            {
                errors.keep(self.declare_id(name, &id.span));
            }
            self.streams.extend(step.stream.as_ref().and_then(Text::as_fixed).cloned());
            if let Verb::Group(inner) = &step.verb {
                self.declare_fixed_names(inner, errors);
            }
        }
    }

    fn declare_id(&mut self, id: &str, span: &Span) -> Result<(), Diagnostic> {
        let first = self.ids.entry(id.to_owned()).or_insert_with(|| span.clone());
        if first == span {
            return Ok(());
        }
        Err(Diagnostic::error("spec::name", format!("two steps have the id `{id}`"))
            .at(span)
            .related(first, "the other")
            .help("rename one, or put both in a group with that id"))
    }

    /// Every `after` and `wait` must name something.
    pub fn check_references(&self, checks: &[Check], errors: &mut Findings) {
        let mut taken = HashMap::new();
        for action in &self.actions {
            taken.extend(action.ids.iter().map(|id| (id, ())));
            if let Op::Wait(Some(stream)) = &action.op
                && !self.streams.contains(stream)
                && !["null", "per_thread"].contains(&stream.as_str())
            {
                let known = self.streams.iter().map(String::as_str).chain(["device"]);
                let message = format!("no step is on a stream `{stream}`");
                let error = Diagnostic::error("plan::unknown_stream", message).at(&action.span);
                errors.add(error.help(did_you_mean(stream, known)));
            }
        }
        let checked_after = || checks.iter().filter_map(|check| check.after.as_ref());
        let error = |message, span| Diagnostic::error("plan::unknown_step", message).at(span);
        for Spanned { value: id, span } in
            self.actions.iter().flat_map(|a| &a.after).chain(checked_after())
        {
            if !self.ids.contains_key(id) {
                let help = did_you_mean(id, self.ids.keys());
                errors.add(error(format!("no step has the id `{id}`"), span).help(help));
            }
        }
        for Spanned { value: id, span } in checked_after() {
            if self.ids.contains_key(id) && !taken.contains_key(id) {
                let help = "give the expectation the same `when` as the step";
                errors.add(error(format!("`{id}` does not run in this case"), span).help(help));
            }
        }
    }
}

/// A step being expanded. It hands its keys down to the steps inside it.
struct Frame<'a> {
    step: &'a Step,
    /// Its device, where its loops depend on one and so it is expanded for each in turn.
    pinned: Option<usize>,
    /// Its `when`, where that must wait until a device is chosen.
    deferred: Option<&'a Formula>,
}

struct Walk<'a> {
    context: Context<'a>,
    steps: Steps,
    frames: Vec<Frame<'a>>,
    loops: Vec<(&'a str, Value)>,
    turns: usize,
}

/// A step stops at its first faulty turn, and the steps after it are still looked at.
type Expanded = Result<(), Vec<Diagnostic>>;

impl<'a> Walk<'a> {
    fn scope(&self, dev: Option<usize>) -> Here<'_> {
        self.context.scope(&self.loops, dev)
    }

    fn pinned(&self) -> Option<usize> {
        self.frames.iter().rev().find_map(|frame| frame.pinned)
    }

    fn all(&mut self, steps: &'a [Step]) -> Expanded {
        let mut errors = Vec::new();
        for step in steps {
            self.frames.push(Frame { step, pinned: None, deferred: None });
            errors.extend(self.step(step).err().unwrap_or_default());
            self.frames.pop();
            if self.is_over_limit() {
                break;
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    fn step(&mut self, step: &'a Step) -> Expanded {
        if !self.loops_depend_on_device(step) {
            return self.loops_from(step, 0);
        }
        let depth = self.frames.len() - 1;
        for device in self.devices(step)? {
            self.frames[depth].pinned = Some(device);
            self.loops_from(step, 0)?;
        }
        Ok(())
    }

    fn loops_depend_on_device(&self, step: &Step) -> bool {
        let scope = self.scope(Some(0));
        let mut references: Vec<Reference> =
            step.repeat.iter().flat_map(|count| count.references(&scope)).collect();
        for entry in step.loops.values() {
            let Loop::Written(field) = &entry.value else { continue };
            references.extend(field.substitutions());
            match field.get(&scope).as_deref() {
                Ok(Sequence::Range(start, end)) => {
                    references.extend([start, end].into_iter().flat_map(Expr::references));
                }
                Ok(Sequence::Array(array)) => references.extend(array.references()),
                Err(_) => {}
            }
        }
        Mentions::depends_on_device(references, &scope)
    }

    fn loops_from(&mut self, step: &'a Step, depth: usize) -> Expanded {
        let Some((name, written)) = step.loops.get_index(depth) else { return self.turn(step) };
        for value in sequence(&written.value, &self.scope(self.pinned()))? {
            self.count_turn(&written.span)?;
            self.loops.push((name, value));
            let expanded = self.loops_from(step, depth + 1);
            self.loops.pop();
            expanded?;
        }
        Ok(())
    }

    /// One turn of the step's loops.
    fn turn(&mut self, step: &'a Step) -> Expanded {
        let depth = self.frames.len() - 1;
        self.frames[depth].deferred = None;
        if let Some(when) = &step.when {
            let trial = self.scope(Some(0));
            if Mentions::depends_on_device(when.references(&trial), &trial) {
                self.frames[depth].deferred = Some(when);
            } else if !when.holds(&trial)? {
                self.declare_names_left_out(step);
                return Ok(());
            }
        }
        let scope = self.scope(self.pinned());
        for _ in 0..step.repeat.as_ref().map_or(Ok(1), |count| count.count(&scope))? {
            self.count_turn(&step.span)?;
            match &step.verb {
                Verb::Group(inner) => self.all(inner)?,
                _ => self.copies(step)?,
            }
        }
        Ok(())
    }

    /// What a step that does not run would have been called, as far as that can be told.
    fn declare_names_left_out(&mut self, step: &Step) {
        for device in 0..self.context.facts.count() {
            let scope = self.context.scope(&self.loops, Some(device));
            let render =
                |text: &Option<Text>| text.as_ref().and_then(|text| text.render(&scope).ok());
            if let (Some(name), Some(id)) = (render(&step.id), &step.id) {
                self.steps.ids.entry(name).or_insert_with(|| id.span.clone());
            }
            self.steps.streams.extend(render(&step.stream));
        }
    }

    fn is_over_limit(&self) -> bool {
        self.turns > MAX_TURNS || self.steps.actions.len() > MAX_ACTIONS
    }

    fn count_turn(&mut self, span: &Span) -> Result<(), Diagnostic> {
        self.turns += 1;
        if self.is_over_limit() {
            let message = format!("a case may have {MAX_ACTIONS} steps, from {MAX_TURNS} turns");
            return Err(Diagnostic::error("spec::limit", message).at(span).help("loop less often"));
        }
        Ok(())
    }

    fn devices(&self, step: &Step) -> Result<Range<usize>, Diagnostic> {
        for (depth, frame) in self.frames.iter().enumerate().rev() {
            if let Some(device) = frame.pinned {
                return Ok(device..device + 1);
            }
            if let Some(field) = &frame.step.device {
                let outer = self.frames[..depth].iter().rev().find_map(|frame| frame.pinned);
                return placement::stated(field, &self.scope(outer));
            }
        }
        let scope = self.scope(Some(0));
        let mut mentions = Mentions::new(&scope);
        ops::mention(&step.verb, &mut mentions, &scope);
        mentions.implied()
    }

    /// One action for each of the step's devices.
    fn copies(&mut self, step: &'a Step) -> Expanded {
        let first = self.steps.actions.len();
        for device in self.devices(step)? {
            let scope = self.context.scope(&self.loops, Some(device));
            let mut conditions = self.frames.iter().filter_map(|frame| frame.deferred);
            let unmet = conditions
                .find_map(|when| when.holds(&scope).map(|ok| (!ok).then_some(())).transpose());
            if unmet.transpose()?.is_some() {
                self.declare_names_left_out(step);
                continue;
            }
            let joins_previous = self.steps.actions.len() > first;
            let action = action(&self.frames, &scope, device, joins_previous, &mut self.steps)?;
            self.steps.actions.extend(action);
        }
        Ok(())
    }
}

fn sequence(written: &Loop, scope: &Here) -> Result<Box<dyn Iterator<Item = Value>>, Diagnostic> {
    let field = match written {
        Loop::Written(field) => field,
        Loop::Listed(entries) => {
            let values: Result<Vec<_>, _> =
                entries.iter().map(|entry| entry.value(scope)).collect();
            return Ok(Box::new(values?.into_iter()));
        }
    };
    let bound = |bound: &Expr| integer_of(&bound.eval(scope)?, bound.span());
    match &*field.get(scope)? {
        Sequence::Range(start, end) => Ok(Box::new(
            (bound(start)?..bound(end)?)
                .map(|index| i64::try_from(index).map_or(Value::Uint(index as u64), Value::Int)),
        )),
        Sequence::Array(array) => match array.eval(scope)? {
            Value::Array(values) => {
                Ok(Box::new((0..values.len()).map(move |at| values[at].clone())))
            }
            other => {
                Err(Diagnostic::error("spec::value", format!("cannot loop over {}", other.kind()))
                    .at(&field.span)
                    .help("write a range such as \"0..8\", or an array"))
            }
        },
    }
}

/// The action of the innermost of `frames`.
fn action(
    frames: &[Frame],
    scope: &Here,
    device: usize,
    joins_previous: bool,
    steps: &mut Steps,
) -> Result<Option<Action>, Vec<Diagnostic>> {
    let inside_out = || frames.iter().rev().map(|frame| frame.step);
    let Some(step) = inside_out().next() else { return Ok(None) };
    let outcomes = inside_out().find_map(|step| step.error.as_ref()).map(|list| {
        list.value.iter().map(|outcome| Ok(outcome.get(scope)?.into_owned())).collect()
    });
    let outcomes: Option<std::sync::Arc<[_]>> =
        Option::<Result<_, Diagnostic>>::transpose(outcomes)?;
    // `error = "${how}"` may come to just `success`, which is a step like any other.
    let outcomes =
        outcomes.filter(|outcomes| outcomes.iter().any(|outcome| outcome.0 != "success"));
    let site = Site { scope, device, must_fail: outcomes.is_some() };
    let Some(op) = site.op(&step.verb, &mut steps.modules)? else { return Ok(None) };

    let (mut ids, mut after) = (Vec::new(), Vec::new());
    for id in inside_out().filter_map(|step| step.id.as_ref()) {
        let name = id.render(scope)?;
        steps.declare_id(&name, &id.span)?;
        ids.push(name);
    }
    for id in inside_out().flat_map(|step| &step.after) {
        after.push(Spanned::new(id.render(scope)?, id.span.clone()));
    }
    let stream = stream(inside_out().find_map(|step| step.stream.as_ref()), &op, scope)?;
    steps.streams.extend(stream.clone());
    let joins_previous = joins_previous && matches!(op, Op::Launch(_)) && outcomes.is_none();
    let span = step.span.clone();
    Ok(Some(Action { op, span, device, stream, ids, after, outcomes, joins_previous }))
}

fn stream(written: Option<&Text>, op: &Op, scope: &Here) -> Result<Option<String>, Diagnostic> {
    let blocking = matches!(op, Op::Copy { blocking: true, .. } | Op::Fill { blocking: true, .. });
    let Some(written) = written else { return Ok(blocking.then(|| "null".to_owned())) };
    let name = written.render(scope)?;
    let refuse = |message: &str, help: &str| {
        Err(Diagnostic::error("plan::bad_stream", message).at(&written.span).help(help))
    };
    match op {
        Op::Alloc(_) | Op::Free(_) | Op::Wait(_) => Ok(None),
        _ if name == "device" || name.is_empty() => {
            refuse("a stream cannot have this name", "`wait` must tell it from the device")
        }
        _ if blocking && name != "null" => {
            refuse("a blocking call takes no stream", "remove `stream` or `blocking`")
        }
        _ => Ok(Some(name)),
    }
}
