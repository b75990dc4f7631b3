//! AMD's code object manager, on which hiprtc is built. It knows which targets hiprtc can be given,
//! and can disassemble what hiprtc makes.

use std::ffi::{CStr, CString, c_char, c_uint, c_void};
use std::path::Path;

use libloading::Library;
use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::module::CompileError;
use crate::target::Target;

type Read = unsafe extern "C" fn(from: u64, to: *mut c_char, size: u64, data: *mut c_void) -> u64;
type Print = unsafe extern "C" fn(instruction: *const c_char, data: *mut c_void);
type Annotate = unsafe extern "C" fn(address: u64, data: *mut c_void);

/// The functions of libamd_comgr that hipscen uses. Every version has them.
pub struct Comgr {
    describe: unsafe extern "C" fn(*const c_char, *mut u64) -> c_uint,
    release: unsafe extern "C" fn(u64) -> c_uint,
    create: unsafe extern "C" fn(*const c_char, Read, Print, Annotate, *mut u64) -> c_uint,
    disassemble: unsafe extern "C" fn(u64, u64, *mut c_void, *mut u64) -> c_uint,
    destroy: unsafe extern "C" fn(u64) -> c_uint,
}

impl Comgr {
    /// # Safety
    /// The file at `path` is libamd_comgr: loading runs its code, and its signatures are assumed.
    pub unsafe fn load(path: &Path) -> Option<Self> {
        // SAFETY: each field has the type that amd_comgr.h gives its function. The library is
        // leaked, so the pointers stay valid.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).ok()?));
            Some(Self {
                describe: *library.get("amd_comgr_get_isa_metadata").ok()?,
                release: *library.get("amd_comgr_destroy_metadata").ok()?,
                create: *library.get("amd_comgr_create_disassembly_info").ok()?,
                disassemble: *library.get("amd_comgr_disassemble_instruction").ok()?,
                destroy: *library.get("amd_comgr_destroy_disassembly_info").ok()?,
            })
        }
    }

    /// Whether comgr knows the target's processor and each of its features.
    pub fn knows(&self, target: &Target) -> bool {
        let Some(name) = isa_name(target) else { return false };
        let mut node = 0;
        // SAFETY: the name is a C string, and the node is released only if it was made.
        unsafe { (self.describe)(name.as_ptr(), &raw mut node) == 0 && (self.release)(node) == 0 }
    }

    /// A disassembler for the target's processor. The target's features are left out: they change
    /// no encoding, and comgr 6.3 garbles them.
    pub fn disassembler(&self, target: &Target) -> Option<Disassembler<'_>> {
        let name = isa_name(&target.processor().into())?;
        let mut handle = 0;
        // SAFETY: the name is a live C string, and the callbacks have amd_comgr.h's signatures.
        let status =
            unsafe { (self.create)(name.as_ptr(), read, print, annotate, &raw mut handle) };
        (status == 0).then(|| Disassembler { comgr: self, handle })
    }
}

fn isa_name(target: &Target) -> Option<CString> {
    CString::new(format!("amdgcn-amd-amdhsa--{target}")).ok()
}

pub struct Disassembler<'a> {
    comgr: &'a Comgr,
    handle: u64,
}

/// The user data of comgr's callbacks. An address is an offset into `code`.
struct Listing<'a> {
    code: &'a [u8],
    text: String,
}

impl Disassembler<'_> {
    /// Each function of a code object: its symbol as a label, and then its instructions.
    pub fn listing(&self, code_object: &[u8]) -> Result<String, CompileError> {
        let unreadable = || CompileError::Broken("cannot disassemble hiprtc's output".to_owned());
        let file = object::File::parse(code_object).map_err(|_| unreadable())?;
        let mut functions = Vec::from_iter(
            file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0),
        );
        functions.sort_by_key(ObjectSymbol::address);
        let function = |symbol: &object::Symbol| {
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let code = section.data_range(symbol.address(), symbol.size()).ok()??;
            Some(format!("{}:\n{}", symbol.name().ok()?, self.instructions(code)?))
        };
        functions.iter().map(function).collect::<Option<_>>().ok_or_else(unreadable)
    }

    fn instructions(&self, code: &[u8]) -> Option<String> {
        let mut listing = Listing { code, text: String::new() };
        let mut address = 0;
        while address < code.len() as u64 {
            let (data, mut size) = ((&raw mut listing).cast(), 0);
            // SAFETY: the handle is live. `data` points to `listing`, which the callbacks expect
            // and which nothing else borrows during the call.
            let status =
                unsafe { (self.comgr.disassemble)(self.handle, address, data, &raw mut size) };
            if status != 0 || size == 0 {
                return None;
            }
            address += size;
        }
        Some(listing.text)
    }
}

impl Drop for Disassembler<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, has no other owner, and is not used after this.
        unsafe { (self.comgr.destroy)(self.handle) };
    }
}

unsafe extern "C" fn read(from: u64, to: *mut c_char, size: u64, data: *mut c_void) -> u64 {
    // SAFETY: `data` is the listing that `instructions` passed, and `to` has room for `size` bytes.
    unsafe {
        let code = (*data.cast::<Listing>()).code;
        let rest = code.get(from as usize..).unwrap_or_default();
        let count = rest.len().min(size as usize);
        to.cast::<u8>().copy_from_nonoverlapping(rest.as_ptr(), count);
        count as u64
    }
}

unsafe extern "C" fn print(instruction: *const c_char, data: *mut c_void) {
    // SAFETY: `data` is the listing that `instructions` passed, and the instruction is a C string.
    let (listing, line) = unsafe { (&mut *data.cast::<Listing>(), CStr::from_ptr(instruction)) };
    listing.text += line.to_string_lossy().trim_end();
    listing.text.push('\n');
}

extern "C" fn annotate(_address: u64, _data: *mut c_void) {}
