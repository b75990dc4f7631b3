//! Says which of a spec's steps is to blame for a fault, a crash or a timeout.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::device::{Error, ErrorKind};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::plan::Plan;
use crate::scenario::Op;
use crate::spec::{PortableOutcome, StepOutcome};

/// The most steps that one message lists.
const SHOWN: usize = 8;

/// One step of the spec on one device. All iterations of a loop share a site.
#[derive(Clone, Serialize, Deserialize)]
struct Site {
    label: String,
    span: Span,
    is_kernel: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Sites(Vec<Site>);

impl Sites {
    /// The plan's sites, and for each action the index of its site.
    pub fn of(plan: &Plan) -> (Self, Vec<usize>) {
        let actions = &plan.scenario.actions;
        let several = actions.iter().any(|action| action.device != 0);
        let mut sites = IndexMap::new();
        let of_action = actions.iter().map(|action| {
            let kernel = if let Op::Launch(launch) = &action.op {
                Some((launch.load, launch.kernel))
            } else {
                None
            };
            let entry = sites.entry((&action.span, action.device, kernel));
            let site = entry.index();
            entry.or_insert_with(|| {
                let place =
                    if several { format!(" on device {}", action.device) } else { String::new() };
                let id = action.ids.first().map(|id| format!(" ({id})")).unwrap_or_default();
                let label = format!("`{}`{id}{place}", plan.scenario.describe(&action.op));
                Site { label, span: action.span.clone(), is_kernel: kernel.is_some() }
            });
            site
        });
        let of_action = of_action.collect();
        (Self(sites.into_values().collect()), of_action)
    }

    pub fn label(&self, site: usize) -> &str {
        &self.0[site].label
    }

    /// An error that says `event` happened in one of the sites in `suspects`, if there are any.
    pub fn blame(&self, code: Code, event: &str, suspects: &[usize]) -> Option<Diagnostic> {
        // `suspects` come from shared memory, which a kernel's stray write may have corrupted.
        let mut suspects: Vec<&Site> =
            suspects.iter().filter_map(|&site| self.0.get(site)).collect();
        suspects.sort_by_key(|site| !site.is_kernel);
        let (first, others) = suspects.split_first()?;
        if others.is_empty() {
            let message = format!("{}: {event}", first.label);
            return Some(Diagnostic::error(code, message).at(&first.span));
        }
        let mut message = format!("{event}\nsteps in flight:");
        suspects.iter().take(SHOWN).for_each(|site| message += &format!("\n  {}", site.label));
        if suspects.len() > SHOWN {
            message += &format!("\n  and {} more", suspects.len() - SHOWN);
        }
        let others = others.iter().take(SHOWN - 1).filter(|site| site.span != first.span);
        let spans: indexmap::IndexSet<&Span> = others.map(|site| &site.span).collect();
        let error = Diagnostic::error(code, message).at(&first.span);
        Some(spans.into_iter().fold(error, |error, span| error.related(span, "also in flight")))
    }

    /// The diagnostic for a device error that no step expects.
    pub fn explain(&self, error: &Error, suspects: &[usize]) -> Diagnostic {
        if error.kind == ErrorKind::Lacking {
            let skip = Diagnostic::note(Code::SkipFeature, &error.message);
            let site = suspects.first().and_then(|&site| self.0.get(site));
            return site.into_iter().fold(skip, |skip, site| skip.at(&site.span));
        }
        let (code, help) = match error.kind {
            ErrorKind::MemoryFault => {
                (Code::DeviceFault, "check the kernel's pointers and indices")
            }
            ErrorKind::Assert => (Code::DeviceAssert, "the kernel's own message is on stderr"),
            ErrorKind::Trap => {
                (Code::DeviceTrap, "look for a trap, a division by zero or deep recursion")
            }
            ErrorKind::OutputLost => (Code::DeviceOutputLost, "print less, or give it more room"),
            ErrorKind::OutOfMemory => (Code::DeviceError, "use smaller buffers, or `free` some"),
            _ => (Code::DeviceError, "if the runtime should refuse this, say so with `error`"),
        };
        let is_kernel = |site: &usize| self.0.get(*site).is_some_and(|site| site.is_kernel);
        let mut suspects = suspects.to_vec();
        if error.kind.is_fatal() && suspects.iter().any(is_kernel) {
            suspects.retain(is_kernel);
        }
        let blamed = self.blame(code, &error.message, &suspects);
        blamed.unwrap_or_else(|| Diagnostic::error(code, &error.message)).help(help)
    }
}

/// Whether a step whose `error` key lists `outcomes` may end as it did. `None` is success.
pub fn allows(outcomes: &[StepOutcome], happened: Option<&Error>) -> bool {
    let portable = happened.map_or(Some(PortableOutcome::Success), |error| match error.kind {
        ErrorKind::OutOfMemory => Some(PortableOutcome::OutOfMemory),
        ErrorKind::InvalidLaunch => Some(PortableOutcome::InvalidLaunch),
        ErrorKind::InvalidValue => Some(PortableOutcome::InvalidValue),
        ErrorKind::InvalidImage => Some(PortableOutcome::InvalidImage),
        ErrorKind::NoBinary => Some(PortableOutcome::NoBinary),
        ErrorKind::NotSupported => Some(PortableOutcome::NotSupported),
        ErrorKind::MemoryFault => Some(PortableOutcome::MemoryFault),
        ErrorKind::Assert => Some(PortableOutcome::Assert),
        ErrorKind::Trap | ErrorKind::OutputLost | ErrorKind::Lacking | ErrorKind::Other => None,
    });
    let vendor_name = happened.and_then(|error| error.vendor_name.as_deref());
    outcomes.iter().any(|outcome| match outcome.portable() {
        Some(listed) => Some(listed) == portable,
        None => Some(outcome.name()) == vendor_name,
    })
}
