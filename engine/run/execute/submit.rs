//! One device's submitting thread.

use std::sync::atomic::Ordering::Relaxed;

use petgraph::graph::NodeIndex;

use super::memory::transfer_now;
use super::session::Session;
use super::system;
use crate::check::tile;
use crate::device::{Backend, Device, Error, Launch, Transfer};
use crate::diagnostic::{Diagnostic, one_of};
use crate::plan::{Argument, BufferId, Op, Region, StreamName, Wait};
use crate::run::protocol::Message;
use crate::run::sites::allows;
use crate::spec::StepOutcome;

type Stream<B> = <<B as Backend>::Device as Device>::Stream;

impl<B: Backend> Session<'_, B> {
    pub fn submit_all(&self, device: usize) {
        let own = self.plan.order.iter().filter(|&&node| self.plan.action(node).device == device);
        own.for_each(|&node| self.submit(node));
        // Here, and not in the caller, because a `per_thread` stream is this thread's.
        self.devices[&device].synchronize().unwrap_or_else(|error| self.fail(&error, None));
        self.progress.note_device_done(device);
    }

    /// Ends the case. `node` is the step whose own call returned the error.
    fn fail(&self, error: &Error, node: Option<NodeIndex>) -> ! {
        // Any later call returns a fatal error, so the one that did says little of its cause.
        let culprit = error.tag.or(node.filter(|_| !error.kind.is_fatal()).map(NodeIndex::index));
        let suspects = match culprit.and_then(|culprit| self.progress.site_of.get(culprit)) {
            Some(&site) => vec![site],
            None => self.progress.board.in_flight(),
        };
        self.end(Some(self.sites.explain(error, &suspects)))
    }

    fn end(&self, finding: Option<Diagnostic>) -> ! {
        self.backend.flush_output();
        self.uplink.abandon(finding)
    }

    fn submit(&self, node: NodeIndex) {
        for &wait in &self.plan.graph[node].waits {
            self.honour(node, wait).unwrap_or_else(|error| self.fail(&error, None));
        }
        match &self.plan.action(node).outcomes {
            Some(outcomes) => self.submit_alone(node, outcomes),
            None => {
                self.progress.begin(node);
                let submitted = self.perform(node).and_then(|()| self.signal(node));
                submitted.unwrap_or_else(|error| self.fail(&error, Some(node)));
            }
        }
        self.progress.note_submitted(node);
    }

    fn stream_of(&self, node: NodeIndex) -> Option<&Stream<B>> {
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
    fn quiesce(&self, node: NodeIndex) {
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
        let error = self.perform(node).and_then(|()| self.device_of(node).synchronize()).err();
        self.spent.fetch_or(error.is_some(), Relaxed);
        let span = &self.plan.action(node).span;
        let unmet = (!allows(outcomes, error.as_ref())).then(|| {
            let step = self.sites.label(self.progress.site_of[node.index()]);
            let wanted = one_of(outcomes.iter().map(|outcome| &outcome.0));
            let happened =
                error.as_ref().map_or("it succeeded".to_owned(), |e| format!("got: {e}"));
            Diagnostic::error(
                "expect::error",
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

    fn perform(&self, node: NodeIndex) -> Result<(), Error> {
        let (action, device) = (self.plan.action(node), self.device_of(node));
        match (&action.op, self.stream_of(node)) {
            (Op::Launch(launch), stream) => {
                let word = |argument: &Argument| match argument {
                    Argument::Word(word) => *word,
                    Argument::Address { region, .. } => self.buffers.locate(region).0.1,
                };
                let arguments: Vec<u64> =
                    self.plan.graph[node].arguments.iter().map(word).collect();
                let (grid, block, tag) = (launch.grid, launch.block, node.index());
                let function = &self.functions[launch.load][launch.kernel];
                let stream = stream.expect("the planner gives every launch a stream");
                // SAFETY: the planner bound the arguments to this kernel's parameters, and the
                // session keeps its modules until the devices are idle.
                unsafe {
                    device.launch(
                        function,
                        &Launch { grid, block, arguments: &arguments, tag },
                        stream,
                    )
                }
            }
            (Op::Copy { from, to, blocking }, stream) => {
                let ((from, bytes), (to, _)) = (self.buffers.locate(from), self.buffers.locate(to));
                let transfer = Transfer { from, to, bytes };
                // SAFETY: the planner keeps the host's side of a copy within a live buffer, and
                // frees none before its users are complete.
                unsafe {
                    match stream {
                        Some(stream) if bytes > 0 => {
                            device.copy(&transfer, (!blocking).then_some(stream))
                        }
                        _ => transfer_now(device, &transfer),
                    }
                }
            }
            (Op::Fill { region, bits, blocking }, Some(stream)) => {
                self.fill(device, region, *bits, (!blocking).then_some(stream))
            }
            (Op::Fill { region, bits, .. }, None) => {
                let ((_, address), bytes) = self.buffers.locate(region);
                let size = self.plan.scenario.buffers[region.buffer].element.size();
                // SAFETY: a fill with no stream is within a live, initialised buffer on the host,
                // which the host refers to nowhere else.
                let out = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, bytes) };
                tile(out, &bits.to_le_bytes()[..size]);
                Ok(())
            }
            (Op::Alloc(region), _) => self.allocate(region.buffer, action.outcomes.is_some()),
            (Op::Free(region), _) => {
                self.inspect(region.buffer);
                self.buffers.free(region.buffer)
            }
            (Op::Wait(stream), _) => self.wait(node, stream.as_deref()),
            (Op::Check(check), _) => {
                self.checkpoint(node, *check);
                Ok(())
            }
        }
    }

    fn fill(
        &self,
        device: &B::Device,
        region: &Region,
        bits: u64,
        stream: Option<&Stream<B>>,
    ) -> Result<(), Error> {
        let ((place, start), bytes) = self.buffers.locate(region);
        let pattern =
            &bits.to_le_bytes()[..self.plan.scenario.buffers[region.buffer].element.size()];
        // SAFETY: the planner keeps pinned memory alive and in range; the rest is the device's.
        let fill = |offset: u64, word: &[u8], count| unsafe {
            device.fill(start + offset, word, count, stream)
        };
        match pattern.split_at(pattern.len().min(4)) {
            _ if bytes == 0 => Ok(()),
            (low, high) if high.is_empty() || high == low => fill(0, low, bytes / low.len()),
            // No runtime fills with eight bytes, so one element is set and then doubled.
            (low, high) => {
                fill(0, low, 1)?;
                fill(4, high, 1)?;
                let doublings =
                    std::iter::successors(Some(pattern.len()), |done| done.checked_mul(2));
                doublings.take_while(|&done| done < bytes).try_for_each(|done| {
                    let (from, to) = ((place, start), (place, start + done as u64));
                    // SAFETY: both sides are on the device.
                    unsafe {
                        device.copy(&Transfer { from, to, bytes: done.min(bytes - done) }, stream)
                    }
                })
            }
        }
    }

    /// No later step may use what one that must fail has allocated.
    fn allocate(&self, buffer: BufferId, must_fail: bool) -> Result<(), Error> {
        self.buffers.allocate(buffer)?;
        if must_fail {
            // An error here is not the allocation's, and so must not pass for it.
            self.buffers.free(buffer).unwrap_or_else(|error| self.fail(&error, None));
        } else if let Err(finding) = self.buffers.initialise(buffer) {
            self.end(Some(finding));
        }
        Ok(())
    }

    fn wait(&self, node: NodeIndex, name: Option<&str>) -> Result<(), Error> {
        let (index, device) = (self.plan.action(node).device, self.device_of(node));
        let is_waited_for = |stream: usize| {
            let is_named = |name| matches!(&self.plan.streams[stream].name, StreamName::Named(own) if own == name);
            self.plan.streams[stream].device == index && name.is_none_or(is_named)
        };
        match name {
            None => device.synchronize()?,
            Some(_) => (0..self.streams.len())
                .filter(|&stream| is_waited_for(stream))
                .try_for_each(|stream| device.synchronize_stream(&self.streams[stream]))?,
        }
        self.progress.note_idle(node, is_waited_for);
        Ok(())
    }

    fn checkpoint(&self, node: NodeIndex, check: usize) {
        if self.plan.scenario.checks[check].text().is_none() {
            return self.judge(&self.plan.scenario.checks[check]);
        }
        self.quiesce(node);
        self.backend.flush_output();
        let lengths = [rustix::stdio::stdout(), rustix::stdio::stderr()].map(|output| {
            let status = rustix::fs::fstat(output);
            status
                .unwrap_or_else(|error| self.end(Some(system(&error.into()))))
                .st_size
                .cast_unsigned()
        });
        self.uplink.send(&Message::Mark { check, lengths });
    }
}
