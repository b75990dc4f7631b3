//! Notices work that no longer advances. It goes by CPU time, so a busy machine is no hang.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// That of a main thread, where the readers really run.
const STACK_BYTES: usize = 8 << 20;
const POLL: Duration = Duration::from_millis(50);

/// The CPU time of one thread.
#[derive(Clone, Copy)]
pub struct Clock(libc::clockid_t);

impl Clock {
    pub fn of_this_thread() -> Self {
        let mut id = 0;
        // SAFETY: this thread is alive, and `id` is there to be written.
        assert_eq!(unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut id) }, 0);
        Self(id)
    }

    /// Zero once the thread has ended.
    pub fn now(self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is there to be written, and a stale id is only an error.
        unsafe { libc::clock_gettime(self.0, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

/// Runs `work` on a thread of its own. `None` if it spends `patience` without changing its counter:
/// the thread is then left to the process's end.
pub fn watch<T: Send + 'static>(
    patience: Duration,
    work: impl FnOnce(&AtomicU64) -> T + Send + 'static,
) -> Option<T> {
    let counter = Arc::new(AtomicU64::new(0));
    let (advanced, (alive, ended)) = (Arc::clone(&counter), mpsc::channel());
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        alive.send(Clock::of_this_thread()).unwrap();
        work(&advanced)
    });
    let (thread, clock) = (thread.unwrap(), ended.recv().unwrap());
    let (mut count, mut since) = (0, Duration::ZERO);
    while matches!(ended.recv_timeout(POLL), Err(RecvTimeoutError::Timeout)) {
        let now = clock.now();
        if counter.load(Relaxed) != count {
            (count, since) = (counter.load(Relaxed), now);
        } else if now > since + patience {
            return None;
        }
    }
    Some(thread.join().unwrap())
}

#[test]
fn work_that_spins_is_given_up() {
    let (release, released) = mpsc::channel::<()>();
    let spin = move |_: &AtomicU64| while released.try_recv() == Err(mpsc::TryRecvError::Empty) {};
    assert_eq!(watch(Duration::ZERO, spin), None);
    drop(release);
    assert_eq!(watch(Duration::from_secs(60), |_| 7), Some(7));
}
