//! A description of a GPU binary: its modules, their entry for each target, and the kernels.

use std::fmt;

use serde::Serialize;

use super::demangle::demangle;
use super::error::Result;
use super::limits::Budget;
use super::types;
use crate::target::{Target, Vendor};

/// One file's GPU code.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Binary {
    pub(super) vendor: Vendor,
    /// Whether the file is a program, library or object for the host, with the modules inside it.
    pub embedded: bool,
    /// A host file has a module for each source file with GPU code. Any other file is one module.
    pub modules: Vec<Module>,
}

/// What a runtime loads in one call.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Module {
    pub format: Format,
    /// The version of a compressed bundle's header.
    pub compressed_version: Option<u16>,
    /// The module's position in the file, in bytes.
    pub offset: usize,
    pub size: usize,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    #[strum(to_string = "offload bundle")]
    Bundle,
    Fatbin,
    #[strum(to_string = "code object")]
    CodeObject,
    Cubin,
    #[strum(to_string = "PTX")]
    Ptx,
    #[strum(to_string = "SPIR-V")]
    Spirv,
    /// Code for a later compile or link, such as LLVM bitcode.
    #[strum(to_string = "intermediate code")]
    Intermediate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Compression {
    Zlib,
    Zstd,
    #[strum(to_string = "LZ4")]
    Lz4,
}

/// The code for one target.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// `gfx942:xnack-`, `gfx11-generic`, `sm_90a`, or for PTX `compute_75`.
    pub target: Target,
    pub format: Format,
    pub compression: Option<Compression>,
    /// The size after decompression. For intermediate code in a fatbin, it is the stored size.
    pub size: usize,
    /// Empty for SPIR-V and intermediate code, which are not parsed.
    pub kernels: Vec<KernelInfo>,
    #[serde(skip)]
    pub has_writable_variables: bool,
    #[serde(skip)]
    pub prints: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct KernelInfo {
    pub symbol: String,
    /// Demangled, with its parameter list. The symbol again if that is not a mangled name.
    pub name: String,
    pub arguments: Vec<Argument>,
    /// Registers per thread (on AMD, vector registers). `None` for PTX, which does not state them.
    pub registers: Option<u32>,
    pub scalar_registers: Option<u32>,
    /// Static shared memory for each block.
    pub shared_bytes: Option<u64>,
}

/// An argument that the caller passes. The hidden arguments that the runtime adds are left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Argument {
    pub offset: usize,
    pub size: usize,
    /// Whether it is a pointer, or `None` if the binary does not say.
    pub pointer: Option<bool>,
    /// Its C++ type, where the mangled name gives one that agrees with the metadata.
    #[serde(rename = "type")]
    pub spelling: Option<String>,
}

impl Binary {
    pub fn vendor(&self) -> Vendor {
        self.vendor
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.modules.iter().flat_map(|module| &module.entries)
    }

    /// What a GPU would load from the first module that has code for it.
    pub fn entry_for(&self, device_target: &Target) -> Option<&Entry> {
        self.modules.iter().find_map(|module| module.entry_for(device_target))
    }
}

impl Module {
    /// What a GPU such as `gfx942:sramecc+:xnack-` or `sm_90` would load.
    pub fn entry_for(&self, device_target: &Target) -> Option<&Entry> {
        let loadable = self.entries.iter().filter(|entry| entry.format != Format::Intermediate);
        let ranked =
            loadable.filter_map(|entry| Some((entry.target.preference_on(device_target)?, entry)));
        // Reversed, so that the first of equals wins.
        ranked.rev().max_by_key(|&(rank, _)| rank).map(|(_, entry)| entry)
    }
}

impl Entry {
    /// An entry whose code is not parsed, and so is assumed to print and to write variables.
    pub(super) fn opaque(target: Target, format: Format, size: usize) -> Self {
        let (compression, kernels) = (None, Vec::new());
        let (has_writable_variables, prints) = (true, true);
        Self { target, format, compression, size, kernels, has_writable_variables, prints }
    }
}

impl KernelInfo {
    /// Takes the name and types from `symbol`. `arguments` must already be counted in `budget`.
    pub(super) fn new(
        symbol: &str,
        mut arguments: Vec<Argument>,
        budget: &mut Budget,
    ) -> Result<Self> {
        budget.keep(size_of::<Self>() + symbol.len())?;
        let name = demangle(symbol).unwrap_or_else(|| symbol.to_owned());
        // The text is kept twice: as the name, and as the arguments' types.
        budget.keep(2 * name.len())?;
        types::annotate(symbol, &name, &mut arguments);
        Ok(Self { symbol: symbol.to_owned(), name, arguments, ..Self::default() })
    }
}

impl Argument {
    /// Makes an argument with no C++ type. `pointer` is overruled unless `size` is a pointer's.
    pub(super) fn new(
        offset: usize,
        size: usize,
        pointer: Option<bool>,
        budget: &mut Budget,
    ) -> Result<Self> {
        budget.keep(size_of::<Self>())?;
        let pointer = if size == types::POINTER_BYTES { pointer } else { Some(false) };
        Ok(Self { offset, size, pointer, spelling: None })
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.spelling, self.pointer) {
            (Some(spelling), _) => formatter.write_str(spelling),
            (None, Some(true)) => formatter.write_str("pointer"),
            (None, Some(false)) => write!(formatter, "{}-byte value", self.size),
            (None, None) => write!(formatter, "pointer or {}-byte value", self.size),
        }
    }
}
