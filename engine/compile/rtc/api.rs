//! A safe wrapper of the C APIs of hiprtc and NVRTC, which differ in little but their names.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use super::sys::{hiprtc, nvrtc};
use crate::module::CompileError;

/// A loaded compiler library.
pub enum Api {
    Hiprtc(hiprtc::Table),
    Nvrtc(nvrtc::Table),
}

/// Calls the hiprtc or the NVRTC function of a pair, and gives its name and its result.
macro_rules! status {
    ($api:expr, $hip:ident | $cuda:ident $arguments:tt) => {
        match $api {
            Api::Hiprtc(table) => status!(table.$hip $arguments),
            Api::Nvrtc(table) => status!(table.$cuda $arguments),
        }
    };
    ($table:ident.$function:ident $arguments:tt) => {
        match &$table.$function {
            Ok(function) => Ok((stringify!($function), function $arguments)),
            Err(_) => Err(CompileError::Broken(format!("it has no {}", stringify!($function)))),
        }
    };
}

/// As `status!`, but any status other than success is an error.
macro_rules! call {
    ($api:expr, $($call:tt)+) => {
        status!($api, $($call)+).and_then(|(call, code)| $api.check(call, code))
    };
}

impl Api {
    pub fn version(&self) -> Result<[c_int; 2], CompileError> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the call writes one `int` through each pointer, and both point to live locals.
        unsafe { call!(self, hiprtcVersion | nvrtcVersion(&raw mut major, &raw mut minor)) }?;
        Ok([major, minor])
    }

    fn check(&self, call: &str, code: c_uint) -> Result<(), CompileError> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: both functions accept any code, and return null or a static C string.
        let name = unsafe {
            status!(self, hiprtcGetErrorString | nvrtcGetErrorString(code))
                .map(|(_, name)| text(name))
        };
        let name = name.unwrap_or_else(|_| format!("status {code}"));
        Err(CompileError::Broken(format!("{call} returned {name}")))
    }

    /// Whether a compile's status blames the source or the options, and not the compiler.
    fn is_input_error(&self, code: c_uint) -> bool {
        use hiprtc::{HIPRTC_ERROR_COMPILATION, HIPRTC_ERROR_INVALID_OPTION};
        use nvrtc::{NVRTC_ERROR_COMPILATION, NVRTC_ERROR_INVALID_OPTION};
        match self {
            Self::Hiprtc(_) => [HIPRTC_ERROR_INVALID_OPTION, HIPRTC_ERROR_COMPILATION],
            Self::Nvrtc(_) => [NVRTC_ERROR_INVALID_OPTION, NVRTC_ERROR_COMPILATION],
        }
        .contains(&code)
    }
}

/// A `hiprtcProgram` or an `nvrtcProgram`. The handle is live from `new` until the drop.
pub struct Program<'a> {
    pub api: &'a Api,
    handle: *mut c_void,
}

impl<'a> Program<'a> {
    /// Creates a program from `source`. Each of `headers` is a name and text, held in memory.
    pub fn new(
        api: &'a Api,
        name: &str,
        source: &str,
        headers: &[(String, &str)],
    ) -> Result<Self, CompileError> {
        let own = [c_string(source)?, c_string(name)?];
        let mut names = Strings::new(headers.iter().map(|header| &*header.0))?;
        let mut texts = Strings::new(headers.iter().map(|header| header.1))?;
        let mut handle: *mut c_void = null_mut();
        let (out, [text, name]) = (&raw mut handle, own.each_ref().map(|it| it.as_ptr()));
        let (count, texts, names) = (names.count(), texts.array(), names.array());
        // SAFETY: `texts` and `names` each point to `count` C strings. Every string is owned by a
        // local that outlives the call, and the compiler keeps only copies.
        unsafe {
            call! { api, hiprtcCreateProgram
            | nvrtcCreateProgram(out.cast(), text, name, count, texts, names) }
        }?;
        Ok(Self { api, handle })
    }

    /// Asks for a kernel to be instantiated and kept.
    pub fn add_name(&mut self, expression: &str) -> Result<(), CompileError> {
        let expression = c_string(expression)?;
        let name = expression.as_ptr();
        // SAFETY: the program is live, and the compiler copies the string.
        unsafe {
            call!(self.api, hiprtcAddNameExpression | nvrtcAddNameExpression(self.raw(), name))
        }
    }

    /// Compiles the program. Returns the warnings, or the errors in [`CompileError::Rejected`].
    pub fn compile(&mut self, options: &[String]) -> Result<String, CompileError> {
        let mut options = Strings::new(options.iter().map(String::as_str))?;
        let (count, array) = (options.count(), options.array());
        // SAFETY: the program is live, and the array holds `count` C strings.
        let (call, code) = unsafe {
            status!(self.api, hiprtcCompileProgram | nvrtcCompileProgram(self.raw(), count, array))
        }?;
        let messages = self.log()?;
        match self.api.check(call, code) {
            Ok(()) => Ok(messages),
            Err(_) if self.api.is_input_error(code) && !messages.is_empty() => {
                Err(CompileError::Rejected { messages })
            }
            Err(error) => Err(CompileError::Broken(format!("{error}\n{messages}").trim().into())),
        }
    }

    /// The symbol for an expression that was added before the compile.
    pub fn lowered_name(&self, expression: &str) -> Result<String, CompileError> {
        let expression = c_string(expression)?;
        let mut symbol = null();
        let (name, out) = (expression.as_ptr(), &raw mut symbol);
        // SAFETY: the program is live, and `name` is a C string. On success `symbol` points to a C
        // string that the program owns, which is copied before the program can be dropped.
        unsafe {
            call!(self.api, hiprtcGetLoweredName | nvrtcGetLoweredName(self.raw(), name, out))?;
            Ok(text(symbol))
        }
    }

    /// The code object or cubin.
    pub fn code(&self) -> Result<Vec<u8>, CompileError> {
        let mut size = 0;
        // SAFETY: the program is live, and the buffer has the size that the compiler asked for.
        unsafe {
            call!(self.api, hiprtcGetCodeSize | nvrtcGetCUBINSize(self.raw(), &raw mut size))?;
            let mut code = vec![0u8; size];
            call!(self.api, hiprtcGetCode | nvrtcGetCUBIN(self.raw(), code.as_mut_ptr().cast()))?;
            Ok(code)
        }
    }

    /// NVRTC's PTX, with its NUL.
    pub fn ptx(&self) -> Result<Vec<u8>, CompileError> {
        let Api::Nvrtc(table) = self.api else {
            return Err(CompileError::Broken("only NVRTC makes PTX".to_owned()));
        };
        let check = |(call, code)| self.api.check(call, code);
        let mut size = 0;
        // SAFETY: the program is live, and the buffer has the size that the compiler asked for.
        unsafe {
            status!(table.nvrtcGetPTXSize(self.raw(), &raw mut size)).and_then(check)?;
            let mut ptx = vec![0u8; size];
            status!(table.nvrtcGetPTX(self.raw(), ptx.as_mut_ptr().cast())).and_then(check)?;
            Ok(ptx)
        }
    }

    fn log(&self) -> Result<String, CompileError> {
        let mut size = 0;
        let out = &raw mut size;
        // SAFETY: the program is live, and the buffer has the size that the compiler asked for,
        // with room for the NUL that only some versions count.
        unsafe {
            call!(self.api, hiprtcGetProgramLogSize | nvrtcGetProgramLogSize(self.raw(), out))?;
            let mut log = vec![0u8; size + 1];
            if size > 0 {
                let out = log.as_mut_ptr().cast();
                call!(self.api, hiprtcGetProgramLog | nvrtcGetProgramLog(self.raw(), out))?;
            }
            Ok(String::from_utf8_lossy(&log).replace('\0', "").trim_end().to_owned())
        }
    }

    fn raw<T>(&self) -> *mut T {
        self.handle.cast()
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        let handle = &raw mut self.handle;
        // SAFETY: the handle is live, has no other owner, and is not used after this.
        _ = unsafe { call!(self.api, hiprtcDestroyProgram | nvrtcDestroyProgram(handle.cast())) };
    }
}

/// An array of C strings.
struct Strings {
    pointers: Vec<*const c_char>,
    _owners: Vec<CString>,
}

impl Strings {
    fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Result<Self, CompileError> {
        let owners = texts.map(c_string).collect::<Result<Vec<_>, _>>()?;
        Ok(Self { pointers: owners.iter().map(|owner| owner.as_ptr()).collect(), _owners: owners })
    }

    fn count(&self) -> c_int {
        c_int::try_from(self.pointers.len()).unwrap_or(c_int::MAX)
    }

    fn array(&mut self) -> *mut *const c_char {
        self.pointers.as_mut_ptr()
    }
}

fn c_string(text: &str) -> Result<CString, CompileError> {
    let why = "the source or an option holds a NUL, which this compiler cannot be given";
    CString::new(text).map_err(|_| CompileError::Broken(why.to_owned()))
}

/// # Safety
/// `string` is null, or points to a NUL-terminated string that stays unchanged during the call.
unsafe fn text(string: *const c_char) -> String {
    if string.is_null() {
        return String::new();
    }
    // SAFETY: the pointer is not null, so the caller has promised that it is a live C string.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}
