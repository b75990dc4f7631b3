//! What each kind of step does.

use petgraph::graph::NodeIndex;

use super::buffers::transfer_now;
use super::device_work::fill_parts;
use super::session::Session;
use super::store::Readings;
use super::submit::Stream;
use super::{failure, system};
use crate::check::{pieces, tile};
use crate::device::{self, Backend, CallArgument, Device, Error, Launch, Place, Transfer};
use crate::plan::{Argument, StreamName};
use crate::protocol::{Message, texts};
use crate::scenario;
use crate::scenario::{BufferId, Call, CallOperand, Op, Region, Rows};

/// The host fills this much at a time, which is a whole number of elements of any type.
const HOST_FILL_BYTES: usize = 1 << 16;

impl<B: Backend> Session<'_, B> {
    pub fn perform(&self, node: NodeIndex) -> Result<(), Error> {
        let (action, device) = (self.plan.action(node), self.device_of(node));
        match (&action.op, self.stream_of(node)) {
            (Op::Launch(launch), Some(stream)) => self.launch(node, launch, stream),
            (Op::Prefetch { region, to }, Some(stream)) => {
                let ((_, address), bytes) = self.buffers.locate(region);
                let to =
                    to.map_or(Place::Host, |to| Place::Device(self.plan.scenario.ordinals[to]));
                if bytes == 0 { Ok(()) } else { device.prefetch(address, bytes, to, stream) }
            }
            (Op::Launch(_) | Op::Prefetch { .. }, None) => {
                unreachable!("the planner gives it a stream")
            }
            (Op::Copy { from, to, blocking, rows }, stream) => {
                let queue = stream.map(|stream| (!blocking).then_some(stream));
                self.copy(device, [from, to], *rows, queue)
            }
            (Op::Save { region, path }, _) => {
                self.save(node.index(), region, path).unwrap_or_else(|error| self.end(Some(error)));
                Ok(())
            }
            (Op::Exec(exec), _) if exec.is_opening => Ok(()),
            (Op::Exec(exec), _) => {
                let ran = self.programs.run(exec, &action.span, &self.plan.scenario.held);
                ran.unwrap_or_else(|error| self.end(Some(error)));
                Ok(())
            }
            (Op::Call(call), _) => self.call(node, call),
            (Op::Fill { region, bits, blocking }, Some(stream)) => {
                fill_parts(&self.buffers, region, *bits).iter().try_for_each(|part| {
                    // SAFETY: the planner keeps pinned memory alive and in range; the rest is the device's.
                    unsafe { part.queue(device, (!blocking).then_some(stream)) }
                })
            }
            (Op::Fill { region, bits, .. }, None) => {
                let ((_, address), bytes) = self.buffers.locate(region);
                let size = self.plan.scenario.buffers[region.buffer].element.size();
                let mut piece = vec![0; bytes.min(HOST_FILL_BYTES)];
                tile(&mut piece, &bits.to_le_bytes()[..size]);
                for part in pieces(0..bytes, HOST_FILL_BYTES) {
                    let to = (address as usize + part.start) as *mut u8;
                    // SAFETY: a fill with no stream is within a live buffer on the host, and the
                    // planner orders it with every other step that the host does on those bytes.
                    // It makes no reference to them, since a running kernel may be watching them.
                    unsafe { std::ptr::copy_nonoverlapping(piece.as_ptr(), to, part.len()) };
                }
                device.mark_written(address, bytes);
                Ok(())
            }
            (Op::Alloc(region), _) => self.allocate(region.buffer, action.outcomes.is_some()),
            (Op::Free(region), _) => {
                self.inspect(region.buffer);
                self.buffers.free(region.buffer)
            }
            (Op::Wait(stream), _) => self.wait(node, stream.as_ref()),
            (Op::Check(check), _) => {
                self.checkpoint(*check);
                Ok(())
            }
        }
    }

    fn launch(
        &self,
        node: NodeIndex,
        launch: &scenario::Launch,
        stream: &Stream<B>,
    ) -> Result<(), Error> {
        let arguments = self.arguments(node);
        let (function, launch) = self.bind(node, launch, &arguments)?;
        // SAFETY: the planner bound the arguments to this kernel's parameters, and the session
        // keeps its modules until the devices are idle.
        unsafe { self.device_of(node).launch(function, &launch, stream) }
    }

    pub fn arguments(&self, node: NodeIndex) -> Vec<u64> {
        let word = |argument: &Argument| match argument {
            Argument::Word(word) => *word,
            Argument::Address { region, .. } => self.buffers.locate(region).0.1,
        };
        self.plan.graph[node].arguments.iter().map(word).collect()
    }

    /// The launch as a device takes it.
    pub fn bind<'a>(
        &'a self,
        node: NodeIndex,
        launch: &scenario::Launch,
        arguments: &'a [u64],
    ) -> Result<(&'a <B::Device as Device>::Function, Launch<'a>), Error> {
        let loaded = self.loads[launch.load].as_ref().map_err(Error::clone)?;
        // Nothing is launched, so this is no success, even for a step that allows one.
        let unread =
            "the runtime loaded a binary that hipscen cannot read, so nothing was launched";
        let function = (loaded.functions.get(launch.kernel))
            .ok_or_else(|| Error::new(device::ErrorKind::Other, unread))?;
        Ok((
            function,
            Launch {
                grid: launch.grid,
                block: launch.block,
                shared_bytes: launch.shared_bytes,
                cooperative: launch.cooperative,
                arguments,
                tag: node.index(),
            },
        ))
    }

    /// The copy as a device takes it, unless it moves nothing.
    pub fn transfer(
        &self,
        ends: [&Region; 2],
        rows: Option<Rows>,
    ) -> Option<(Transfer, Option<device::Rows>)> {
        let size = self.plan.scenario.buffers[ends[0].buffer].stride();
        let [(from, bytes), (to, _)] = ends.map(|region| self.buffers.locate(region));
        let transfer = Transfer {
            from,
            to,
            bytes: rows.map_or(bytes, |rows| rows.width.saturating_mul(size)),
        };
        let rows = rows.map(|Rows { count, from_pitch, to_pitch, .. }| device::Rows {
            count,
            from_pitch: from_pitch.saturating_mul(size),
            to_pitch: to_pitch.saturating_mul(size),
        });
        (bytes > 0).then_some((transfer, rows))
    }

    /// `queue` is `None` for a copy that the host does, and holds no stream for a blocking one.
    fn copy(
        &self,
        device: &B::Device,
        ends: [&Region; 2],
        rows: Option<Rows>,
        queue: Option<Option<&Stream<B>>>,
    ) -> Result<(), Error> {
        let Some((transfer @ Transfer { from, to, .. }, rows)) = self.transfer(ends, rows) else {
            return Ok(());
        };
        // SAFETY: the planner keeps the host's side of a copy within a live buffer, and frees none
        // before its users are complete.
        unsafe {
            match (queue, rows) {
                (Some(stream), None) => device.copy(&transfer, stream),
                (Some(stream), Some(rows)) => device.copy_rows(&transfer, rows, stream),
                (None, None) => transfer_now(device, &transfer),
                (None, Some(rows)) => (0..rows.count).try_for_each(|row| {
                    let from = (from.0, from.1 + (row * rows.from_pitch) as u64);
                    let to = (to.0, to.1 + (row * rows.to_pitch) as u64);
                    transfer_now(device, &Transfer { from, to, ..transfer })
                }),
            }
        }
    }

    fn call(&self, node: NodeIndex, call: &Call) -> Result<(), Error> {
        let (action, device) = (self.plan.action(node), self.device_of(node));
        let word = |operand: &CallOperand| {
            CallArgument::Word(match operand {
                CallOperand::Known(known) => return *known,
                // The runtime may keep the pointer, and the process ends with the case.
                CallOperand::Text(text) => text.clone().into_raw() as u64,
                CallOperand::Buffer(region) => self.buffers.locate(region).0.1,
                CallOperand::Stored(program) => {
                    (self.judge.word_of(&program.value, &Readings::new(self)))
                        .unwrap_or_else(|error| self.end(Some(error)))
                }
                CallOperand::Stream(name) => (self.streams_of(action.device, Some(name)).next())
                    .map_or(0, |stream| device.stream_handle(&self.streams[stream])),
            })
        };
        let arguments: Vec<CallArgument> = call.arguments.iter().map(word).collect();
        let prepared = device.call(&call.function, &arguments, call.returns_status)?;
        if !call.at_exit {
            // SAFETY: the spec vouches for the arguments, and this is a worker.
            unsafe { prepared.make() }?;
            // What it queued is complete before the next step, unless the spec orders that itself.
            return if self.plan.scenario.runs_alone(action) {
                device.synchronize()
            } else {
                Ok(())
            };
        }
        let (uplink, span) = (self.uplink, action.span.clone());
        let doing = format!("calling `{}` at exit", call.function);
        self.backend.at_exit(Box::new(move || {
            uplink.stage(&doing, Some(&span));
            // SAFETY: as above; and the case's buffers are never freed.
            if let Err(error) = unsafe { prepared.make() } {
                uplink.report(failure(&error, &doing, Some(&span)));
            }
            uplink.send(&Message::ExitCallMade);
            uplink.stage("its process was exiting", None);
        }));
        Ok(())
    }

    /// The device's stream with this name, or else all of its streams.
    fn streams_of(&self, device: usize, name: Option<&String>) -> impl Iterator<Item = usize> {
        let name = name.cloned().map(StreamName::Named);
        let streams = self.plan.streams.iter().enumerate();
        streams
            .filter(move |(_, own)| {
                own.device == device && name.as_ref().is_none_or(|name| own.name == *name)
            })
            .map(|(stream, _)| stream)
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

    fn wait(&self, node: NodeIndex, name: Option<&String>) -> Result<(), Error> {
        let device = self.device_of(node);
        let streams: Vec<usize> = self.streams_of(self.plan.action(node).device, name).collect();
        match name {
            None => device.synchronize()?,
            Some(_) => {
                streams.iter().try_for_each(|&at| device.synchronize_stream(&self.streams[at]))?
            }
        }
        self.progress.note_idle(node, |stream| streams.binary_search(&stream).is_ok());
        Ok(())
    }

    fn checkpoint(&self, check: usize) {
        let Some(text) = self.plan.scenario.checks[check].text() else {
            return self.judge(check, &Readings::new(self));
        };
        texts::judge_file(text).into_iter().for_each(|finding| self.uplink.report(finding));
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
