//! Reads AMD's code objects: ELF files that describe their kernels in a MessagePack note.

use object::read::elf::SectionHeader;
use object::{LittleEndian, Object, ObjectSymbol};
use serde::Deserialize;

use super::elf::has_writable_variables;
use super::elf_file::{EM_AMDGPU, Elf, elf_machine, parse_complete};
use super::error::{BinaryError, Result, damaged};
use super::limits::{Budget, within};
use super::model::{Argument, Entry, Format, KernelInfo};
use crate::target::Target;

const METADATA_NOTE: u32 = 32;
const MAX_METADATA_DEPTH: usize = 16;

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(rename = "amdhsa.target")]
    target: Option<&'a str>,
    #[serde(rename = "amdhsa.kernels", default, borrow)]
    kernels: Vec<KernelMetadata<'a>>,
}

#[derive(Deserialize)]
struct KernelMetadata<'a> {
    #[serde(rename = ".name")]
    name: &'a str,
    #[serde(rename = ".args", default, borrow)]
    arguments: Vec<ArgumentMetadata<'a>>,
    #[serde(rename = ".vgpr_count")]
    vector_registers: u32,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    shared_bytes: u64,
}

#[derive(Deserialize)]
struct ArgumentMetadata<'a> {
    #[serde(rename = ".offset")]
    offset: usize,
    #[serde(rename = ".size")]
    size: usize,
    #[serde(rename = ".value_kind")]
    kind: &'a str,
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Entry> {
    if elf_machine(bytes)? != EM_AMDGPU {
        return Err(damaged("an entry for an AMD GPU holds another processor's code"));
    }
    let file = parse_complete(bytes, budget)?;
    let (mut target, mut kernels, mut prints) = (None, Vec::new(), false);
    // A code object that was linked from several objects has a note from each.
    for note in notes(&file, budget)? {
        let metadata = parse(note, budget)?;
        target = target.or(metadata.target.and_then(Target::in_amd_id));
        for kernel in &metadata.kernels {
            prints |= (kernel.arguments.iter())
                .any(|it| matches!(it.kind, "hidden_hostcall_buffer" | "hidden_printf_buffer"));
            kernels.push(describe(kernel, budget)?);
        }
    }
    let target = target.ok_or_else(|| {
        BinaryError::Unsupported("a code object with no metadata of version 4 or later".to_owned())
    })?;
    budget.keep(target.name().len())?;
    file.symbols().try_for_each(|symbol| budget.scan(symbol.name_bytes()?.len()))?;
    let entry = Entry::opaque(target.to_owned(), Format::CodeObject, bytes.len());
    Ok(Entry { kernels, prints, has_writable_variables: has_writable_variables(bytes), ..entry })
}

fn notes<'a>(file: &Elf<'a>, budget: &mut Budget) -> Result<Vec<&'a [u8]>> {
    let mut found = Vec::new();
    for section in file.elf_section_table().iter() {
        let Some(notes) = section.notes(LittleEndian, file.data())? else { continue };
        budget.scan(section.sh_size(LittleEndian) as usize)?;
        for note in notes {
            let note = note?;
            if note.name() == b"AMDGPU" && note.n_type(LittleEndian).0 == METADATA_NOTE {
                budget.keep(size_of::<&[u8]>())?;
                found.push(note.desc());
            }
        }
    }
    Ok(found)
}

fn parse<'a>(note: &'a [u8], budget: &Budget) -> Result<Metadata<'a>> {
    within(note.len() as u64, budget.limits.metadata, "a code object's metadata")?;
    let mut decoder = rmp_serde::Deserializer::from_read_ref(note);
    decoder.set_max_depth(MAX_METADATA_DEPTH);
    Metadata::deserialize(&mut decoder)
        .map_err(|error| damaged(format!("the code object's metadata is unreadable: {error}")))
}

fn describe(kernel: &KernelMetadata, budget: &mut Budget) -> Result<KernelInfo> {
    let passed = kernel.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"));
    let arguments = passed.map(|&ArgumentMetadata { offset, size, kind }| {
        Argument::new(offset, size, Some(kind == "global_buffer"), budget)
    });
    Ok(KernelInfo {
        registers: Some(kernel.vector_registers),
        scalar_registers: Some(kernel.scalar_registers),
        shared_bytes: Some(kernel.shared_bytes),
        ..KernelInfo::new(kernel.name, arguments.collect::<Result<_>>()?, budget)?
    })
}
