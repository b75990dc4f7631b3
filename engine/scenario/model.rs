//! A case with every name replaced by its value: flat lists of buffers, actions and checks.

use std::ffi::CString;
use std::sync::Arc;

use super::buffer::{Buffer, Region};
use super::checks::Check;
use super::op::{Effect, Op};
use crate::binary::Packing;
use crate::device::CallArgument;
use crate::diagnostic::{Span, Spanned};
use crate::element::ElementType;
use crate::expr::{Input, Program, Value};
use crate::module::Request;
use crate::spec::{Environment, Memory, Order, StepOutcome};
use crate::target::Target;

#[derive(Debug)]
pub struct Scenario {
    pub order: Order,
    /// The place that asks for `mode = "graph"`, if it is asked for.
    pub graph_mode: Option<Span>,
    pub graphs_span_devices: bool,
    /// Whether the spec itself asks for coverage.
    pub writes_profiles: bool,
    /// The physical device under each logical one.
    pub ordinals: Vec<usize>,
    /// The physical devices that its programs may see.
    pub held: Vec<usize>,
    pub buffers: Vec<Buffer>,
    pub units: Vec<Unit>,
    pub loads: Vec<Load>,
    /// In file order.
    pub actions: Vec<Action>,
    pub checks: Vec<Check>,
}

/// A module as one kind of device gets it.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: String,
    /// Its `source`, `code` or `binary`.
    pub span: Span,
    /// For the device's own target. A binary's has no source text.
    pub request: Request,
    pub making: Making,
    /// Where each of the request's kernels is first launched.
    pub launches: Vec<Span>,
    /// Where each of the request's variables is named.
    pub symbols: Vec<Span>,
    /// The expectation that says it must not compile.
    pub must_fail: Option<Span>,
    /// Whether every launch from it allows the runtime to refuse it.
    pub may_not_load: bool,
    /// Whether it runs uninstrumented, with a warning, if it compiles only so.
    pub coverage_is_optional: bool,
    /// Why `--coverage` passes over it.
    pub why_uncovered: Option<&'static str>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Making {
    /// With no `targets` it is for the device's own. Several that are launched have a `bundle`.
    Compiled {
        offline: bool,
        targets: Vec<Target>,
        bundle: Option<Packing>,
    },
    Binary(Vec<u8>),
}

/// A unit on one device, where it has variables of its own.
#[derive(Debug)]
pub struct Load {
    pub unit: usize,
    pub device: usize,
}

/// One iteration of one device's copy of a step.
#[derive(Debug)]
pub struct Action {
    pub op: Op,
    /// The step's verb.
    pub span: Span,
    pub device: usize,
    pub stream: Option<String>,
    /// Its own id, then those of the groups that it is in, innermost first.
    pub ids: Vec<String>,
    /// One for each `repeat` that it is in, outermost first.
    pub turns: Vec<Turn>,
    pub after: Vec<Spanned<String>>,
    /// The ways in which it must fail, if it must.
    pub outcomes: Option<Arc<[StepOutcome]>>,
    /// Whether it and the action before it are copies of one `each` launch.
    pub joins_previous: bool,
}

/// One turn of a `repeat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Turn {
    /// Which `repeat`. One that is within a loop is another in each turn of that loop.
    pub repeat: usize,
    pub number: usize,
    /// How many of the action's ids are of the repeated step, or of steps inside it.
    pub ids_inside: usize,
}

/// The shape of a 2D copy, in elements.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub count: usize,
    pub width: usize,
    pub from_pitch: usize,
    pub to_pitch: usize,
}

#[derive(Debug, PartialEq)]
pub struct Exec {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Environment,
    pub exit: i32,
    /// Whether it is one of those that ran before the case was planned.
    pub is_opening: bool,
}

#[derive(Debug)]
pub struct Call {
    pub function: String,
    pub arguments: Vec<CallOperand>,
    pub returns_status: bool,
    pub at_exit: bool,
}

#[derive(Debug)]
pub enum CallOperand {
    Known(CallArgument),
    Text(CString),
    Buffer(Region),
    /// A word worked out from what buffers hold when the call's turn comes.
    Stored(Spanned<Program>),
    Stream(String),
}

impl Call {
    pub fn streams(&self) -> impl Iterator<Item = &String> {
        self.arguments.iter().filter_map(|argument| match argument {
            CallOperand::Stream(name) => Some(name),
            _ => None,
        })
    }

    /// The memory that it is given, and whether it may write it.
    pub fn accesses(&self, buffers: &[Buffer]) -> Vec<(Region, Effect)> {
        let regions = self.arguments.iter().flat_map(|argument| match argument {
            CallOperand::Buffer(region) => vec![(region.clone(), Effect::Writes)],
            CallOperand::Stored(Spanned { value, span }) => {
                current_inputs(value.inputs(), buffers, span)
                    .map(|region| (region, Effect::Reads))
                    .collect()
            }
            _ => Vec::new(),
        });
        regions.collect()
    }
}

/// The whole of each buffer that is read as it is now.
pub fn current_inputs<'a>(
    inputs: &'a [Input],
    buffers: &'a [Buffer],
    span: &'a Span,
) -> impl Iterator<Item = Region> + 'a {
    inputs.iter().filter(|input| !input.initial).map(|input| Region {
        buffer: input.buffer,
        range: 0..buffers[input.buffer].len,
        span: span.clone(),
    })
}

#[derive(Debug)]
pub struct Launch {
    pub load: usize,
    /// An index into the kernels of the load's unit.
    pub kernel: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub cooperative: bool,
    pub operands: Spanned<Vec<Spanned<Operand>>>,
    pub reaches: Vec<Reached>,
}

/// Memory that a kernel can touch though it is no argument.
#[derive(Clone, Debug)]
pub struct Reached {
    pub region: Region,
    /// Whether it is a variable of the kernel's module, and else something that is pointed to.
    pub is_variable: bool,
    pub may_write: bool,
}

impl Launch {
    /// The buffers among its arguments, and among their members.
    pub fn regions(&self) -> Vec<&Region> {
        let (mut pending, mut regions) =
            (Vec::from_iter(self.operands.value.iter().rev()), Vec::new());
        while let Some(operand) = pending.pop() {
            match &operand.value {
                Operand::Buffer(region) => regions.push(region),
                Operand::Members(members) => pending.extend(members.iter().rev()),
                Operand::Null | Operand::Value(_) | Operand::Cast(..) => {}
            }
        }
        regions
    }
}

/// An argument, before it has met its parameter.
#[derive(Debug)]
pub enum Operand {
    Null,
    Buffer(Region),
    Value(Value),
    /// A member that says its type.
    Cast(ElementType, Value),
    Members(Vec<Spanned<Operand>>),
}

impl Scenario {
    /// The most that its buffers can take of one physical device's memory.
    pub fn bytes_on(&self, ordinal: usize) -> u64 {
        let is_there = |buffer: &&Buffer| {
            self.ordinals[buffer.device] == ordinal
                && buffer.memory.is_on_device()
                && buffer.parent().is_none()
        };
        self.buffers
            .iter()
            .filter(is_there)
            .fold(0, |sum, it| sum.saturating_add(it.bytes() as u64))
    }

    pub fn exit_calls(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(|action| matches!(&action.op, Op::Call(call) if call.at_exit))
    }

    /// For each buffer of another device's that a kernel can reach: the kernel's device, and it.
    pub fn peer_arguments(&self) -> impl Iterator<Item = (usize, &Region)> {
        self.actions.iter().flat_map(move |action| {
            let mut regions = Vec::new();
            if let Op::Launch(launch) = &action.op {
                regions = launch.regions();
                regions.extend(launch.reaches.iter().map(|reached| &reached.region));
            }
            regions.into_iter().filter_map(move |region| {
                let buffer = &self.buffers[region.buffer];
                let is_peers = buffer.memory == Memory::Device && buffer.device != action.device;
                is_peers.then_some((action.device, region))
            })
        })
    }
}
