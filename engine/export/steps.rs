//! Writes the plan's steps as calls of the runtime, with the streams and events that order them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;

use petgraph::graph::NodeIndex;

use super::case::{Writer, indented};
use super::literal::{self, comment, string};
use super::schedule::{self, awaited};
use super::{Result, refusal};
use crate::module::ParameterKind;
use crate::plan::{Argument, StreamName, Wait};
use crate::scenario::{Action, Launch, Op, Region, Rows};
use crate::spec::{Memory, StepOutcome};
use crate::target::Vendor;

/// The most steps that are written out. A compiler takes minutes over a longer function.
const MOST_WRITTEN_STEPS: usize = 10_000;

/// The program's events. An event is reused once all waits for it have been submitted, so that the
/// iterations of a loop have the same text, and can be written as a loop again.
#[derive(Default)]
struct Events {
    /// Each event's name and device.
    all: Vec<(String, usize)>,
    /// The device and the index of each event that can be reused.
    idle: BTreeSet<(usize, usize)>,
    recorded: HashMap<NodeIndex, usize>,
    /// How many waits for a node are still to come.
    waits: HashMap<NodeIndex, usize>,
}

impl Writer<'_> {
    /// Names the streams, and gives their declarations.
    pub fn declare_streams(&mut self) -> String {
        let (api, mut text) = (self.toolkit.api, String::new());
        let is_device_0_only = self.plan.streams.iter().all(|stream| stream.device == 0);
        for stream in &self.plan.streams {
            let (label, made) = match &stream.name {
                StreamName::Automatic(number) => (format!("stream{number}"), None),
                StreamName::Named(name) => match name.as_str() {
                    "null" => ("null_stream".into(), Some(format!("{api}Stream_t(nullptr)"))),
                    "per_thread" => (name.clone(), Some(format!("{api}StreamPerThread"))),
                    _ => (format!("stream_{name}"), None),
                },
            };
            let device = stream.device;
            let label = if is_device_0_only { label } else { format!("{label}_on_{device}") };
            let name = self.names.take(&label);
            let made = made.unwrap_or_else(|| format!("make_stream(/*device*/ {device})"));
            _ = writeln!(text, "const auto {name} = {made};");
            self.streams.push(name);
        }
        text
    }

    /// Names a timer for each step that a check times, and gives their declarations.
    pub fn declare_timers(&mut self) -> String {
        let timed = self.plan.measurements.timings.values().flat_map(|timing| timing.actions());
        let mut text = String::new();
        for (number, action) in BTreeSet::from_iter(timed).into_iter().enumerate() {
            let name = self.names.take(&format!("timer{number}"));
            let device = self.plan.scenario.actions[action].device;
            _ = writeln!(text, "const Timer {name}(/*device*/ {device});");
            self.timers.insert(action, name);
        }
        text
    }

    /// The declarations of the events, and then the steps.
    pub fn steps(&mut self) -> (String, String) {
        let plan = self.plan;
        let mut events = Events::default();
        for wait in plan.graph.node_weights().flat_map(|node| &node.waits) {
            *events.waits.entry(awaited(*wait)).or_default() += 1;
        }
        let order = schedule::order(plan);
        let mut steps = Vec::new();
        for &node in &order {
            let step = self.step(node, &mut events);
            steps.push(self.errors.keep(step).unwrap_or_default());
        }
        let (mut text, mut done, mut written) = (String::new(), 0, 0);
        for (group, count) in schedule::loops(&steps) {
            written += group.len();
            if written > MOST_WRITTEN_STEPS {
                let what = format!("more than {MOST_WRITTEN_STEPS} steps that do not repeat");
                self.errors.add(refusal(what, &plan.action(order[done]).span));
                break;
            }
            done += group.len() * count;
            text += &match count {
                1 => group.concat(),
                _ => {
                    let body = indented(group.concat().trim_start());
                    format!("\nfor (int turn = 0; turn < {count}; ++turn) {{\n{body}}}\n")
                }
            };
        }
        let declared = (events.all.iter()).map(|(name, device)| {
            format!("const auto {name} = make_event(/*device*/ {device});\n")
        });
        (declared.collect(), text)
    }

    /// Whether the step at `position` comes after an expected fault that may end the process. Such
    /// a step is a check of text, which the parent process makes.
    pub fn follows_the_last_failure(&self, position: usize) -> bool {
        self.last_failure.is_some_and(|last| {
            last < position && self.plan.scenario.needs_a_device_after(last).is_none()
        })
    }

    fn step(&mut self, node: NodeIndex, events: &mut Events) -> Result<String> {
        let (plan, api) = (self.plan, self.toolkit.api);
        let (action, scenario) = (plan.action(node), &plan.scenario);
        if self.follows_the_last_failure(node.index()) {
            return Ok(String::new());
        }
        let title = format!("{}: {}", self.place(&action.span), scenario.describe(&action.op));
        let mut text = format!("\n{}\n", comment(&title));
        if self.devices > 1 {
            _ = writeln!(text, "use_device({});", action.device);
        }
        let stream = plan.graph[node].stream.map(|stream| self.streams[stream].clone());
        for &wait in &plan.graph[node].waits {
            let earlier = awaited(wait);
            // A step with no event is complete once it has been submitted.
            let Some(&event) = events.recorded.get(&earlier) else { continue };
            let (name, device) = &events.all[event];
            _ = match (wait, &stream) {
                (Wait::Stream(_), Some(stream)) => {
                    writeln!(text, "CHECK({api}StreamWaitEvent({stream}, {name}, 0));")
                }
                _ => writeln!(text, "CHECK({api}EventSynchronize({name}));"),
            };
            if *events.waits.entry(earlier).and_modify(|left| *left -= 1).or_default() == 0 {
                events.idle.insert((*device, event));
            }
        }
        let work = self.perform(node, stream.as_deref())?;
        if let Some(outcomes) = &action.outcomes {
            return Ok(text + &self.must_fail(node, outcomes, &work)?);
        }
        if scenario.runs_alone(action) {
            text += "wait_for_all_devices();\n";
        }
        let Some(stream) = stream else { return Ok(text + &work) };
        let record = |event: &str| format!("CHECK({api}EventRecord({event}, {stream}));\n");
        text += &match self.timers.get(&node.index()) {
            Some(timer) => {
                record(&format!("{timer}.start")) + &work + &record(&format!("{timer}.end"))
            }
            None => work,
        };
        if plan.graph[node].signals {
            let idle =
                events.idle.range((action.device, 0)..(action.device + 1, 0)).next().copied();
            let event = idle.map_or(events.all.len(), |(_, event)| event);
            if !events.idle.remove(&(action.device, event)) {
                events.all.push((self.names.take(&format!("event{event}")), action.device));
            }
            events.recorded.insert(node, event);
            text += &record(&events.all[event].0);
        }
        Ok(text)
    }

    fn must_fail(&self, node: NodeIndex, outcomes: &[StepOutcome], work: &str) -> Result<String> {
        let span = &self.plan.action(node).span;
        let names = outcomes.iter().map(StepOutcome::name);
        let of_driver = names.clone().find(|name| name.starts_with("CUDA_ERROR_"));
        if let (Some(name), Vendor::Nvidia) = (of_driver, self.toolkit.vendor) {
            let what = format!("`{name}`, which is the driver's name and not the runtime's");
            return Err(refusal(what, span));
        }
        let is_last = self.plan.scenario.needs_a_device_after(node.index()).is_none();
        // If the fault may end the case, first check for overruns and for changed input buffers.
        let audit = match is_last {
            true => format!("wait_for_all_devices();\n{}", self.inspect_buffers()),
            false => String::new(),
        };
        let allowed = literal::list(names.map(string), "    ");
        let (place, work) = (string(self.place(span)), indented(work));
        let operands = format!("{place}, {{{allowed}}}, /*may_end_the_case*/ {is_last}");
        Ok(format!("{audit}expect_error({operands}, [&] {{\n{work}}});\n"))
    }

    fn perform(&mut self, node: NodeIndex, stream: Option<&str>) -> Result<String> {
        let (plan, api) = (self.plan, self.toolkit.api);
        let (Action { op, span, device, outcomes, .. }, buffers) =
            (plan.action(node), &plan.scenario.buffers);
        let queue = stream.unwrap_or("nullptr");
        Ok(match op {
            Op::Launch(launch) => self.launch(node, launch, queue),
            Op::Copy { from, .. } if from.range.is_empty() => String::new(),
            Op::Copy { from, to, blocking, rows } => {
                self.copy([from, to], *rows, stream.map(|stream| (!blocking).then_some(stream)))
            }
            Op::Fill { region, .. } | Op::Prefetch { region, .. } if region.range.is_empty() => {
                String::new()
            }
            Op::Fill { region, bits, blocking } => {
                let size = buffers[region.buffer].element.size();
                let count = region.range.len() * buffers[region.buffer].stride() / size;
                let bits = bits & u64::MAX >> (64 - 8 * size);
                let operands =
                    format!("{}, /*size*/ {size}, {bits:#x}, {count}", self.address(region));
                match (stream, blocking) {
                    (None, _) => format!("fill_on_host({operands});\n"),
                    (Some(_), true) => format!("fill_on_device({operands}, std::nullopt);\n"),
                    (Some(_), false) => format!("fill_on_device({operands}, {queue});\n"),
                }
            }
            Op::Prefetch { region, to } => {
                let bytes = region.range.len() * buffers[region.buffer].stride();
                let to = to.map_or("std::nullopt".to_owned(), |device| device.to_string());
                format!("prefetch({}, {bytes}, /*device*/ {to}, {queue});\n", self.address(region))
            }
            Op::Alloc(region) => {
                let then = if outcomes.is_some() { "release" } else { "initialise" };
                format!("{0}.allocate();\n{0}.{then}();\n", self.buffers[region.buffer])
            }
            Op::Free(region) => {
                format!("{0}.inspect();\n{0}.release();\n", self.buffers[region.buffer])
            }
            Op::Wait(None) => format!("CHECK({api}DeviceSynchronize());\n"),
            Op::Wait(Some(name)) => {
                let named = StreamName::Named(name.clone());
                (plan.streams.iter().zip(&self.streams))
                    .filter(|(own, _)| own.device == *device && own.name == named)
                    .map(|(_, stream)| format!("CHECK({api}StreamSynchronize({stream}));\n"))
                    .collect()
            }
            Op::Check(check) => self.check(*check)?,
            Op::Save { .. } => return Err(refusal("a `save` step", span)),
            Op::Exec(_) => return Err(refusal("an `exec` step", span)),
            Op::Call(_) => return Err(refusal("a `call` step", span)),
        })
    }

    fn launch(&self, node: NodeIndex, launch: &Launch, stream: &str) -> String {
        let unit = self.plan.scenario.loads[launch.load].unit;
        let mut words = self.plan.graph[node].arguments.iter();
        let parameters = &self.images[unit].kernels[launch.kernel].parameters;
        let arguments = parameters.iter().map(|parameter| {
            let word = |argument: &Argument| match (argument, parameter.kind) {
                (Argument::Address { region, .. }, _) => self.address(region),
                (Argument::Word(_), ParameterKind::Pointer { .. }) => "nullptr".to_owned(),
                (Argument::Word(bits), ParameterKind::Scalar(kind)) if kind.is_fundamental() => {
                    literal::element(kind, *bits).unwrap_or_else(|| format!("{bits:#x}"))
                }
                // A float below 32 bits has no literal, so its bits are passed.
                (Argument::Word(bits), _) => format!("{bits:#x}"),
            };
            let own =
                Vec::from_iter(words.by_ref().take(parameter.kind.words()).map(word)).join(", ");
            match parameter.kind {
                ParameterKind::Scalar(_) | ParameterKind::Pointer { .. } => own,
                _ => format!("by_value({{{own}}})"),
            }
        });
        let arguments = literal::list(arguments, "        ");
        let [grid, block] = [launch.grid, launch.block].map(|shape| match shape {
            [x, 1, 1] => format!("dim3({x})"),
            [x, y, z] => format!("dim3({x}, {y}, {z})"),
        });
        let (kernel, shared) = (&self.modules.kernels[unit][launch.kernel], launch.shared_bytes);
        let cooperative = if launch.cooperative { ", /*is_cooperative*/ true" } else { "" };
        format!(
            "launch({kernel}, {grid}, {block}, {shared}, {stream}, {{{arguments}}}{cooperative});\n"
        )
    }

    /// A `copy` step's C++. `queue` is `None` on the host, and `Some(None)` for a blocking copy.
    fn copy(&self, ends: [&Region; 2], rows: Option<Rows>, queue: Option<Option<&str>>) -> String {
        let (api, [from, to]) = (self.toolkit.api, ends.map(|region| self.address(region)));
        let [source, target] = ends.map(|region| &self.plan.scenario.buffers[region.buffer]);
        let (size, bytes) = (source.stride(), ends[0].range.len() * source.stride());
        let rows = rows.map(|Rows { count, width, from_pitch, to_pitch }| {
            (count, [width, from_pitch, to_pitch].map(|elements| elements.saturating_mul(size)))
        });
        let (suffix, stream) = match (queue, rows) {
            (None, None) => return format!("std::memmove({to}, {from}, {bytes});\n"),
            (None, Some((count, [width, from_pitch, to_pitch]))) => {
                return format!(
                    "for (size_t row = 0; row < {count}; ++row)\n  \
                     std::memmove({to} + row * {to_pitch}, {from} + row * {from_pitch}, {width});\n"
                );
            }
            (Some(None), _) => ("", String::new()),
            (Some(Some(stream)), _) => ("Async", format!(", {stream}")),
        };
        let is_between_peers = source.device != target.device
            && [source, target].iter().all(|buffer| buffer.memory == Memory::Device);
        let call = match rows {
            Some((count, [width, from_pitch, to_pitch])) => format!(
                "2D{suffix}({to}, {to_pitch}, {from}, {from_pitch}, {width}, {count}, {api}MemcpyDefault"
            ),
            None if is_between_peers => {
                let (to_gpu, from_gpu) = (target.device, source.device);
                format!("Peer{suffix}({to}, gpu({to_gpu}), {from}, gpu({from_gpu}), {bytes}")
            }
            None => format!("{suffix}({to}, {from}, {bytes}, {api}MemcpyDefault"),
        };
        format!("CHECK({api}Memcpy{call}{stream}));\n")
    }

    /// Loads kernels and enables peer access before the steps, since either may synchronise.
    pub fn prepare_launches(&self) -> String {
        let scenario = &self.plan.scenario;
        let mut lines = BTreeMap::new();
        for action in &scenario.actions {
            if let Op::Launch(launch) = &action.op {
                let kernel = &self.modules.kernels[scenario.loads[launch.load].unit][launch.kernel];
                let line = || format!("load_kernel({kernel}, /*device*/ {});\n", action.device);
                lines.entry((launch.load, launch.kernel)).or_insert_with(line);
            }
        }
        let peers = scenario.peer_arguments();
        let peers = peers.map(|(device, region)| (device, scenario.buffers[region.buffer].device));
        let links = BTreeSet::from_iter(peers).into_iter();
        let links = links.map(|(device, peer)| format!("enable_peer_access({device}, {peer});\n"));
        lines.into_values().chain(links).collect()
    }
}
