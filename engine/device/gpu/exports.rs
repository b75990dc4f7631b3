//! The functions that a library itself defines.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::ptr::null_mut;

use libloading::os::unix::{Library, RTLD_NOW};

/// What `dladdr1` can be asked for, from `<dlfcn.h>`.
const RTLD_DL_SYMENT: c_int = 1;
const RTLD_DL_LINKMAP: c_int = 2;

/// A function of unknown signature. Calling it as a variadic one suits either kind.
pub type EntryPoint = unsafe extern "C" fn(u64, ...) -> std::ffi::c_uint;

pub struct Exports {
    library: Library,
    /// The address of the loader's record of it.
    link_map: usize,
}

impl Exports {
    /// The library is already loaded, and for good.
    pub fn of(path: &Path) -> Result<Self, String> {
        // SAFETY: with `RTLD_NOLOAD` no initialiser runs.
        let library = unsafe { Library::open(Some(path), RTLD_NOW | libc::RTLD_NOLOAD) };
        let handle = library.map_err(|error| error.to_string())?.into_raw();
        let mut link_map: *mut c_void = null_mut();
        // SAFETY: the handle is open and ours, and the loader stores one pointer.
        let library = unsafe {
            libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut link_map).cast());
            Library::from_raw(handle)
        };
        Ok(Self { library, link_map: link_map.addr() })
    }

    /// The loader's own search also finds variables, and all that the library depends on.
    pub fn function(&self, name: &str) -> Option<EntryPoint> {
        if name.contains('\0') {
            return None;
        }
        // SAFETY: it is given out only if it is a function, and calling it is unsafe.
        let entry = (*unsafe { self.library.get::<Option<EntryPoint>>(name) }.ok()?)?;
        let address = entry as *const c_void;
        let is_own = ask_loader(address, RTLD_DL_LINKMAP)?.addr() == self.link_map;
        let symbol = ask_loader(address, RTLD_DL_SYMENT)?.cast::<libc::Elf64_Sym>();
        // SAFETY: it is null or in the symbol table of a loaded library.
        let kind = unsafe { symbol.as_ref() }?.st_info & 0xf;
        (is_own && kind == object::elf::STT_FUNC.0).then_some(entry)
    }
}

fn ask_loader(address: *const c_void, question: c_int) -> Option<*mut c_void> {
    let (mut about, mut answer) = (MaybeUninit::uninit(), null_mut());
    // SAFETY: it takes any address, and stores one record and one pointer.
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
