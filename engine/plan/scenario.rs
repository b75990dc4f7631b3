//! A case with every name replaced by its value: flat lists of buffers, actions and checks.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Pattern, Values};
use crate::diagnostic::{Span, Spanned};
use crate::expr::{ElementType, Input, Program, Value};
use crate::kernel::Request;
use crate::spec::{Channel, Memory, Order, StepOutcome};

/// An index into [`Scenario::buffers`].
pub type BufferId = usize;

#[derive(Debug)]
pub struct Scenario {
    pub order: Order,
    /// The physical device under each logical one.
    pub ordinals: Vec<usize>,
    pub buffers: Vec<Buffer>,
    pub units: Vec<Unit>,
    pub loads: Vec<Load>,
    /// In file order.
    pub actions: Vec<Action>,
    pub checks: Vec<Check>,
}

/// One allocation. A per-device buffer is one of these for each device.
#[derive(Debug)]
pub struct Buffer {
    /// `a`, or `a@1` if it is per-device.
    pub label: String,
    pub span: Span,
    pub element: ElementType,
    /// Its size in bytes fits an `isize`, with room for guards.
    pub len: usize,
    pub memory: Memory,
    pub device: usize,
    pub init: Option<Values>,
    pub guarded: bool,
}

impl Buffer {
    pub fn bytes(&self) -> usize {
        self.len * self.element.size()
    }
}

/// Elements of a buffer. Only a step that must fail has one that passes the buffer's end.
#[derive(Clone, Debug)]
pub struct Region {
    pub buffer: BufferId,
    pub range: Range<usize>,
    pub span: Span,
}

impl Region {
    pub fn label(&self, buffers: &[Buffer]) -> String {
        let Buffer { label, len, .. } = &buffers[self.buffer];
        if self.range == (0..*len) { label.clone() } else { format!("{label}[{:?}]", self.range) }
    }
}

/// A module to compile for one target.
#[derive(Debug)]
pub struct Unit {
    pub name: String,
    /// Its `source` or `code`.
    pub span: Span,
    pub request: Request,
    /// Where each of the request's kernels is first launched.
    pub launches: Vec<Span>,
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
    /// Its own id and those of the groups that it is in.
    pub ids: Vec<String>,
    pub after: Vec<Spanned<String>>,
    /// The ways in which it must fail, if it must.
    pub outcomes: Option<Arc<[StepOutcome]>>,
    /// Whether it and the action before it are copies of one `each` launch.
    pub joins_previous: bool,
}

#[derive(Debug)]
pub enum Op {
    Launch(Box<Launch>),
    Copy {
        from: Region,
        to: Region,
        blocking: bool,
    },
    Fill {
        region: Region,
        bits: u64,
        blocking: bool,
    },
    Alloc(Region),
    Free(Region),
    /// For a stream, or else the whole device.
    Wait(Option<String>),
    /// Judges one of [`Scenario::checks`] in mid-run.
    Check(usize),
}

#[derive(Debug)]
pub struct Launch {
    pub load: usize,
    /// An index into the kernels of the load's unit.
    pub kernel: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub operands: Spanned<Vec<Spanned<Operand>>>,
}

/// An argument, before it has met its parameter.
#[derive(Debug)]
pub enum Operand {
    Null,
    Buffer(Region),
    Value(Value),
}

#[derive(Debug)]
pub struct Check {
    pub kind: CheckKind,
    /// The subject.
    pub span: Span,
    pub device: usize,
    /// Whether other devices have a copy of it.
    pub has_copies: bool,
    /// The id that it follows, unless it is judged at the end.
    pub after: Option<Spanned<String>>,
}

#[derive(Debug)]
pub enum CheckKind {
    Equals { region: Region, expected: Spanned<Values>, tolerance: Tolerance, unordered: bool },
    All { region: Region, condition: Spanned<Program> },
    That(Program),
    Output(TextCheck),
}

/// Each one that is given must hold; `abs` and `rel` are one between them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub abs: Option<f64>,
    pub rel: Option<f64>,
    pub ulp: Option<u64>,
    pub rel_rms: Option<f64>,
}

/// Distinct lines, and how often each must occur.
pub type CountedLines = Spanned<Vec<Spanned<(String, usize)>>>;

/// The main process judges these, since a worker may die before it can.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextCheck {
    pub channel: Channel,
    pub equals: Option<Spanned<String>>,
    pub lines: Option<CountedLines>,
    pub others: bool,
    pub in_order: Vec<Pattern>,
    pub absent: Vec<Pattern>,
}

impl Check {
    pub fn subject(&self) -> Option<&Region> {
        match &self.kind {
            CheckKind::Equals { region, .. } | CheckKind::All { region, .. } => Some(region),
            CheckKind::That(_) | CheckKind::Output(_) => None,
        }
    }

    /// The buffers that its expression reads.
    pub fn inputs(&self) -> &[Input] {
        match &self.kind {
            CheckKind::Equals { expected, .. } => expected.value.inputs(),
            CheckKind::All { condition, .. } => condition.value.inputs(),
            CheckKind::That(program) => program.inputs(),
            CheckKind::Output(_) => &[],
        }
    }

    /// The memory that must be there for it to be judged.
    pub fn reads(&self, buffers: &[Buffer]) -> Vec<Region> {
        let current = self.inputs().iter().filter(|input| !input.initial).map(|input| Region {
            buffer: input.buffer,
            range: 0..buffers[input.buffer].len,
            span: self.span.clone(),
        });
        self.subject().cloned().into_iter().chain(current).collect()
    }

    /// ` on device 1`, where its other copies make that worth saying.
    pub fn place(&self) -> String {
        if self.has_copies { format!(" on device {}", self.device) } else { String::new() }
    }

    pub fn text(&self) -> Option<&TextCheck> {
        if let CheckKind::Output(text) = &self.kind { Some(text) } else { None }
    }
}

impl Scenario {
    /// `launch add`, `copy a to b@1`.
    pub fn describe(&self, op: &Op) -> String {
        let label = |region: &Region| region.label(&self.buffers);
        match op {
            Op::Launch(launch) => {
                let unit = &self.units[self.loads[launch.load].unit];
                format!("launch {}", unit.request.kernels[launch.kernel])
            }
            Op::Copy { from, to, .. } => format!("copy {} to {}", label(from), label(to)),
            Op::Fill { region, .. } => format!("fill {}", label(region)),
            Op::Alloc(region) => format!("alloc {}", label(region)),
            Op::Free(region) => format!("free {}", label(region)),
            Op::Wait(stream) => format!("wait for {}", stream.as_deref().unwrap_or("the device")),
            Op::Check(check) => match &self.checks[*check] {
                check if check.text().is_some() => "check the output".to_owned(),
                check => format!("check {}", check.subject().map_or("a condition".into(), label)),
            },
        }
    }

    /// For each argument in another device's memory: the kernel's device, and the argument.
    pub fn peer_arguments(&self) -> impl Iterator<Item = (usize, &Region)> {
        self.actions.iter().flat_map(move |action| {
            let operands = match &action.op {
                Op::Launch(launch) => &launch.operands.value[..],
                _ => &[],
            };
            operands.iter().filter_map(move |operand| {
                let Operand::Buffer(region) = &operand.value else { return None };
                let buffer = &self.buffers[region.buffer];
                let is_peers = buffer.memory == Memory::Device && buffer.device != action.device;
                is_peers.then_some((action.device, region))
            })
        })
    }
}
