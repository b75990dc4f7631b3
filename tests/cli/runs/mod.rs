//! How a run treats its cases: verdicts, worker processes, wrappers and `--watch`.

mod verdicts;
mod watch;
mod workers;
mod wrapper;
