//! The operations that steps resolve to, and each fact about them that later stages need.
//!
//! No `match` here has a wildcard arm, so a new op does not compile until each function handles it.

use std::path::PathBuf;

use super::{Action, Call, Exec, Launch, Region, Rows, Scenario};
use crate::spec::{Memory, Order};

/// What a step does. `Wait(None)` waits for the whole device and not a stream, and a `Prefetch` to
/// `None` goes to the host. A `Check` judges one of [`Scenario::checks`] between steps.
#[derive(Debug)]
pub enum Op {
    Launch(Box<Launch>),
    Copy { from: Region, to: Region, blocking: bool, rows: Option<Rows> },
    Fill { region: Region, bits: u64, blocking: bool },
    Alloc(Region),
    Free(Region),
    Wait(Option<String>),
    Save { region: Region, path: PathBuf },
    Prefetch { region: Region, to: Option<usize> },
    Exec(Box<Exec>),
    Call(Box<Call>),
    Check(usize),
}

/// What an op does to a region of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// The memory migrates: the op is ordered like a write, but changes no value.
    Moves,
    Writes,
}

impl Effect {
    pub fn of(may_write: bool) -> Self {
        if may_write { Self::Writes } else { Self::Reads }
    }
}

#[derive(Clone, Copy)]
pub enum LifetimeEvent {
    Allocates,
    Frees,
}

/// A write whose values the spec itself gives, as in a copy or a fill.
pub struct Store<'a> {
    pub to: &'a Region,
    /// The memory that the values are copied from, if they are copied.
    pub from: Option<&'a Region>,
    /// Whether some elements of `to` may keep their values, as between the rows of a 2D copy.
    pub has_gaps: bool,
}

use Op::*;

impl Op {
    /// Each region that the op names, with the strongest effect that the op may have on it. Steps
    /// are ordered by these, so a write that is missing here could race, and cause a false pass.
    pub fn accesses(&self, scenario: &Scenario) -> Vec<(Region, Effect)> {
        use Effect::{Moves, Reads, Writes};
        match self {
            // Assume writes. The planner relaxes some to reads once it has the kernel's signature.
            Launch(launch) => launch.regions().into_iter().map(|it| (it.clone(), Writes)).collect(),
            Copy { from, to, .. } => vec![(from.clone(), Reads), (to.clone(), Writes)],
            Fill { region, .. } => vec![(region.clone(), Writes)],
            Save { region, .. } => vec![(region.clone(), Reads)],
            Prefetch { region, .. } => vec![(region.clone(), Moves)],
            Call(call) => call.accesses(&scenario.buffers),
            Check(check) => {
                let reads = scenario.checks[*check].reads(&scenario.buffers);
                reads.into_iter().map(|region| (region, Reads)).collect()
            }
            Alloc(_) | Free(_) | Wait(_) | Exec(_) => Vec::new(),
        }
    }

    /// The op's write, if the values come from the spec or from another buffer. Planning uses it to
    /// track which memory is still unwritten, and where pointers are copied to.
    pub fn store(&self) -> Option<Store<'_>> {
        match self {
            Copy { from, to, rows, .. } => {
                Some(Store { to, from: Some(from), has_gaps: rows.is_some() })
            }
            Fill { region, .. } => Some(Store { to: region, from: None, has_gaps: false }),
            Launch(_) | Alloc(_) | Free(_) | Wait(_) | Save { .. } | Prefetch { .. } => None,
            Exec(_) | Call(_) | Check(_) => None,
        }
    }

    pub fn lifetime_event(&self) -> Option<(LifetimeEvent, &Region)> {
        match self {
            Alloc(region) => Some((LifetimeEvent::Allocates, region)),
            Free(region) => Some((LifetimeEvent::Frees, region)),
            Launch(_) | Copy { .. } | Fill { .. } | Wait(_) | Save { .. } | Prefetch { .. } => None,
            Exec(_) | Call(_) | Check(_) => None,
        }
    }

    /// The streams that the op takes as operands. The stream that it runs on is not among them.
    pub fn named_streams(&self) -> Vec<&String> {
        match self {
            Wait(stream) => Vec::from_iter(stream),
            Call(call) => call.streams().collect(),
            Launch(_) | Copy { .. } | Fill { .. } | Alloc(_) | Free(_) => Vec::new(),
            Save { .. } | Prefetch { .. } | Exec(_) | Check(_) => Vec::new(),
        }
    }

    /// Whether the op uses the runtime's synchronous call, which takes no stream.
    pub fn is_blocking(&self) -> bool {
        match self {
            Copy { blocking, .. } | Fill { blocking, .. } => *blocking,
            Launch(_) | Alloc(_) | Free(_) | Wait(_) | Save { .. } | Prefetch { .. } => false,
            Exec(_) | Call(_) | Check(_) => false,
        }
    }

    /// What the op does as a node of a HIP or CUDA graph, or `None` if no graph can hold it.
    pub fn as_graph_op(&self) -> Option<GraphOp<'_>> {
        match self {
            Launch(launch) => (!launch.cooperative).then_some(GraphOp::Launch),
            Copy { from, to, rows, blocking } => {
                (!blocking).then_some(GraphOp::Copy([from, to], *rows))
            }
            Fill { region, bits, blocking } => (!blocking).then_some(GraphOp::Fill(region, *bits)),
            Alloc(_) | Free(_) | Wait(_) | Save { .. } | Prefetch { .. } => None,
            Exec(_) | Call(_) | Check(_) => None,
        }
    }

    /// Whether the op runs a program or a runtime's function, whose effects are unknown.
    pub fn runs_external_code(&self) -> bool {
        match self {
            Exec(_) | Call(_) => true,
            Launch(_) | Copy { .. } | Fill { .. } | Alloc(_) | Free(_) | Wait(_) => false,
            Save { .. } | Prefetch { .. } | Check(_) => false,
        }
    }

    pub fn may_write_files(&self) -> bool {
        match self {
            Exec(_) | Save { .. } => true,
            Launch(_) | Copy { .. } | Fill { .. } | Alloc(_) | Free(_) | Wait(_) => false,
            Prefetch { .. } | Call(_) | Check(_) => false,
        }
    }
}

/// The ops that a HIP or CUDA graph can hold: a copy with its ends, and a fill with its bits.
pub enum GraphOp<'a> {
    Launch,
    Copy([&'a Region; 2], Option<Rows>),
    Fill(&'a Region, u64),
}

impl Scenario {
    /// The ops for which `needs_stream` holds, as a message names them.
    pub const STREAM_OPS: &'static str = "a launch, a prefetch, or a copy or fill of device memory";

    /// Whether `op` is queued on a stream. The host does any other op itself.
    pub fn needs_stream(&self, op: &Op) -> bool {
        let buffer = |region: &Region| &self.buffers[region.buffer];
        match op {
            Launch(_) | Prefetch { .. } => true,
            Copy { from, to, .. } => [from, to].iter().any(|it| buffer(it).memory.is_on_device()),
            Fill { region, .. } => match buffer(region).memory {
                Memory::Device | Memory::Managed => true,
                // A runtime fills with patterns of four bytes at most. Wider ones take copies on
                // the device, so for pinned memory the host writes them.
                Memory::Pinned => buffer(region).element.size() <= 4,
                Memory::Host => false,
            },
            Alloc(_) | Free(_) | Wait(_) | Save { .. } | Exec(_) | Call(_) | Check(_) => false,
        }
    }

    /// Whether `action` comes after all earlier actions, and before all later ones.
    pub fn runs_alone(&self, action: &Action) -> bool {
        action.outcomes.is_some()
            || match &action.op {
                Exec(_) => true,
                Call(_) => self.order == Order::Inferred,
                Check(check) => self.checks[*check].reads_more_than_buffers(),
                Launch(_) | Copy { .. } | Fill { .. } | Alloc(_) | Free(_) | Wait(_) => false,
                Save { .. } | Prefetch { .. } => false,
            }
    }

    /// The op's label in plans and messages, such as `launch add` or `copy a to b@1`.
    pub fn describe(&self, op: &Op) -> String {
        let label = |region: &Region| region.label(&self.buffers);
        match op {
            Launch(launch) => {
                let unit = &self.units[self.loads[launch.load].unit];
                format!("launch {}", unit.request.kernels[launch.kernel])
            }
            Copy { from, to, .. } => format!("copy {} to {}", label(from), label(to)),
            Fill { region, .. } => format!("fill {}", label(region)),
            Alloc(region) => format!("alloc {}", label(region)),
            Free(region) => format!("free {}", label(region)),
            Wait(stream) => format!("wait for {}", stream.as_deref().unwrap_or("the device")),
            Save { region, .. } => format!("save {}", label(region)),
            Prefetch { region, .. } => format!("prefetch {}", label(region)),
            Exec(exec) => format!("exec {}", exec.program),
            Call(call) if call.at_exit => format!("call {} at exit", call.function),
            Call(call) => format!("call {}", call.function),
            Check(check) => match &self.checks[*check] {
                check if check.text().is_some() => "check text".to_owned(),
                check => format!("check {}", check.subject().map_or("a condition".into(), label)),
            },
        }
    }
}
