//! Starts a worker on each candidate backend, to find the one that a run uses.

use super::Interrupt;
use super::process::Worker;
use crate::device::Unavailable;
use crate::diagnostic::{Code, Diagnostic};
use crate::protocol::Request;
use crate::scenario::Machine;
use crate::target::{BackendChoice, BackendConfig};

/// Starts the first worker. A backend that is absent is passed over, and a broken one is not.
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
        if broken {
            (reasons, helps) = (Vec::new(), Vec::new());
        }
        reasons.push(format!("{} is not usable here: {reason}", backend.kind));
        helps.push(help);
        if broken {
            break;
        }
    }
    if choice == BackendChoice::Auto {
        helps.push("to pass over it, name another with `--backend`".to_owned());
    }
    Err(Diagnostic::error(Code::BackendUnusable, reasons.join("\n")).help(helps.join("\n")))
}

/// What each of the backends has, or why it cannot be used.
/// The devices in `only`, or else all, come with their settings.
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
