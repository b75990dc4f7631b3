//! Calls a runtime's function whose signature is known only when the spec is read.
//!
//! On x86-64 and aarch64 Linux, integers and floats each fill their own registers in order, and
//! those left over take eight bytes of stack apiece. A function ignores what it does not declare,
//! so one call that fills every register and enough of the stack serves for all.

use std::ffi::c_uint;

use super::exports::{EntryPoint, Exports};
use super::physical::Physical;
use crate::device::{Call, CallArgument, Error, ErrorKind, exit};

const IS_CONVENTION_KNOWN: bool = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"));
const INTEGER_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
const FLOAT_REGISTERS: usize = 8;

pub fn prepare(
    gpu: &'static Physical,
    exports: &Exports,
    name: &str,
    arguments: &[CallArgument],
    returns_status: bool,
) -> Result<Call, Error> {
    if !IS_CONVENTION_KNOWN {
        return Err(Error::lacking("`call` needs an x86-64 or aarch64 host"));
    }
    // These are mistakes in the spec, so their kind is not one that a spec can expect or skip on.
    let mistake = |message: String| Error::new(ErrorKind::Other, message);
    let entry = (exports.function(name))
        .ok_or_else(|| mistake(format!("the runtime has no function `{name}`")))?;
    let frame = Frame::of(arguments).ok_or_else(|| {
        mistake(format!("a call takes at most {} arguments", Call::MAX_ARGUMENTS))
    })?;
    let name = name.to_owned();
    Ok(Call::new(move || {
        let api = if exit::has_begun() { gpu.enter_at_exit() } else { gpu.enter() }?;
        // SAFETY: whoever makes the call vouches for its arguments.
        let code = unsafe { frame.pass_to(entry) };
        if returns_status { Ok(api.status(name.into(), code)?) } else { Ok(()) }
    }))
}

#[derive(Default)]
struct Frame {
    /// The values for the integer registers, and then those for the stack.
    words: [u64; Call::MAX_ARGUMENTS],
    /// The bits of each float register, with an `f32` in the low half.
    floats: [u64; FLOAT_REGISTERS],
}

impl Frame {
    fn of(arguments: &[CallArgument]) -> Option<Self> {
        if arguments.len() > Call::MAX_ARGUMENTS {
            return None;
        }
        let mut frame = Self::default();
        let (integers, stack) = frame.words.split_at_mut(INTEGER_REGISTERS);
        let (mut integers, mut stack) = (integers.iter_mut(), stack.iter_mut());
        let mut floats = frame.floats.iter_mut();
        for &argument in arguments {
            let (register, bits) = match argument {
                CallArgument::Word(word) => (integers.next(), word),
                CallArgument::F32(value) => (floats.next(), value.to_bits().into()),
                CallArgument::F64(value) => (floats.next(), value.to_bits()),
            };
            *register.or_else(|| stack.next())? = bits;
        }
        Some(frame)
    }

    /// Calls `entry`, and returns the result register, which is garbage if it returns nothing.
    ///
    /// # Safety
    /// The arguments suit the function.
    #[rustfmt::skip]
    unsafe fn pass_to(&self, entry: EntryPoint) -> c_uint {
        let (w, f) = (self.words, self.floats.map(f64::from_bits));
        // SAFETY: each argument is where the function's own signature would have put it.
        unsafe {
            entry(
                w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7],
                w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15],
                f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7],
            )
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::CallArgument::{F32, F64, Word};
    use super::*;

    thread_local!(static RECEIVED: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) });

    /// Calls a function with these parameters, giving it -1, -2 and so on.
    macro_rules! assert_arrive {
        ($($name:ident: $type:ident),*) => {{
            extern "C" fn receive($($name: $type),*) -> c_uint {
                RECEIVED.set(vec![$($name as f64),*]);
                42
            }
            let types = [$(stringify!($type)),*];
            let sent = Vec::from_iter((1..=types.len()).map(|place| -(place as f64)));
            let arguments = Vec::from_iter(types.iter().zip(&sent).map(|pair| match pair {
                (&"f32", &value) => F32(value as f32),
                (&"f64", &value) => F64(value),
                (_, &value) => Word((value as i64).cast_unsigned()),
            }));
            // SAFETY: the arguments are made from the function's own parameters.
            let result = unsafe {
                let entry = std::mem::transmute::<*const (), EntryPoint>(receive as *const ());
                Frame::of(&arguments).unwrap().pass_to(entry)
            };
            assert_eq!((result, RECEIVED.take()), (42, sent));
        }};
    }

    #[test]
    #[rustfmt::skip]
    fn arguments_arrive_in_registers_and_on_the_stack() {
        assert_arrive!(a: f32, b: i32, c: f64, d: i8);
        assert_arrive!(a: i64, b: i32, c: i16, d: i8, e: i64, f: i32, g: i16, h: i8,
                       i: i64, j: i32, k: i16, l: i8, m: i64, n: i32, o: i16, p: i8);
        assert_arrive!(a: f32, b: f64, c: f32, d: f64, e: f32, f: f64, g: f32, h: f64,
                       i: f32, j: f64, k: f32, l: f64, m: f32, n: f64, o: f32, p: f64);
        assert_arrive!(a: f32, b: f64, c: f32, d: f64, e: f32, f: f64, g: f32, h: f64,
                       i: i32, j: i32, k: i32, l: i32, m: i32, n: i32, o: f32, p: i64);
    }

    #[test]
    fn a_seventeenth_argument_is_refused_though_a_register_is_free() {
        assert!(Frame::of(&[[Word(0); 16].as_slice(), &[F32(0.0)]].concat()).is_none());
    }
}
