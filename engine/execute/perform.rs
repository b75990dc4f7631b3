//! Performs one step: the calls of the device, or the work on the host, for each kind of [`Op`].

use petgraph::graph::NodeIndex;

use super::device_work::{self, MemoryCall};
use super::{
    Checker, EarlyEnd, Fallible, PlannedCase, Progress, Resources, contents, device_failure,
};
use crate::device::{Backend, CallArgument, Device, Error, Place};
use crate::protocol::Message;
use crate::scenario::{BufferId, Call, CallOperand, Op};

pub struct Steps<'a, B: Backend> {
    pub case: &'a PlannedCase<'a, B>,
    pub resources: &'a Resources<'a, B::Device>,
    pub progress: &'a Progress<'a>,
    pub checker: &'a Checker<'a, B>,
    pub end: &'a EarlyEnd<'a, B>,
}

impl<B: Backend> Steps<'_, B> {
    /// Does a step. A device's error, which the step may expect, is returned. Others end the case.
    pub fn perform(&self, node: NodeIndex) -> Result<(), Error> {
        let Resources { plan, buffers, streams, modules, .. } = self.resources;
        let (action, device) = (plan.action(node), self.resources.device_of(node));
        // SAFETY: every host region of a copy or fill is live and in range, which the planner
        // checks even of a step that must fail. It makes a `free` wait for the step, and the host
        // holds no reference into a buffer. A bad device address is the runtime's to refuse.
        let queue = |call: &MemoryCall, stream| unsafe { call.queue(device, stream) };
        match (&action.op, streams.of(node)) {
            (Op::Launch(launch), Some(stream)) => {
                let arguments = device_work::arguments(self.resources, node);
                let shape = device_work::launch(node, launch, &arguments);
                // SAFETY: the planner bound the arguments to this kernel's parameters, modules
                // are unloaded only once the devices are idle, and a worker process may crash.
                unsafe { device.launch(modules.function(launch)?, &shape, stream) }?;
            }
            (Op::Prefetch { region, to }, Some(stream)) => {
                let ((_, address), bytes) = buffers.locate(region);
                let to = to.map_or(Place::Host, |to| Place::Device(plan.scenario.ordinals[to]));
                if bytes > 0 {
                    device.prefetch(address, bytes, to, stream)?;
                }
            }
            (Op::Launch(_) | Op::Prefetch { .. }, None) => unreachable!("these have a stream"),
            (Op::Copy { from, to, blocking, rows }, Some(stream)) => {
                let call = device_work::copy(buffers, [from, to], *rows);
                call.iter().try_for_each(|call| queue(call, (!blocking).then_some(stream)))?;
            }
            (Op::Fill { region, bits, blocking }, Some(stream)) => {
                let calls = device_work::fill(buffers, region, *bits);
                calls.iter().try_for_each(|call| queue(call, (!blocking).then_some(stream)))?;
            }
            // SAFETY: only a step on host memory has no stream. Its regions are live and in range
            // as above, and the planner orders it with the host's other steps on those bytes.
            (Op::Copy { from, to, rows, .. }, None) => unsafe {
                device_work::copy_on_host(device, buffers, [from, to], *rows)?;
            },
            // SAFETY: the same holds of a fill with no stream.
            (Op::Fill { region, bits, .. }, None) => unsafe {
                device_work::fill_on_host(device, buffers, region, *bits);
            },
            (Op::Save { region, path }, _) => {
                self.or_end(self.checker.save(node.index(), region, path))
            }
            // An `exec` at the start of the spec has already run, before the case was planned.
            (Op::Exec(exec), _) if exec.is_setup => {}
            (Op::Exec(exec), _) => {
                self.or_end(self.case.programs.run(exec, &action.span, &plan.scenario.held))
            }
            (Op::Call(call), _) => self.call(node, call)?,
            (Op::Alloc(region), _) => self.allocate(region.buffer, action.outcomes.is_some())?,
            (Op::Free(region), _) => {
                self.checker.check_unchanged(region.buffer);
                buffers.free(region.buffer)?;
            }
            (Op::Wait(stream), _) => self.wait(node, stream.as_ref())?,
            (Op::Check(check), _) => self.or_end(self.checker.check_between_steps(*check)),
        }
        Ok(())
    }

    fn or_end<T>(&self, result: Fallible<T>) -> T {
        result.unwrap_or_else(|finding| self.end.with(Some(finding)))
    }

    /// Calls one of the runtime's own functions, now or when the process exits.
    fn call(&self, node: NodeIndex, call: &Call) -> Result<(), Error> {
        let Resources { plan, buffers, streams, .. } = self.resources;
        let (action, device) = (plan.action(node), self.resources.device_of(node));
        let word = |operand: &CallOperand| {
            CallArgument::Word(match operand {
                CallOperand::Known(known) => return *known,
                // The string is leaked, as the runtime may keep it. The process ends with the case.
                CallOperand::Text(text) => text.clone().into_raw() as u64,
                CallOperand::Buffer(region) => buffers.address_of(region),
                CallOperand::Stored(program) => {
                    self.or_end(self.checker.judge.word_of(&program.value, &self.checker.store()))
                }
                CallOperand::Stream(name) => (streams.find(action.device, Some(name)).next())
                    .map_or(0, |stream| device.stream_handle(&streams.all[stream])),
            })
        };
        let arguments: Vec<CallArgument> = call.arguments.iter().map(word).collect();
        let prepared = device.call(&call.function, &arguments, call.returns_status)?;
        // SAFETY: only the spec knows the function's signature, so a wrong one can harm this
        // process, which is a worker for that reason. Strings are never freed, and the planner
        // checks that buffers are live. For a call at exit, `execute` leaves them allocated.
        let make = move || unsafe { prepared.make() };
        if !call.at_exit {
            make()?;
            // Work that the call queued must precede the next step, unless the spec orders it.
            return if plan.scenario.runs_alone(action) { device.synchronize() } else { Ok(()) };
        }
        let (link, span) = (self.case.link, action.span.clone());
        let doing = format!("calling `{}` at exit", call.function);
        self.case.backend.at_exit(Box::new(move || {
            link.stage(&doing, Some(&span));
            link.report_all(make().err().map(|error| device_failure(&error, &doing, Some(&span))));
            link.send(&Message::ExitCallMade);
            link.stage("its process was exiting", None);
        }));
        Ok(())
    }

    /// Does an `alloc` step. If it should have failed, the buffer is freed, as no step may use it.
    fn allocate(&self, buffer: BufferId, must_fail: bool) -> Result<(), Error> {
        let buffers = &self.resources.buffers;
        buffers.allocate(buffer)?;
        match must_fail {
            // An error in freeing must not pass for the one that the step expects.
            true => buffers.free(buffer).unwrap_or_else(|error| self.end.on_error(&error, None)),
            false => self.or_end(contents::initialise(buffers, buffer)),
        }
        Ok(())
    }

    /// Waits for the named stream, or else for the whole device.
    fn wait(&self, node: NodeIndex, name: Option<&String>) -> Result<(), Error> {
        let (device, streams) = (self.resources.device_of(node), &self.resources.streams);
        let waited = Vec::from_iter(streams.find(self.case.plan.action(node).device, name));
        match name {
            None => device.synchronize()?,
            Some(_) => {
                waited.iter().try_for_each(|&at| device.synchronize_stream(&streams.all[at]))?
            }
        }
        self.progress.note_idle(node, |stream| waited.binary_search(&stream).is_ok());
        Ok(())
    }
}
