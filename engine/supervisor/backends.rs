//! Finds out which backends work, for a run or `hipscen devices`, by starting a worker on each.

use super::Interrupt;
use super::process::Worker;
use crate::device::Unavailable;
use crate::diagnostic::{Code, Diagnostic};
use crate::protocol::Request;
use crate::scenario::Machine;
use crate::target::{BackendChoice, BackendConfig};

/// Starts a worker on the first candidate that is installed. If that backend is broken, no other is
/// tried, so that a broken GPU driver cannot turn into a passing run on the CPU.
pub fn start_first(
    choice: BackendChoice,
    interrupt: &Interrupt,
) -> Result<(BackendConfig, Worker, Machine), Diagnostic> {
    let (mut reasons, mut helps) = (Vec::new(), Vec::new());
    for backend in choice.candidates() {
        let Unavailable { broken, reason, help } = match Worker::start(backend, &[], interrupt) {
            Ok((worker, machine)) => return Ok((backend, worker, machine)),
            Err(unavailable) => unavailable,
        };
        let reason = format!("{} is not usable here: {reason}", backend.kind);
        if broken {
            (reasons, helps) = (vec![reason], vec![help]);
            break;
        }
        reasons.push(reason);
        helps.push(help);
    }
    if choice == BackendChoice::Auto {
        helps.push("to pass over it, name another with `--backend`".to_owned());
    }
    Err(Diagnostic::error(Code::BackendUnusable, reasons.join("\n")).help(helps.join("\n")))
}

/// The machine that each candidate finds, or why it cannot be used. The devices in `only`, or all
/// if it is empty, come with their settings.
pub fn survey(
    choice: BackendChoice,
    only: &[usize],
) -> Vec<(BackendConfig, Result<Machine, Unavailable>)> {
    let ask = |backend| {
        let (mut worker, _) = Worker::start(backend, &[], &Interrupt::default())?;
        _ = worker.tell(&Request::Describe(only.to_vec()));
        worker.await_machine()
    };
    choice.candidates().into_iter().map(|backend| (backend, ask(backend))).collect()
}
