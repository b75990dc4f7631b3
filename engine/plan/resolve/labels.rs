//! The ids and stream names that steps have, and what refers to them.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::context::Here;
use crate::diagnostic::{Diagnostic, Findings, Span, Spanned, did_you_mean};
use crate::plan::{Action, Check, Op};
use crate::spec::{Spec, Step, Text, Verb};

/// The runtime's own, which need no step to make them.
const BUILT_IN_STREAMS: &[&str] = &["null", "per_thread"];

/// It holds those of steps that are left out too, since other steps may still name them.
#[derive(Default)]
pub struct Labels {
    ids: IndexMap<String, Span>,
    /// Those with a `${}` that no step came to have.
    unused_ids: HashSet<String>,
    streams: IndexSet<String>,
}

fn with_inner_steps(steps: &[Step]) -> Vec<&Step> {
    let family = |step| match step {
        &Step { verb: Verb::Group(ref inner), .. } => {
            [vec![step], with_inner_steps(inner)].concat()
        }
        _ => vec![step],
    };
    steps.iter().flat_map(family).collect()
}

impl Labels {
    /// The labels that are written out in full. Where those are all that there are, references
    /// to them are checked at once, even those that this case leaves out.
    pub fn written(spec: &Spec, errors: &mut Findings) -> Self {
        let mut labels = Self::default();
        let steps = with_inner_steps(&spec.steps);
        let ids = || steps.iter().filter_map(|step| step.id.as_ref());
        for (name, id) in ids().filter_map(|id| Some((id.as_fixed()?, id))) {
            errors.keep(labels.declare_id(name, &id.span));
        }
        labels.streams.extend(steps.iter().filter_map(|s| s.stream.as_ref()?.as_fixed().cloned()));
        if ids().all(|id| id.as_fixed().is_some()) {
            let of_checks = spec.expectations.iter().flat_map(|check| &check.after);
            for after in steps.iter().flat_map(|step| &step.after).chain(of_checks) {
                after.as_fixed().inspect(|id| labels.require_id(id, &after.span, errors));
            }
        }
        labels
    }

    pub fn declare_id(&mut self, id: &str, span: &Span) -> Result<(), Diagnostic> {
        let first = self.ids.entry(id.to_owned()).or_insert_with(|| span.clone());
        if first == span {
            return Ok(());
        }
        Err(Diagnostic::error("spec::name", format!("two steps have the id `{id}`"))
            .at(span)
            .related(first, "the other")
            .help("rename one, or put both in a group with that id"))
    }

    /// What a step that does not run would have been called, as far as that can be told.
    /// Its ids stay free for a step that runs in its place.
    pub fn left_out(&mut self, step: &Step, scope: &Here) {
        for step in with_inner_steps(std::slice::from_ref(step)) {
            let render = |text: &Option<Text>| text.as_ref()?.render(scope).ok();
            self.unused_ids.extend(render(&step.id));
            self.streams.extend(render(&step.stream));
        }
    }

    fn require_id(&self, id: &str, span: &Span, errors: &mut Findings) {
        if !self.ids.contains_key(id) && !errors.is_full() {
            let error =
                Diagnostic::error("plan::unknown_step", format!("no step has the id `{id}`"));
            errors.add(error.at(span).help(did_you_mean(id, self.ids.keys())));
        }
    }

    /// Every `after` must name a step, and a check's must name one that runs.
    pub fn check_afters(&self, actions: &[Action], checks: &[Check], errors: &mut Findings) {
        let running: HashSet<&String> = actions.iter().flat_map(|action| &action.ids).collect();
        let of_checks = || checks.iter().filter_map(|check| check.after.as_ref());
        let mut seen = HashSet::new();
        for Spanned { value: id, span } in actions.iter().flat_map(|a| &a.after).chain(of_checks())
        {
            if !self.is_known(id) && seen.insert(span) {
                self.require_id(id, span, errors);
            }
        }
        for Spanned { value: id, span } in of_checks() {
            if self.is_known(id) && !running.contains(id) {
                let message = format!("`{id}` does not run in this case");
                let help = "give the expectation the same `when` as the step";
                errors.add(Diagnostic::error("plan::unknown_step", message).at(span).help(help));
            }
        }
    }

    fn is_known(&self, id: &str) -> bool {
        self.ids.contains_key(id) || self.unused_ids.contains(id)
    }

    /// Every `wait` for a stream must be able to wait for something.
    pub fn check_waits(&self, actions: &[Action], errors: &mut Findings) {
        let on_stream = || {
            actions.iter().flat_map(|action| {
                let call = if let Op::Call(call) = &action.op { Some(call) } else { None };
                let names =
                    action.stream.iter().chain(call.into_iter().flat_map(|call| call.streams()));
                names.map(|name| (name, action.device))
            })
        };
        let open: HashSet<(&String, usize)> = on_stream().collect();
        let some_device: IndexMap<&String, usize> = on_stream().collect();
        // Of the copies of an `each` wait, one that finds its stream is enough.
        let mut waits: IndexMap<(&Span, &String), bool> = IndexMap::new();
        for action in actions {
            if let Op::Wait(Some(stream)) = &action.op {
                *waits.entry((&action.span, stream)).or_default() |=
                    open.contains(&(stream, action.device));
            }
        }
        for ((span, stream), is_open) in waits {
            if is_open || BUILT_IN_STREAMS.contains(&stream.as_str()) || errors.is_full() {
                continue;
            }
            let error = |message| Diagnostic::error("plan::unknown_stream", message).at(span);
            if let Some(device) = some_device.get(stream) {
                let error = error(format!("this step's device has no stream `{stream}`"));
                errors.add(error.help(format!("streams are per device: add `device = {device}`")));
            } else if !self.streams.contains(stream) {
                let others = some_device.keys().copied().filter(|it| !self.streams.contains(*it));
                let known = self.streams.iter().chain(others);
                let help = did_you_mean(stream, known.map(String::as_str).chain(["device"]));
                errors.add(error(format!("no step is on a stream `{stream}`")).help(help));
            }
        }
    }
}
