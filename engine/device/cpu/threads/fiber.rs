//! The fiber that one of a block's threads runs on.

use std::mem::ManuallyDrop;
use std::ptr;

use corosensei::stack::Stack as _;
use corosensei::{Coroutine, CoroutineResult};

use super::stacks::Stack;
use super::warp::Place;
use crate::device::cpu::common::abi::{Call, Entry, Fiber, Request, Work};

/// A fiber that runs one of a block's threads, or the loop over several.
pub struct Thread {
    /// Dropping a suspended fiber would unwind through C++, so after a fault it is leaked.
    fiber: ManuallyDrop<Coroutine<(), Request, (), Stack>>,
    pub stack_limit: usize,
    /// The frame that the kernel is called from. It is 0 in a module that loops over threads.
    pub outermost_frame: usize,
    /// The call, on the fiber's stack, in which the thread is suspended. Otherwise null.
    call: *mut Call,
}

impl Thread {
    /// # Safety
    /// The work's arguments suit the kernel, and its module stays loaded while the thread runs.
    pub unsafe fn new(stack: Stack, entry: Entry, work: Work) -> Self {
        let stack_limit = stack.limit().get();
        // SAFETY: the caller vouches for the kernel, and `work` and `fiber` outlive the call.
        let body = move |fiber: &Fiber, ()| unsafe { entry(&work, fiber) };
        let fiber = ManuallyDrop::new(Coroutine::with_stack(stack, body));
        Self { fiber, stack_limit, outermost_frame: 0, call: ptr::null_mut() }
    }

    /// Runs the thread until it makes a request, or ends.
    #[inline(always)]
    pub fn resume(&mut self) -> Option<Request> {
        self.call = ptr::null_mut();
        match self.fiber.resume(()) {
            CoroutineResult::Yield(request) => {
                if let Request::Call(call) = request {
                    self.call = call;
                }
                Some(request)
            }
            CoroutineResult::Return(()) => None,
        }
    }

    pub fn call(&mut self) -> Option<&mut Call> {
        // SAFETY: the call is on the suspended fiber's stack, and resuming needs `&mut self` too.
        unsafe { self.call.as_mut() }
    }

    /// Takes back the stack of a thread that has ended.
    pub fn into_stack(self) -> Stack {
        ManuallyDrop::into_inner(self.fiber).into_stack()
    }

    /// Sets `place` to the return addresses on the stack, from `frame` outwards. Each frame starts
    /// with its caller's frame and return address. `place` is empty if `outermost_frame` is 0.
    pub fn locate(&self, mut frame: usize, place: &mut Place) {
        place.clear();
        let mut lowest = frame;
        while (lowest..self.outermost_frame).contains(&frame) {
            // SAFETY: the loop keeps `frame` between two frames of this stack, which is suspended.
            let [caller, return_address] =
                unsafe { ptr::with_exposed_provenance::<[usize; 2]>(frame).read_unaligned() };
            place.push(return_address);
            (lowest, frame) = (frame + 1, caller);
        }
        place.reverse();
    }
}
