//! A case with its expressions evaluated: flat lists of buffers, actions and checks.

use std::ffi::CString;
use std::sync::Arc;

use super::{Buffer, Check, Effect, Op, Region};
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
    /// Where `mode = "graph"` is asked for, or `None` if the mode is `streams`.
    pub graph_mode: Option<Span>,
    pub graphs_span_devices: bool,
    /// Whether to write LLVM profile files. `[profile] coverage` does; `--coverage` alone does not.
    pub writes_profiles: bool,
    /// The physical device under each logical one.
    pub ordinals: Vec<usize>,
    /// The physical devices that are reserved for the case. Its `exec` programs see only these.
    pub held: Vec<usize>,
    pub buffers: Vec<Buffer>,
    pub units: Vec<Unit>,
    pub loads: Vec<Load>,
    /// The actions, in file order.
    pub actions: Vec<Action>,
    pub checks: Vec<Check>,
}

/// A module as it is compiled for one kind of device. Devices that are alike share a unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub name: String,
    /// Where the module's `source`, `code` or `binary` is written.
    pub span: Span,
    /// What to compile. It names the device's target, which the targets in `kind` replace. For a
    /// binary, the source text is empty.
    pub request: Request,
    pub kind: UnitKind,
    /// Where each of the request's kernels is first launched.
    pub launches: Vec<Span>,
    /// Where each of the request's variables is named.
    pub symbols: Vec<Span>,
    /// The expectation that says that the module must not compile.
    pub must_fail: Option<Span>,
    /// Whether the runtime may refuse to load it: each of its launches has an `error` allowing so.
    pub may_not_load: bool,
    /// Whether to run it without coverage, with a warning, if the instrumented build fails.
    pub coverage_is_optional: bool,
    /// Why `--coverage` does not instrument it.
    pub why_uncovered: Option<&'static str>,
}

/// Whether a unit is compiled or prebuilt. With no `targets`, it is compiled for the device's own.
/// A launched unit with several targets has a `bundle`: the form of the fat binary that holds them.
#[derive(Clone, Debug, PartialEq)]
pub enum UnitKind {
    Compiled { offline: bool, targets: Vec<Target>, bundle: Option<Packing> },
    Binary(Vec<u8>),
}

/// A unit as it is loaded on one device, where it has variables of its own.
#[derive(Debug)]
pub struct Load {
    pub unit: usize,
    pub device: usize,
}

/// One step, on one device, in one iteration of its loops.
#[derive(Debug)]
pub struct Action {
    pub op: Op,
    /// Where the step's verb, such as `launch` or `copy`, is written.
    pub span: Span,
    pub device: usize,
    pub stream: Option<String>,
    /// The step's own id, then those of the groups around it, innermost first.
    pub ids: Vec<String>,
    /// Its iteration of each `repeat` that it is in, outermost first.
    pub iterations: Vec<Iteration>,
    pub after: Vec<Spanned<String>>,
    /// The step's `error`: it must end with one of these outcomes. `None` if it must succeed.
    pub outcomes: Option<Arc<[StepOutcome]>>,
    /// Whether this and the previous action are one launch step on two devices, which run together.
    pub joins_previous: bool,
}

/// One iteration of a `repeat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Iteration {
    /// An id for the `repeat`. One that is nested gets a new id in each pass of the outer loop.
    pub repeat: usize,
    pub number: usize,
    /// How many of `Action::ids`, from the first, name the repeated step or a step inside it.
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
    /// Whether this is one of the `exec` steps that start the spec, which run before planning.
    pub is_setup: bool,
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
    /// An integer that is computed from buffers' contents just before the call.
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

    /// The buffers that the function is given, and those that its arguments are computed from.
    pub fn accesses(&self, buffers: &[Buffer]) -> Vec<(Region, Effect)> {
        let regions = self.arguments.iter().flat_map(|argument| match argument {
            CallOperand::Buffer(region) => vec![(region.clone(), Effect::Writes)],
            CallOperand::Stored(Spanned { value, span }) => {
                let inputs = current_inputs(value.inputs(), buffers, span);
                inputs.map(|region| (region, Effect::Reads)).collect()
            }
            CallOperand::Known(_) | CallOperand::Text(_) | CallOperand::Stream(_) => Vec::new(),
        });
        regions.collect()
    }
}

/// A whole-buffer region for each input that reads a buffer's current values, and not its `init`.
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
    /// Whether it is a variable of the kernel's module. If not, a pointer leads to it.
    pub is_variable: bool,
    pub may_write: bool,
}

impl Launch {
    /// The buffers among the launch's arguments, including the members of structs.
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

/// An argument's value, before it is checked against the kernel's parameter.
#[derive(Debug)]
pub enum Operand {
    Null,
    Buffer(Region),
    Value(Value),
    /// A struct's member that gives its type with a cast, such as `u32(n)`.
    Cast(ElementType, Value),
    Members(Vec<Spanned<Operand>>),
}

impl Scenario {
    /// The most memory that the case's buffers can take on one physical device.
    pub fn bytes_on(&self, ordinal: usize) -> u64 {
        let is_there = |buffer: &&Buffer| {
            self.ordinals[buffer.device] == ordinal
                && buffer.memory.is_on_device()
                && buffer.parent().is_none()
        };
        let sizes = self.buffers.iter().filter(is_there).map(|it| it.bytes() as u64);
        sizes.fold(0, u64::saturating_add)
    }

    pub fn exit_calls(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(|action| matches!(&action.op, Op::Call(call) if call.at_exit))
    }

    /// Each region that a kernel can reach in another device's memory, with the kernel's device.
    pub fn peer_arguments(&self) -> impl Iterator<Item = (usize, &Region)> {
        self.actions.iter().flat_map(move |action| {
            let mut regions = Vec::new();
            if let Op::Launch(launch) = &action.op {
                regions = launch.regions();
                regions.extend(launch.reaches.iter().map(|reached| &reached.region));
            }
            regions.into_iter().filter_map(move |region| {
                let buffer = &self.buffers[region.buffer];
                let is_on_other_device =
                    buffer.memory == Memory::Device && buffer.device != action.device;
                is_on_other_device.then_some((action.device, region))
            })
        })
    }
}
