//! Loads a module, which is a shared library. Each load is a new copy, with its own variables.

use std::error::Error as _;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, IntoRawFd};
use std::sync::Arc;

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use object::elf::PT_TLS;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSymbol, SymbolKind};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::device::cpu::common::abi::{Entry, HOOKS, Hooks, Threading, Traits};
use crate::device::cpu::sanitizer::{ATTACH, CHECKS, Checks, Program};
use crate::device::cpu::threads::{Heap, KernelCode, SharedMemory};
use crate::device::{Address, Error, ErrorKind};
use crate::module::{Image, Kernel, Parameter, ParameterKind, Variable};

pub struct Module {
    library: Library,
    /// Declared after `library`, since the file must stay open until the library is unloaded.
    _file: MemoryFile,
    shared_memory: SharedMemory,
    traits: Traits,
    heap: Arc<Heap>,
    /// The debug information, which only a sanitized module has.
    pub program: Option<Arc<Program>>,
}

/// A kernel, which keeps its module loaded.
#[derive(Clone)]
pub struct Function {
    pub code: KernelCode,
    pub module: Arc<Module>,
}

impl Module {
    pub fn load(image: &Image, warp_size: u32, heap: Arc<Heap>) -> Result<Self, Error> {
        let offsets = zeroed_thread_locals(&image.bytes).ok_or_else(|| {
            Error::new(ErrorKind::InvalidImage, "the module was not compiled for the CPU device")
        })?;
        let file = MemoryFile::holding(&image.bytes).map_err(|cause| {
            Error::new(ErrorKind::Other, format!("cannot copy the module for loading: {cause}"))
        })?;
        // SAFETY: the user's constructors run here, in an expendable process. `abi.h` gives each
        // symbol the type used here, and what is copied out is used only while the module lives.
        unsafe {
            let open = || Library::open(Some(file.path()), RTLD_NOW | RTLD_LOCAL);
            let library = keeping_float_modes(open).map_err(invalid_image)?;
            let attach = library.get::<extern "C" fn(&'static Hooks)>("hipscen_attach");
            attach.map_err(invalid_image)?(&HOOKS);
            let anchor = *library.get("hipscen_anchor").map_err(invalid_image)?;
            let traits = **library.get::<*const Traits>("hipscen_traits").map_err(invalid_image)?;
            let shared_memory = SharedMemory { anchor, offsets };
            let attach = library.get::<extern "C" fn(&'static Checks)>(ATTACH).ok();
            let program = attach.map(|attach| attach_sanitizer(image, *attach)).transpose()?;
            let module = Self { library, _file: file, shared_memory, traits, heap, program };
            if traits.warp_size != warp_size {
                let built = traits.warp_size;
                let message = format!("the module is for warps of {built}, not {warp_size}");
                return Err(Error::new(ErrorKind::InvalidImage, message));
            }
            Ok(module)
        }
    }

    pub fn function(self: &Arc<Self>, kernel: &Kernel) -> Result<Function, Error> {
        let is_unsized =
            |p: &&Parameter| matches!(p.kind, ParameterKind::Aggregate { size: 0, .. });
        if let Some(by_value) = kernel.parameters.iter().find(is_unsized) {
            let message = format!("the CPU device cannot pass a `{}` by value", by_value.spelling);
            return Err(Error::new(ErrorKind::NotSupported, message));
        }
        // SAFETY: each kernel's symbol is an `Entry`, and the `Function` keeps the library loaded.
        let entry = unsafe { self.library.get::<Entry>(kernel.symbol.as_str()) };
        let code = KernelCode {
            name: kernel.name.as_str().into(),
            entry: *entry.map_err(invalid_image)?,
            argument_words: kernel.parameters.iter().map(|p| p.kind.words()).sum(),
            threading: self.threading()?,
            heap: self.heap.clone(),
            program: self.program.clone(),
            shared_memory: self.shared_memory.clone(),
        };
        Ok(Function { code, module: self.clone() })
    }

    fn threading(&self) -> Result<Threading, Error> {
        Ok(match self.traits.threading {
            0 => Threading::Fibers,
            1 => Threading::Loop,
            // SAFETY: the symbol is a `Switch`, and the `Function` keeps the library loaded.
            _ => Threading::Chain(
                *unsafe { self.library.get("hipscen_relay") }.map_err(invalid_image)?,
            ),
        })
    }

    /// The variable's address and size.
    pub fn variable(&self, variable: &Variable) -> Result<(Address, usize), Error> {
        let bytes = variable
            .bytes
            .filter(|_| variable.is_indirect)
            .ok_or_else(|| Error::invalid(format!("`{}` is not this module's", variable.name)))?;
        // SAFETY: an indirect variable's symbol is an initialised pointer, in a loaded library.
        unsafe {
            let pointer = self.library.get::<*const Address>(variable.symbol.as_str());
            Ok((**pointer.map_err(invalid_image)?, bytes))
        }
    }
}

fn attach_sanitizer(
    image: &Image,
    attach: extern "C" fn(&'static Checks),
) -> Result<Arc<Program>, Error> {
    attach(&CHECKS);
    Program::read(&image.bytes, attach as usize).map(Arc::new).map_err(|why| {
        Error::new(ErrorKind::Other, format!("cannot read the module's debug information: {why}"))
    })
}

fn invalid_image(failure: libloading::Error) -> Error {
    let cause = failure.source().map_or_else(|| failure.to_string(), ToString::to_string);
    Error::new(ErrorKind::InvalidImage, format!("cannot load the module: {cause}"))
}

/// Where a library's zero-initialised thread-locals, which include its `__shared__` variables, are.
/// The offsets are from the anchor: a thread-local byte whose address the module can report.
fn zeroed_thread_locals(library: &[u8]) -> Option<Range<isize>> {
    let file = ElfFile64::<Endianness>::parse(library).ok()?;
    let endian = file.endian();
    let segment = file.elf_program_headers().iter().find(|p| p.p_type(endian) == PT_TLS)?;
    let anchor = file.symbols().find(|symbol| {
        symbol.kind() == SymbolKind::Tls && symbol.name() == Ok("hipscen_anchor_byte")
    })?;
    let from_anchor =
        |offset: u64| isize::try_from(offset.checked_signed_diff(anchor.address())?).ok();
    Some(from_anchor(segment.p_filesz(endian))?..from_anchor(segment.p_memsz(endian))?)
}

/// An in-memory file, whose only path is that of its descriptor in /proc.
///
/// The loader knows a library by its path, so the descriptor's number must not be used again while
/// the library is loaded: the next module would get this one's code and variables.
struct MemoryFile(Option<File>);

impl MemoryFile {
    fn holding(bytes: &[u8]) -> io::Result<Self> {
        let mut file = File::from(memfd_create("hipscen-module", MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        Ok(Self(Some(file)))
    }

    /// The path has the process's id in place of `self`, so that a debugger can open it too.
    fn path(&self) -> String {
        let process = std::fs::read_link("/proc/self").unwrap_or_else(|_| "self".into());
        format!("/proc/{}/fd/{}", process.display(), self.0.as_ref().map_or(-1, File::as_raw_fd))
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        // SAFETY: `RTLD_NOLOAD` loads nothing, so no code of the library's runs.
        let is_loaded =
            unsafe { Library::open(Some(self.path()), RTLD_NOW | libc::RTLD_NOLOAD) }.is_ok();
        if is_loaded {
            _ = self.0.take().map(File::into_raw_fd);
        }
    }
}

/// Calls `load`, and restores the floating-point modes. Loading a module that was linked with
/// `-ffast-math` makes this thread flush subnormals to zero, which would change checks' results.
fn keeping_float_modes<T>(load: impl FnOnce() -> T) -> T {
    /// Larger than any platform's `fenv_t`.
    type Environment = [u128; 8];
    unsafe extern "C" {
        fn fegetenv(saved: *mut Environment) -> libc::c_int;
        fn fesetenv(saved: *const Environment) -> libc::c_int;
    }
    let mut saved = Environment::default();
    // SAFETY: `saved` is larger than an `fenv_t` and as aligned, and only it is restored.
    unsafe {
        fegetenv(&raw mut saved);
        let loaded = load();
        fesetenv(&raw const saved);
        loaded
    }
}
