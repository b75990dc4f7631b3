//! Watches one block at a time, on the host thread that runs it.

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
use crate::device::cpu::common::fault::Cause;
use crate::device::cpu::common::signals;
use crate::device::{Bug, Finding};
use crate::os::lock;

/// What is left of a stack for the checks themselves, which take locks and so must not overflow it.
const STACK_RESERVE: usize = 64 << 10;

#[derive(Default)]
struct Thread {
    /// The kernel's frame pointer, once it has been called.
    kernel_frame: Option<usize>,
    /// The highest address in the kernel's own code at which it has used memory or a barrier.
    furthest: Option<(usize, SiteId)>,
    has_arrived: bool,
    /// Since the last barrier.
    reads: Reads,
    taint: Option<Taint>,
    /// The frame from which it last called on the device.
    call_frame: usize,
    locals: Locals,
}

pub struct Checker {
    program: Arc<Program>,
    clocks: Clocks,
    map: Map,
    threads: Vec<Thread>,
    /// What must wait until an access that has been announced has been made.
    pending: Pending,
    in_flight: Arc<InFlight>,
    /// The first thread at the barrier.
    arrival: Option<Arrival>,
}

/// Where the user's code is, and what it does there.
#[derive(Clone, Copy)]
struct UserAccess<'a> {
    /// The innermost call.
    call: Call<'a>,
    site: SiteId,
    /// Such as `read`.
    noun: &'static str,
}

impl Checker {
    /// `anchor` and `dynamic`, the dynamic shared memory, are this host thread's.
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
        self.map
            .areas
            .iter_mut()
            .for_each(|area| area.shadow.unwritten.set(0..area.bytes.len(), true));
        for thread in &mut self.threads {
            *thread = Thread { locals: std::mem::take(&mut thread.locals), ..Thread::default() };
        }
    }

    /// Makes this the current thread, by its rank in the block.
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
                // SAFETY: it is in the frame of a function whose first act is this call.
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

    /// `describe` is called only if it is the first of its kind.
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

    /// Ends the kernel in a memory fault.
    fn stop(&mut self, key: Key, finding: Finding, address: Option<usize>) -> ! {
        self.finish_access();
        let entry = Entry { finding: Finding { has_stopped: true, ..finding }, read: None };
        lock(&self.clocks.sanitizer.log).add(key, entry);
        signals::stop(address.map_or(Cause::WildAccess, Cause::BadAccess))
    }
}
