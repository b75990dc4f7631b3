//! Submits a plan's steps in order, with their waits and events, on one thread for each device.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use petgraph::graph::NodeIndex;

use super::graphs::Graphs;
use super::{Sanitizer, Steps};
use crate::device::{Backend, Device, Error, ErrorKind};
use crate::diagnostic::{Code, Diagnostic, one_of};
use crate::plan::Wait;
use crate::protocol::allows;
use crate::spec::StepOutcome;

pub struct Submitter<'a, B: Backend> {
    steps: Steps<'a, B>,
    graphs: Graphs<'a, B>,
    has_met_an_error: AtomicBool,
}

impl<'a, B: Backend> Submitter<'a, B> {
    pub fn new(steps: Steps<'a, B>) -> Self {
        let graphs = Graphs::create(steps.resources, steps.end);
        Self { steps, graphs, has_met_an_error: AtomicBool::new(false) }
    }

    /// Whether a step with an `error` key got a device's error. This process then runs no new case.
    pub fn has_met_an_error(&self) -> bool {
        self.has_met_an_error.load(Relaxed)
    }

    /// Returns when every step is complete, with the time that they took.
    pub fn run(&self, sanitizer: &Sanitizer<B>) -> Duration {
        let Steps { case, resources, progress, .. } = self.steps;
        let busy: BTreeSet<usize> = case.plan.scenario.actions.iter().map(|a| a.device).collect();
        let (began, over) = (Instant::now(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            let has_markers = !progress.markers.is_empty();
            let poller = has_markers.then(|| scope.spawn(|| progress.poll(resources, &over)));
            let reporter =
                case.job.options.sanitize.then(|| scope.spawn(|| sanitizer.report_until(&over)));
            std::thread::scope(|submitters| {
                for &device in busy.iter().skip(1) {
                    submitters.spawn(move || self.submit_all(device));
                }
                busy.first().inspect(|&&device| self.submit_all(device));
            });
            over.store(true, Relaxed);
            poller.iter().chain(&reporter).for_each(|helper| helper.thread().unpark());
            began.elapsed()
        })
    }

    fn submit_all(&self, device: usize) {
        let Steps { resources, progress, end, .. } = self.steps;
        resources.plan.submitted_by(device).for_each(|node| self.submit(node));
        // This thread must do the waiting, because a `per_thread` stream belongs to it.
        resources.devices[&device].synchronize().unwrap_or_else(|error| end.on_error(&error, None));
        progress.note_device_done(device);
    }

    fn submit(&self, node: NodeIndex) {
        let Steps { case, resources, progress, end, .. } = self.steps;
        let (plan, stream) = (case.plan, resources.streams.of(node));
        for &wait in &plan.graph[node].waits {
            self.wait_before(node, wait).unwrap_or_else(|error| end.on_error(&error, None));
        }
        if let (Some(batch), Some(stream)) = (plan.graph[node].batch, stream) {
            let replayed = self.graphs.replay(batch, stream, progress);
            replayed.and_then(|()| self.signal(node)).unwrap_or_else(|e| end.on_error(&e, None));
            let steps = &plan.order[plan.batches[batch].steps.clone()];
            return steps.iter().for_each(|&step| progress.note_submitted(step));
        }
        if let Some(outcomes) = &plan.action(node).outcomes {
            self.submit_expecting_error(node, outcomes);
        } else {
            if plan.scenario.runs_alone(plan.action(node)) {
                self.synchronize_all(node);
                case.backend.flush_output();
            }
            progress.begin(node);
            let done = resources.timers.around(node, stream, || self.steps.perform(node));
            done.and_then(|()| self.signal(node)).unwrap_or_else(|e| end.on_error(&e, Some(node)));
        }
        progress.note_submitted(node);
    }

    /// Makes the host, or the stream of `node`, wait for an earlier node.
    fn wait_before(&self, node: NodeIndex, wait: Wait) -> Result<(), Error> {
        let Steps { resources, progress, .. } = self.steps;
        let (Wait::Host(earlier) | Wait::Stream(earlier)) = wait;
        // A runtime does not wait at all for an event that has not been recorded yet.
        progress.wait_until_submitted(earlier);
        let Some(event) = resources.streams.events.get(&earlier) else { return Ok(()) };
        if let (Wait::Stream(_), Some(stream)) = (wait, resources.streams.of(node)) {
            return resources.device_of(node).stream_wait(stream, event);
        }
        resources.device_of(earlier).synchronize_event(event)?;
        progress.note_complete(earlier);
        Ok(())
    }

    /// Records the event that follows `node`, if it has one.
    fn signal(&self, node: NodeIndex) -> Result<(), Error> {
        let resources = self.steps.resources;
        match (resources.streams.events.get(&node), resources.streams.of(node)) {
            (Some(event), Some(stream)) => resources.device_of(node).record(event, stream),
            _ => Ok(()),
        }
    }

    /// Waits for every device, so that an earlier step's error is never blamed on `node`.
    fn synchronize_all(&self, node: NodeIndex) {
        for device in self.steps.resources.devices.values() {
            device.synchronize().unwrap_or_else(|error| self.steps.end.on_error(&error, None));
        }
        self.steps.progress.note_idle(node, |_| true);
    }

    /// Runs a step that has an `error` key by itself, and judges how it ended.
    fn submit_expecting_error(&self, node: NodeIndex, outcomes: &[StepOutcome]) {
        let Steps { case, resources, progress, checker, end } = self.steps;
        let (scenario, span) = (&case.plan.scenario, &case.plan.action(node).span);
        self.synchronize_all(node);
        let next = scenario.needs_a_device_after(node.index());
        if next.is_none() {
            // A fatal error in this step would leave no later chance to read the buffers.
            checker.check_implicit();
        }
        progress.begin(node);
        let run =
            || self.steps.perform(node).and_then(|()| resources.device_of(node).synchronize());
        let error = resources.timers.around(node, None, run).err();
        if let Some(lack) = error.as_ref().filter(|error| error.kind == ErrorKind::Lacking) {
            end.on_error(lack, Some(node));
        }
        self.has_met_an_error.fetch_or(error.is_some(), Relaxed);
        let unmet = (!allows(outcomes, error.as_ref())).then(|| {
            let step = progress.sites.label(progress.site_of[node.index()]);
            let wanted = one_of(outcomes.iter().map(StepOutcome::name));
            let got = error.as_ref().map_or("it succeeded".to_owned(), |e| format!("got: {e}"));
            let message = format!("{step} must fail with {wanted}, but {got}");
            let help = "if runtimes may differ here, list each outcome that is right in `error`";
            Diagnostic::error(Code::ExpectError, message).at(span).help(help)
        });
        if !error.is_some_and(|error| error.kind.is_fatal()) {
            return case.link.report_all(unmet);
        }
        // The error is fatal, so a later step that needs a device is reported. The planner refuses
        // such steps too, but cannot tell which of a vendor's error names are fatal.
        end.with(unmet.or_else(|| next.map(|next| scenario.stranded(next, span))))
    }
}
