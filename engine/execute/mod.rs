//! The executor: it does what the plan says, with one submitting thread for each device.
//!
//! A device's error ends the case through `Uplink::abandon`, from whichever thread meets it.
//! So no thread is ever left waiting for another, and nothing is torn down on a broken device.

mod artifacts;
mod buffers;
mod contents;
mod counters;
mod device_work;
mod graphs;
mod perform;
pub mod probe;
pub mod profiles;
mod program_output;
mod programs;
mod progress;
mod sanitizer;
mod save;
mod session;
mod snapshots;
mod staging;
mod store;
mod submit;
mod supervisor_link;
mod timers;
mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub use probe::probe;
pub use programs::Programs;
pub use save::expected_file;
pub use supervisor_link::Uplink;

use self::session::Session;
use crate::device::{Backend, Error};
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, Span};
use crate::module::Image;
use crate::plan::Plan;
use crate::protocol::{Briefing, Ending, Message, Sites};
use crate::scenario::{Check, TextSource};
use crate::worker::Bench;

/// The logical devices that a case uses, by index.
type Devices<D> = BTreeMap<usize, D>;

pub fn execute<B: Backend>(
    bench: &Bench<B>,
    plan: &Plan,
    images: &[Arc<Image>],
    programs: &Programs,
) -> Ending {
    let Bench { backend, uplink, .. } = *bench;
    let scenario = &plan.scenario;
    let used: BTreeSet<usize> = (scenario.buffers.iter().map(|buffer| buffer.device))
        .chain(scenario.actions.iter().map(|action| action.device))
        .chain(scenario.loads.iter().map(|load| load.device))
        .collect();
    let (sites, site_of) = Sites::of(plan);
    let briefing = brief(plan, &used, &sites, &site_of);
    uplink.send(&Message::Briefing(Box::new(briefing)));

    if bench.job.guards && plan.may_read_unwritten(images) {
        uplink.send(&Message::Unconfirmed(Default::default()));
    }
    backend.set_unwritten_byte(bench.job.variation.filler.byte());

    uplink.stage("setting up buffers and modules", None);
    if !bench.job.sanitize {
        backend.stop_sanitizing();
    } else if let Err(error) = backend.sanitize(sanitizer::peers(plan)) {
        uplink.abandon(Some(failure(&error, "starting the sanitizer", None)));
    }
    let open = |device| Ok((device, backend.open(scenario.ordinals[device])?));
    let devices: Devices<B::Device> = (used.into_iter().map(open).collect::<Result<_, Error>>())
        .unwrap_or_else(|error| uplink.abandon(Some(failure(&error, "opening a device", None))));
    let session = Session::new(bench, plan, images, &devices, programs, (sites, site_of))
        .unwrap_or_else(|finding| uplink.abandon(Some(finding)));
    session.run();
    session.conclude()
}

fn brief(plan: &Plan, used: &BTreeSet<usize>, sites: &Sites, site_of: &[usize]) -> Briefing {
    let scenario = &plan.scenario;
    let checks = scenario.checks.iter().enumerate();
    let is_for_main = |check: &Check| {
        let source = check.text().map(|text| &text.source.value);
        matches!(source, Some(TextSource::Output(_) | TextSource::File(_)))
    };
    let last_failing = scenario.actions.iter().rposition(|action| action.outcomes.is_some());
    let last_failure = last_failing.and_then(|at| {
        // An abort tells only the site, so that must be this one turn's alone.
        let is_last =
            scenario.needs_a_device_after(at).is_none() && !site_of[..at].contains(&site_of[at]);
        Some((site_of[at], scenario.actions[at].outcomes.as_ref().filter(|_| is_last)?.to_vec()))
    });
    Briefing {
        ordinals: used.iter().map(|&device| scenario.ordinals[device]).collect(),
        sites: sites.clone(),
        texts: (checks.filter(|(_, check)| is_for_main(check)))
            .filter_map(|(at, check)| Some((at, check.text()?.clone())))
            .collect(),
        exit_calls: scenario.exit_calls().count(),
        last_failure,
    }
}

/// A device's error outside any step.
pub fn failure(error: &Error, doing: &str, span: Option<&Span>) -> Diagnostic {
    let error = Error { message: format!("{doing}: {error}"), ..error.clone() };
    let finding = Sites::default().explain(&error, &[]);
    match span {
        Some(span) => finding.at(span),
        None => finding,
    }
}

pub fn system(error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(Code::RunSystem, format!("the worker cannot go on: {error}"))
        .help("check the limits on memory, files and threads")
}
