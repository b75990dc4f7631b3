//! One device's submitting thread.

use std::sync::atomic::Ordering::Relaxed;

use petgraph::graph::NodeIndex;

use super::session::Session;
use crate::device::{Backend, Device, Error, ErrorKind};
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, one_of};
use crate::plan::Wait;
use crate::protocol::allows;
use crate::spec::StepOutcome;

pub type Stream<B> = <<B as Backend>::Device as Device>::Stream;

impl<B: Backend> Session<'_, B> {
    pub fn submit_all(&self, device: usize) {
        self.plan.submitted_by(device).for_each(|node| self.submit(node));
        // Here, and not in the caller, because a `per_thread` stream is this thread's.
        self.devices[&device].synchronize().unwrap_or_else(|error| self.fail(&error, None));
        self.progress.note_device_done(device);
    }

    /// Ends the case. `node` is the step whose own call returned the error.
    pub fn fail(&self, error: &Error, node: Option<NodeIndex>) -> ! {
        if let (ErrorKind::Lacking, Some(node)) = (error.kind, node) {
            self.settle(node);
        }
        // Any later call returns a fatal error, so the one that did says little of its cause.
        let culprit = error.tag.or(node.filter(|_| !error.kind.is_fatal()).map(NodeIndex::index));
        let suspects = match culprit.and_then(|culprit| self.progress.site_of.get(culprit)) {
            Some(&site) => vec![site],
            None => self.progress.board.in_flight(),
        };
        self.end(Some(self.sites.explain(error, &suspects)))
    }

    /// Finds what has gone wrong before `node`, which is about to make the case a skip.
    fn settle(&self, node: NodeIndex) {
        self.device_of(node).synchronize().unwrap_or_else(|error| self.fail(&error, None));
        // Another device's thread may be writing or freeing any buffer.
        if self.devices.len() == 1 || self.plan.scenario.runs_alone(self.plan.action(node)) {
            self.audit();
        }
    }

    pub fn end(&self, finding: Option<Diagnostic>) -> ! {
        self.backend.flush_output();
        let finding = self.sanitize_ending(finding);
        if finding.is_none() {
            self.publish();
        }
        self.uplink.abandon(finding)
    }

    fn submit(&self, node: NodeIndex) {
        for &wait in &self.plan.graph[node].waits {
            self.honour(node, wait).unwrap_or_else(|error| self.fail(&error, None));
        }
        if let (Some(batch), Some(stream)) = (self.plan.graph[node].batch, self.stream_of(node)) {
            let submitted = self.replay(batch, stream).and_then(|()| self.signal(node));
            submitted.unwrap_or_else(|error| self.fail(&error, None));
            let steps = &self.plan.order[self.plan.batches[batch].steps.clone()];
            return steps.iter().for_each(|&step| self.progress.note_submitted(step));
        }
        match &self.plan.action(node).outcomes {
            Some(outcomes) => self.submit_alone(node, outcomes),
            None => {
                if self.plan.scenario.runs_alone(self.plan.action(node)) {
                    self.quiesce(node);
                    self.backend.flush_output();
                }
                self.progress.begin(node);
                let performed =
                    self.timers.around(node, self.stream_of(node), || self.perform(node));
                let submitted = performed.and_then(|()| self.signal(node));
                submitted.unwrap_or_else(|error| self.fail(&error, Some(node)));
            }
        }
        self.progress.note_submitted(node);
    }

    pub fn stream_of(&self, node: NodeIndex) -> Option<&Stream<B>> {
        self.plan.graph[node].stream.map(|stream| &self.streams[stream])
    }

    fn honour(&self, node: NodeIndex, wait: Wait) -> Result<(), Error> {
        let (Wait::Host(earlier) | Wait::Stream(earlier)) = wait;
        // To wait for an event that is not yet recorded is to wait for nothing.
        self.progress.wait_until_submitted(earlier);
        let Some(event) = self.events.get(&earlier) else { return Ok(()) };
        match (wait, self.stream_of(node)) {
            (Wait::Stream(_), Some(stream)) => self.device_of(node).stream_wait(stream, event),
            _ => {
                self.device_of(earlier).synchronize_event(event)?;
                self.progress.note_complete(earlier);
                Ok(())
            }
        }
    }

    fn signal(&self, node: NodeIndex) -> Result<(), Error> {
        match (self.events.get(&node), self.stream_of(node)) {
            (Some(event), Some(stream)) => self.device_of(node).record(event, stream),
            _ => Ok(()),
        }
    }

    /// Waits for every device, so that an earlier step's error is never taken for a later one's.
    pub fn quiesce(&self, node: NodeIndex) {
        for device in self.devices.values() {
            device.synchronize().unwrap_or_else(|error| self.fail(&error, None));
        }
        self.progress.note_idle(node, |_| true);
    }

    fn submit_alone(&self, node: NodeIndex, outcomes: &[StepOutcome]) {
        self.quiesce(node);
        let next = self.plan.scenario.needs_a_device_after(node.index());
        if next.is_none() {
            // If this step ends the case, there is no later chance.
            self.audit();
        }
        self.progress.begin(node);
        let complete = || self.perform(node).and_then(|()| self.device_of(node).synchronize());
        let error = self.timers.around(node, None, complete).err();
        if let Some(lack) = error.as_ref().filter(|error| error.kind == ErrorKind::Lacking) {
            self.fail(lack, Some(node));
        }
        self.spent.fetch_or(error.is_some(), Relaxed);
        let span = &self.plan.action(node).span;
        let unmet = (!allows(outcomes, error.as_ref())).then(|| {
            let step = self.sites.label(self.progress.site_of[node.index()]);
            let wanted = one_of(outcomes.iter().map(|outcome| &outcome.0));
            let happened =
                error.as_ref().map_or("it succeeded".to_owned(), |e| format!("got: {e}"));
            Diagnostic::error(
                Code::ExpectError,
                format!("{step} must fail with {wanted}, but {happened}"),
            )
            .at(span)
            .help("if runtimes may differ here, list each outcome that is right in `error`")
        });
        if !error.as_ref().is_some_and(|error| error.kind.is_fatal()) {
            return unmet.into_iter().for_each(|finding| self.uplink.report(finding));
        }
        // The planner refuses this too, but it cannot tell which of a vendor's names are fatal.
        self.end(unmet.or_else(|| next.map(|next| self.plan.scenario.stranded(next, span))))
    }
}
