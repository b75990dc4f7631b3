//! The fiber that one of a block's threads runs on.

use std::ffi::CStr;
use std::mem::ManuallyDrop;
use std::ptr;

use corosensei::stack::Stack as _;
use corosensei::{Coroutine, CoroutineResult};

use super::output::Output;
use super::stacks::Stack;
use super::warp::Place;
use crate::device::cpu::common::abi::{Assertion, Call, Entry, Fiber, Request, Work};
use crate::device::cpu::common::fault::Cause;

/// One of a block's threads, or the loop over several.
pub struct Thread {
    /// Dropping a suspended one would unwind through C++, so after a fault it is leaked.
    fiber: ManuallyDrop<Coroutine<(), Request, (), Stack>>,
    pub stack_limit: usize,
    /// The frame that its kernel is called from, in a module with no thread loop.
    outermost_frame: usize,
    /// Where on its stack it expects an answer, if it does.
    call: *mut Call,
}

impl Thread {
    /// # Safety
    /// The work's arguments suit the kernel, and its module stays loaded while the thread runs.
    pub unsafe fn new(stack: Stack, entry: Entry, work: Work) -> Self {
        let stack_limit = stack.limit().get();
        // SAFETY: the caller's promise.
        let body = move |fiber: &Fiber, ()| unsafe { entry(&work, fiber) };
        let fiber = ManuallyDrop::new(Coroutine::with_stack(stack, body));
        Self { fiber, stack_limit, outermost_frame: 0, call: ptr::null_mut() }
    }

    /// Runs it until it wants something, or to its end.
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

    /// The call that it is suspended in, if any.
    pub fn call(&mut self) -> Option<&mut Call> {
        // SAFETY: it is on the fiber's stack, which is not in use until the fiber is resumed.
        unsafe { self.call.as_mut() }
    }

    /// Only once it has ended.
    pub fn into_stack(self) -> Stack {
        ManuallyDrop::into_inner(self.fiber).into_stack()
    }

    pub fn begin_at(&mut self, frame: usize) {
        self.outermost_frame = frame;
    }

    /// Follows the chain of frames from a call's, each of which starts with its caller's frame and
    /// its return address. It is empty in a module with a thread loop.
    pub fn locate(&self, mut frame: usize, place: &mut Place) {
        place.clear();
        let mut lowest = frame;
        while (lowest..self.outermost_frame).contains(&frame) {
            // SAFETY: it lies between two frames of this thread's stack, which is not in use.
            let [caller, return_address] =
                unsafe { ptr::with_exposed_provenance::<[usize; 2]>(frame).read_unaligned() };
            place.push(return_address);
            (lowest, frame) = (frame + 1, caller);
        }
        place.reverse();
    }
}

/// Writes a failed assertion to stderr.
///
/// # Safety
/// Its pointers are to C strings.
pub unsafe fn report_assertion(
    assertion: *const Assertion,
    block_index: [u32; 3],
    output: &Output,
) -> Cause {
    // SAFETY: the caller vouches for the struct.
    let &Assertion { expression, file, function, line, thread: [x, y, z] } = unsafe { &*assertion };
    // SAFETY: the caller's promise.
    let text = |pointer| unsafe { CStr::from_ptr(pointer) }.to_string_lossy();
    let [expression, file, function] = [expression, file, function].map(text);
    let [block_x, block_y, block_z] = block_index;
    output.report(&format!(
        "{file}:{line}: {function}: block ({block_x}, {block_y}, {block_z}), \
         thread ({x}, {y}, {z}): Assertion `{expression}` failed.\n"
    ));
    Cause::Assertion(format!(
        "assertion `{expression}` failed at {file}:{line} in thread ({x}, {y}, {z})"
    ))
}
