//! Recognises a file's format, and finds the GPU code inside a host program or library.

use object::{Object, ObjectSection};

use super::elf_file::{ELF_MAGIC, EM_AMDGPU, EM_CUDA, elf_machine, parse_complete};
use super::error::{BinaryError, Result, damaged};
use super::limits::{Budget, Limits, MAX_FILE_BYTES, within};
use super::model::{Binary, Format, Module};
use super::{bundle, code_object, cubin, fatbin, ptx};
use crate::target::Vendor;

/// The sections in which linkers gather the fat binaries of a host file's sources.
const EMBEDDING_SECTIONS: [&str; 3] = [".hip_fatbin", ".nv_fatbin", "__nv_relfatbin"];

impl Binary {
    /// Reads a code object, bundle, cubin, PTX or fatbin, or a host file that has some inside.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        Self::read_within(bytes, Limits::default())
    }

    pub(super) fn read_within(bytes: &[u8], limits: Limits) -> Result<Self> {
        within(bytes.len() as u64, MAX_FILE_BYTES, "the file")?;
        let budget = &mut Budget::new(limits);
        let embedded =
            bytes.starts_with(ELF_MAGIC) && !matches!(elf_machine(bytes)?, EM_AMDGPU | EM_CUDA);
        let modules =
            if embedded { embedded_modules(bytes, budget)? } else { vec![module(bytes, budget)?] };
        let vendor = match modules.iter().find(|module| !module.entries.is_empty()) {
            Some(Module { format: Format::Bundle | Format::CodeObject, .. }) => Vendor::Amd,
            Some(_) => Vendor::Nvidia,
            None if embedded => return Err(BinaryError::Foreign("a host file with no GPU code")),
            None => return Err(BinaryError::Foreign("a fat binary with no entry for a GPU")),
        };
        Ok(Self { vendor, embedded, modules })
    }
}

fn module(bytes: &[u8], budget: &mut Budget) -> Result<Module> {
    if let Some(module) = fat_binary(bytes, budget) {
        return module;
    }
    let entry = match bytes {
        [] => return Err(BinaryError::Foreign("it is empty")),
        _ if ptx::is_ptx(bytes) => ptx::read(bytes, budget),
        _ if !bytes.starts_with(ELF_MAGIC) => Err(BinaryError::Foreign(
            "expected a code object, an offload bundle, a cubin, PTX or a fatbin",
        )),
        _ if elf_machine(bytes)? == EM_CUDA => cubin::read(bytes, budget),
        _ => code_object::read(bytes, budget),
    }?;
    let (format, size) = (entry.format, bytes.len());
    Ok(Module { format, compressed_version: None, offset: 0, size, entries: vec![entry] })
}

/// Reads the bundle or fatbin at the start of `bytes`. `None` if they start with neither.
fn fat_binary(bytes: &[u8], budget: &mut Budget) -> Option<Result<Module>> {
    let read = match bytes {
        _ if bytes.starts_with(bundle::MAGIC) => bundle::read,
        _ if bytes.starts_with(bundle::COMPRESSED_MAGIC) => bundle::read_compressed,
        _ if bytes.starts_with(fatbin::MAGIC) => fatbin::read,
        _ => return None,
    };
    Some(read(bytes, budget))
}

/// Reads a host file's fat binaries in sequence, skipping the zeros between them. Searching for
/// their magic numbers instead would also find false matches in compressed data.
fn embedded_modules(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for section in parse_complete(bytes, budget)?.sections() {
        let name = section.name().ok().filter(|name| EMBEDDING_SECTIONS.contains(name));
        let (Some(name), Some((start, _))) = (name, section.file_range()) else { continue };
        let data = section.data()?;
        budget.scan(data.len())?;
        let mut at = 0;
        while let Some(padding) = data[at..].iter().position(|&byte| byte != 0) {
            at += padding;
            let module = fat_binary(&data[at..], budget)
                .ok_or_else(|| damaged(format!("byte {at} of {name} starts no fat binary")))??;
            budget.keep(size_of::<Module>())?;
            let offset = start as usize + at;
            at += module.size;
            modules.push(Module { offset, ..module });
        }
    }
    Ok(modules)
}
