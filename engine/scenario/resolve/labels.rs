//! Collects steps' ids and stream names, and checks the references to them.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::{EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned, did_you_mean};
use crate::scenario::{Action, Check};
use crate::spec::{Spec, Step, Text, with_inner_steps};

/// The runtime's own streams, which exist without any step being on them.
pub const BUILT_IN_STREAMS: &[&str] = &["null", "per_thread"];

/// Step ids and stream names, even of steps that `when` leaves out, as others may still name them.
#[derive(Default)]
pub struct Labels {
    ids: IndexMap<String, Span>,
    /// The ids of steps that were left out, with their `${}` replaced.
    unused_ids: HashSet<String>,
    streams: IndexSet<String>,
    /// The `stream` of each group around a `call`, with the call's device.
    streams_of_calls: IndexSet<(String, usize)>,
}

pub fn unknown_step<S: AsRef<str>>(
    id: &str,
    known: impl IntoIterator<Item = S>,
    span: &Span,
) -> Diagnostic {
    let error = Diagnostic::error(Code::PlanUnknownStep, format!("no step has the id `{id}`"));
    error.at(span).help(did_you_mean(id, known))
}

pub fn unknown_stream<'a>(
    name: &str,
    known: impl Iterator<Item = &'a str>,
    span: &Span,
) -> Diagnostic {
    let mut known = known.peekable();
    let help = match known.peek() {
        Some(_) => did_you_mean(name, known.chain(["device"])),
        None => "wait for `device`, or give this `stream` to a step or to a group around the calls"
            .to_owned(),
    };
    let message = format!("no step is on a stream `{name}`");
    Diagnostic::error(Code::PlanUnknownStream, message).at(span).help(help)
}

impl Labels {
    /// Collects the labels that have no `${}`. The others are added as the steps are resolved.
    pub fn written(spec: &Spec, errors: &mut Findings) -> Self {
        let mut labels = Self::default();
        let steps = with_inner_steps(&spec.steps);
        let ids = steps.iter().filter_map(|step| step.id.as_ref());
        for (name, id) in ids.filter_map(|id| Some((id.as_fixed()?, id))) {
            errors.keep(labels.declare_id(name, &id.span));
        }
        labels.streams.extend(steps.iter().filter_map(|s| s.stream.as_ref()?.as_fixed().cloned()));
        labels
    }

    pub fn declare_id(&mut self, id: &str, span: &Span) -> Result<()> {
        let first = self.ids.entry(id.to_owned()).or_insert_with(|| span.clone());
        if first == span {
            return Ok(());
        }
        Err(Diagnostic::error(Code::SpecName, format!("two steps have the id `{id}`"))
            .at(span)
            .related(first, "the other")
            .help("rename one, or put both in a group with that id"))
    }

    /// Records the labels of a step that does not run, as far as they can be rendered. Its ids stay
    /// free for a step that runs in its place.
    pub fn left_out(&mut self, step: &Step, scope: &EntryScope) {
        for step in with_inner_steps(std::slice::from_ref(step)) {
            let render = |text: &Option<Text>| text.as_ref()?.render(scope).ok();
            self.unused_ids.extend(render(&step.id));
            self.streams.extend(render(&step.stream));
        }
    }

    /// Records the `stream` of a group around a `call`, which may take that stream as an argument.
    pub fn declare_stream_of_call(&mut self, name: String, device: usize) {
        self.streams_of_calls.insert((name, device));
    }

    /// Every `after` must name a step, and a check's must name one that runs.
    pub fn check_afters(&self, actions: &[Action], checks: &[Check], errors: &mut Findings) {
        let running: HashSet<&String> = actions.iter().flat_map(|action| &action.ids).collect();
        let of_checks = || checks.iter().filter_map(|check| check.after.as_ref());
        let mut seen = HashSet::new();
        for Spanned { value: id, span } in actions.iter().flat_map(|a| &a.after).chain(of_checks())
        {
            if !self.is_known(id) && seen.insert(span) && !errors.is_full() {
                errors.add(unknown_step(id, self.ids.keys(), span));
            }
        }
        for Spanned { value: id, span } in of_checks() {
            if self.is_known(id) && !running.contains(id) {
                let message = format!("`{id}` does not run in this case");
                let help = "give the expectation the same `when` as the step";
                errors.add(Diagnostic::error(Code::PlanUnknownStep, message).at(span).help(help));
            }
        }
    }

    fn is_known(&self, id: &str) -> bool {
        self.ids.contains_key(id) || self.unused_ids.contains(id)
    }

    /// Every stream that a `wait` or a `call` names must be one that a step has.
    pub fn check_streams(&self, actions: &[Action], errors: &mut Findings) {
        let on_stream = || {
            let own = actions.iter().filter_map(|it| Some((it.stream.as_ref()?, it.device)));
            own.chain(self.streams_of_calls.iter().map(|(name, device)| (name, *device)))
        };
        let open: HashSet<(&String, usize)> = on_stream().collect();
        let some_device: IndexMap<&String, usize> = on_stream().collect();
        // For an `each` step, it is enough that one device has the stream.
        let mut uses: IndexMap<(&Span, &String), bool> = IndexMap::new();
        for action in actions {
            for stream in action.op.named_streams() {
                *uses.entry((&action.span, stream)).or_default() |=
                    open.contains(&(stream, action.device));
            }
        }
        for ((span, stream), is_open) in uses {
            if is_open || BUILT_IN_STREAMS.contains(&stream.as_str()) || errors.is_full() {
                continue;
            }
            if let Some(device) = some_device.get(stream) {
                let message = format!("this step's device has no stream `{stream}`");
                let error = Diagnostic::error(Code::PlanUnknownStream, message).at(span);
                errors.add(error.help(format!("streams are per device: add `device = {device}`")));
            } else if !self.streams.contains(stream) {
                let others = some_device.keys().copied().filter(|it| !self.streams.contains(*it));
                let known = self.streams.iter().chain(others);
                errors.add(unknown_stream(stream, known.map(String::as_str), span));
            }
        }
    }
}
