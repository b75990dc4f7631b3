//! Looks up the functions that a runtime's own library exports, for a spec's `call` step.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::ptr::null_mut;

use libloading::os::unix::{Library, RTLD_NOW};

use super::library::with_link_map;

/// The requests that `dladdr1` takes, from `<dlfcn.h>`.
const RTLD_DL_SYMENT: c_int = 1;
const RTLD_DL_LINKMAP: c_int = 2;

/// A function of unknown signature. A variadic call works whether or not the function is variadic.
pub type EntryPoint = unsafe extern "C" fn(u64, ...) -> std::ffi::c_uint;

pub struct Exports {
    library: Library,
    /// The address of the loader's `link_map` for the library, which identifies it.
    link_map: usize,
}

impl Exports {
    /// Opens the library at `path`, which must be loaded already and must never be unloaded.
    pub fn of(path: &Path) -> Result<Self, String> {
        // SAFETY: with `RTLD_NOLOAD` no initialiser runs.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | libc::RTLD_NOLOAD) };
        let (library, link_map) = with_link_map(library.map_err(|error| error.to_string())?);
        Ok(Self { library, link_map: link_map.addr() })
    }

    /// Finds a function of this library. `dlsym` also finds variables, and searches dependencies.
    pub fn function(&self, name: &str) -> Option<EntryPoint> {
        if name.contains('\0') {
            return None;
        }
        // SAFETY: the address is returned only if it is a function's, and calling it is unsafe.
        let entry = (*unsafe { self.library.get::<Option<EntryPoint>>(name) }.ok()?)?;
        let address = entry as *const c_void;
        let is_own = ask_loader(address, RTLD_DL_LINKMAP)?.addr() == self.link_map;
        let symbol = ask_loader(address, RTLD_DL_SYMENT)?.cast::<libc::Elf64_Sym>();
        // SAFETY: the pointer is null, or is in the symbol table of a library that stays loaded.
        let kind = unsafe { symbol.as_ref() }?.st_info & 0xf;
        (is_own && kind == object::elf::STT_FUNC.0).then_some(entry)
    }
}

fn ask_loader(address: *const c_void, question: c_int) -> Option<*mut c_void> {
    let (mut about, mut answer) = (MaybeUninit::uninit(), null_mut());
    // SAFETY: `dladdr1` takes any address, and stores only through the two pointers to locals.
    let found = unsafe { libc::dladdr1(address, about.as_mut_ptr(), &raw mut answer, question) };
    (found != 0).then_some(answer)
}

#[test]
fn only_a_librarys_own_functions_are_found() {
    let exports = Exports::of(&super::library::open(Path::new("libm.so.6")).unwrap().path).unwrap();
    assert!(exports.function("cbrt").is_some());
    for name in ["system", "malloc", "signgam", "", "cbrt\0", "no_such_function"] {
        assert!(exports.function(name).is_none(), "{name:?}");
    }
}
