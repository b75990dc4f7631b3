//! The end of a case that runs under a wrapper.

use std::time::{Duration, Instant};

use super::{Watch, cancelled};
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::Status;
use crate::protocol::{Ending, Message, Request, Stage};
use crate::supervisor::process::{Silence, Worker};
use crate::supervisor::wrapper_run::Tool;

/// For a teardown that may be stuck behind a kernel, and for the tool of a case that has hung.
const GRACE: Duration = Duration::from_secs(15);

impl Watch<'_> {
    /// Has the worker exit, gives the tool time to write its files, and takes its verdict.
    pub(super) fn see_off(
        &mut self,
        worker: &mut Worker,
        tool: &Tool,
        ending: Result<Ending, Silence>,
    ) {
        let grace = GRACE.min(tool.allowance);
        let patience = match ending {
            Err(Silence::Interrupted) => return,
            Err(Silence::Exited) => tool.allowance,
            Err(Silence::TimedOut | Silence::Flooded | Silence::Displaced) => {
                worker.hang_up();
                grace
            }
            Ok(ending) => {
                self.enter(Stage::new("its wrapper was finishing", None));
                if !self.has_left {
                    let_go(
                        worker,
                        if ending == Ending::Abandoned { grace } else { tool.allowance },
                    );
                }
                tool.allowance
            }
        };
        let waited = worker.wait_for_tool(patience);
        let status = worker.stop();
        // The status after a worker's death or its killing says nothing of the tool.
        let Ok(ending) = ending else { return };
        let verdict = match waited {
            Err(Silence::Interrupted) => Some(cancelled()),
            _ => tool.verdict(waited.ok().map(|()| status)).map(|verdict| match ending {
                Ending::Faulted => verdict
                    .help("the case expects a fault, which a sanitizer reports like any other"),
                _ => verdict,
            }),
        };
        self.result.diagnostics.extend(verdict.map(|verdict| verdict.at(&self.start)));
    }

    /// A debugger's last words say why its worker stopped.
    pub(super) fn quote_log(&mut self, tool: &Tool) {
        let quote = tool.quote().filter(|_| self.result.status() >= Status::Fail);
        self.result.diagnostics.extend(quote.map(|quote| Diagnostic::note(Code::RunOutput, quote)));
    }
}

/// Nothing that a worker says after its case is over has any bearing on it.
fn let_go(worker: &mut Worker, patience: Duration) {
    _ = worker.tell(&Request::Exit);
    let deadline = Instant::now().checked_add(patience);
    loop {
        match worker.listen(deadline) {
            Ok(Message::Left) | Err(Silence::Exited) => return,
            Ok(_) => {}
            Err(_) => return worker.hang_up(),
        }
    }
}
