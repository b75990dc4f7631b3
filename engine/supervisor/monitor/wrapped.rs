//! Ends a case whose worker runs under `--wrapper` (such as a profiler), and judges the wrapper.

use std::time::{Duration, Instant};

use super::Monitor;
use crate::diagnostic::{Code, Diagnostic, Status};
use crate::protocol::{Ending, Message, Request, Stage};
use crate::supervisor::process::{Worker, WorkerStop};
use crate::supervisor::result::cancelled;
use crate::supervisor::wrapper_run::WrapperRun;

/// The wait for a teardown that may be stuck behind a kernel, or for the wrapper of a hung case.
const GRACE_PERIOD: Duration = Duration::from_secs(15);

impl Monitor<'_> {
    /// Has the worker exit, waits for the wrapper to write its files, and adds its verdict.
    pub(super) fn finish_wrapper(
        &mut self,
        worker: &mut Worker,
        wrapper_run: &WrapperRun,
        ending: Result<Ending, WorkerStop>,
    ) {
        let grace = GRACE_PERIOD.min(wrapper_run.time_limit);
        let limit = match ending {
            Err(WorkerStop::Interrupted) => return,
            Err(WorkerStop::Exited) => wrapper_run.time_limit,
            Err(WorkerStop::TimedOut | WorkerStop::Flooded | WorkerStop::Displaced) => {
                worker.close_socket();
                grace
            }
            Ok(ending) => {
                self.enter(Stage::new("its wrapper was finishing", None));
                if !self.has_torn_down {
                    let may_be_stuck = ending == Ending::Abandoned;
                    request_exit(worker, if may_be_stuck { grace } else { wrapper_run.time_limit });
                }
                wrapper_run.time_limit
            }
        };
        let waited = worker.wait_for_wrapper(limit);
        let status = worker.stop();
        // If the worker died or was killed, the exit status says nothing about the wrapper.
        let Ok(ending) = ending else { return };
        let verdict = match waited {
            Err(WorkerStop::Interrupted) => Some(cancelled()),
            _ => wrapper_run.verdict(waited.ok().map(|()| status)).map(|verdict| match ending {
                Ending::Faulted => verdict
                    .help("the case expects a fault, which a sanitizer reports like any other"),
                _ => verdict,
            }),
        };
        self.result.diagnostics.extend(verdict.map(|verdict| verdict.at(&self.start)));
    }

    /// Adds the wrapper's log to a failure, since a debugger says there why the worker stopped.
    pub(super) fn quote_log(&mut self, wrapper_run: &WrapperRun) {
        let quote = wrapper_run.quote().filter(|_| self.result.status() >= Status::Fail);
        self.result.diagnostics.extend(quote.map(|quote| Diagnostic::note(Code::RunOutput, quote)));
    }
}

/// Tells the worker to exit, and waits. The case is over, so any other message is ignored.
fn request_exit(worker: &mut Worker, limit: Duration) {
    _ = worker.tell(&Request::Exit);
    let deadline = Instant::now().checked_add(limit);
    loop {
        match worker.listen(deadline) {
            Ok(Message::Left) | Err(WorkerStop::Exited) => return,
            Ok(_) => {}
            Err(_) => return worker.close_socket(),
        }
    }
}
