//! Runs a fuzz target under libFuzzer, from inside the test that `tests/fuzz.sh` starts.

use std::cell::OnceCell;
use std::ffi::{CString, c_char, c_int};

use super::FuzzTarget;

type Callback = unsafe extern "C" fn(*const u8, usize) -> c_int;

unsafe extern "C" {
    fn LLVMFuzzerTestOneInput(data: *const u8, size: usize) -> c_int;
    fn LLVMFuzzerRunDriver(
        argc: *mut c_int,
        argv: *mut *mut *const c_char,
        test: Callback,
    ) -> c_int;
}

thread_local!(static READER: OnceCell<Box<dyn Fn(&[u8])>> = const { OnceCell::new() });

libfuzzer_sys::fuzz_target!(|input: &[u8]| READER.with(|reader| reader.get().unwrap()(input)));

impl<R: Fn(&[u8]) -> Result<(), String> + 'static> FuzzTarget<R> {
    /// Writes the seeds and the dictionary into the current folder, and hands over to libFuzzer.
    pub fn fuzz(self) {
        for (number, seed) in self.seeds.iter().enumerate() {
            std::fs::write(format!("corpus/seed-{number}"), seed).unwrap();
        }
        let escaped = |word: &str| String::from_iter(word.bytes().map(|it| format!("\\x{it:02x}")));
        let words = self.words.iter().filter(|word| !word.is_empty());
        let lines = words.map(|word| format!("\"{}\"\n", escaped(word)));
        std::fs::write("dictionary", String::from_iter(lines)).unwrap();
        READER.with(|reader| _ = reader.set(Box::new(move |input| _ = self.accepts(input))));

        let flags = std::env::var("HIPSCEN_FUZZ_FLAGS").unwrap_or_default();
        let words =
            ["fuzz", "corpus", "-dict=dictionary"].into_iter().chain(flags.split_whitespace());
        let words = Vec::from_iter(words.map(|word| CString::new(word).unwrap()));
        let mut argv = Vec::from_iter(words.iter().map(|it| it.as_ptr()).chain([std::ptr::null()]));
        let (mut argc, mut argv) = (words.len() as c_int, argv.as_mut_ptr());
        // SAFETY: `argv` holds `argc` C strings and a null, all of which outlive the call.
        let status = unsafe { LLVMFuzzerRunDriver(&mut argc, &mut argv, LLVMFuzzerTestOneInput) };
        assert_eq!(status, 0);
    }
}
