//! A pool of host threads that grows on demand. A job never waits for a free thread, since the
//! running jobs may be kernels that spin until it has run.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, thread};

use crate::os::lock;

const IDLE_LIFE: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
pub struct Pool(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    job_added: Condvar,
}

#[derive(Default)]
struct State {
    /// The jobs that idle threads are about to take. They never outnumber the idle threads.
    jobs: VecDeque<Job>,
    idle_threads: usize,
}

impl Pool {
    /// Runs `job` on an idle thread, or else on a new one.
    pub fn spawn(&self, job: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let mut state = lock(&self.0.state);
        if state.jobs.len() < state.idle_threads {
            state.jobs.push_back(Box::new(job));
            drop(state);
            self.0.job_added.notify_one();
            return Ok(());
        }
        drop(state);
        let shared = self.0.clone();
        let serve = move || {
            job();
            while let Some(job) = shared.next_job() {
                job();
            }
        };
        thread::Builder::new().name("cpu-device".to_owned()).spawn(serve).map(drop)
    }
}

impl Shared {
    fn next_job(&self) -> Option<Job> {
        let mut state = lock(&self.state);
        state.idle_threads += 1;
        let waited = self.job_added.wait_timeout_while(state, IDLE_LIFE, |s| s.jobs.is_empty());
        let (mut state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.idle_threads -= 1;
        state.jobs.pop_front()
    }
}
