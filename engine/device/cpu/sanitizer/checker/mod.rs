//! The sanitizer's checker. It follows one block's accesses and syncs, on the block's host thread.

mod access;
mod barriers;
mod bounds;
mod calls;
mod hooks;
mod races;
mod written;

use std::ops::Range;
use std::sync::Arc;

use self::access::Reads;
use self::barriers::{Arrival, Taint};
pub use self::hooks::{CHECKS, Checks};
pub use self::races::InFlight;
use self::races::Pending;
use super::CheckedLaunch;
use super::clocks::Clocks;
use super::frames::Call;
use super::locals::Locals;
use super::log::{Entry, Evidence, Key};
use super::map::{Area, Map};
use super::program::Program;
use super::region::Label;
use super::stamp::SiteId;
use crate::device::cpu::common::{Cause, signals};
use crate::device::{Bug, Finding};
use crate::os::lock;

/// Stack space kept for the hooks that a kernel calls. They take locks, so must never overflow.
const STACK_RESERVE: usize = 64 << 10;

#[derive(Default)]
struct Thread {
    /// The kernel's frame pointer, once it has been called.
    kernel_frame: Option<usize>,
    /// The furthest point in the kernel function at which the thread used memory or a barrier.
    furthest: Option<(usize, SiteId)>,
    has_arrived: bool,
    /// The thread's latest plain reads since the last barrier.
    reads: Reads,
    taint: Option<Taint>,
    /// The frame from which the thread last called the scheduler.
    call_frame: usize,
    locals: Locals,
}

pub struct Checker {
    program: Arc<Program>,
    clocks: Clocks,
    map: Map,
    threads: Vec<Thread>,
    /// The checks that must wait until the access that a hook announced has been made.
    pending: Pending,
    in_flight: Arc<InFlight>,
    /// The first thread to have arrived at the current barrier.
    arrival: Option<Arrival>,
}

/// An access, with the place in the user's source that it is reported at.
#[derive(Clone, Copy)]
struct Access<'a> {
    call: Call<'a>,
    site: SiteId,
    /// What a message calls the access, such as `read`.
    noun: &'static str,
}

impl Checker {
    /// Static shared memory is at offsets from `anchor`, and dynamic shared memory is at `dynamic`.
    pub fn new(
        CheckedLaunch { sanitizer, launch }: CheckedLaunch,
        anchor: usize,
        dynamic: Range<usize>,
    ) -> Box<Self> {
        let label = Label::Bytes { what: "dynamic shared memory".to_owned(), len: dynamic.len() };
        let dynamic = (!dynamic.is_empty()).then(|| Area::new(label, dynamic.clone(), dynamic));
        let (program, threads) =
            (launch.shape.program.clone(), launch.shape.block.iter().product());
        Box::new(Self {
            map: Map::new(&program, anchor, dynamic),
            program,
            in_flight: InFlight::listed_in(&sanitizer),
            clocks: Clocks::new(sanitizer, launch),
            threads: (0..threads).map(|_: u32| Thread::default()).collect(),
            pending: Pending::default(),
            arrival: None,
        })
    }

    pub fn begin_block(&mut self, [x, y, z]: [u32; 3]) {
        let launch = &self.clocks.launch;
        let [width, height, _] = launch.shape.grid;
        self.clocks.begin(launch.blocks.start + x + width * (y + height * z));
        for area in &mut self.map.areas {
            area.shadow.unwritten.set(0..area.bytes.len(), true);
        }
        for thread in &mut self.threads {
            *thread = Thread { locals: std::mem::take(&mut thread.locals), ..Thread::default() };
        }
    }

    /// Makes `thread`, a linear index in the block, the one whose accesses are being checked.
    #[inline]
    pub fn switch_to(&mut self, thread: usize) -> &mut Self {
        self.clocks.thread = thread;
        self
    }

    #[inline]
    fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.clocks.thread]
    }

    fn enter_function(&mut self, call: Call) {
        if call.frame_bottom() < self.map.stack.start + STACK_RESERVE {
            signals::stop(Cause::StackOverflow);
        }
        let (frame, thread) = (call.frame(), self.thread());
        thread.locals.enter(frame);
        if !call.code.is_users {
            return;
        }
        if thread.kernel_frame.is_none() {
            thread.kernel_frame = Some(frame);
            thread.locals.begin(frame);
        }
        for variable in call.program.locals(call.code) {
            let addresses = variable.at(frame);
            if call.frame_bottom() <= addresses.start && addresses.end <= frame {
                // SAFETY: the variable is inside the frame of a function that has only just begun.
                unsafe { thread.locals.declare(variable, addresses) };
            }
        }
    }

    fn who(&self) -> String {
        self.clocks.launch.who(self.clocks.block, self.clocks.thread)
    }

    fn key(&self, bug: Bug, site: SiteId) -> Key {
        let tag = self.clocks.launch.shape.tag;
        Key { bug, tag, site, other_site: None, evidence: Evidence::Seen }
    }

    fn finding(&self, key: Key, message: String, label: &str) -> Finding {
        let lines = vec![(self.program.line(key.site), label.to_owned())];
        let Key { bug, tag, .. } = key;
        Finding { bug, message, lines, tag, other_tag: None, count: 1, has_stopped: false }
    }

    /// Logs a finding. `describe` is called only for the first with this key; repeats are counted.
    fn report(&self, key: Key, describe: impl FnOnce() -> Finding) {
        self.report_entry(key, || Entry { finding: describe(), read: None });
    }

    fn report_entry(&self, key: Key, describe: impl FnOnce() -> Entry) {
        let log = &self.clocks.sanitizer.log;
        if !lock(log).repeat(key) {
            let entry = describe();
            lock(log).add(key, entry);
        }
    }

    /// Logs a finding, and ends the kernel with a memory fault.
    fn stop(&mut self, key: Key, finding: Finding, address: Option<usize>) -> ! {
        self.finish_access();
        let entry = Entry { finding: Finding { has_stopped: true, ..finding }, read: None };
        lock(&self.clocks.sanitizer.log).add(key, entry);
        signals::stop(address.map_or(Cause::WildAccess, Cause::BadAccess))
    }
}
