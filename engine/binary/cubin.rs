//! Reads NVIDIA's cubins: ELF files that describe their kernels in `.nv.info` sections.

use std::collections::HashMap;

use object::read::elf::ElfSection64;
use object::{LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, SymbolKind};

use super::cursor::Cursor;
use super::elf::has_writable_variables;
use super::elf_file::{EM_CUDA, Elf, elf_machine, parse_complete};
use super::error::{Result, damaged};
use super::limits::Budget;
use super::model::{Argument, Entry, Format, KernelInfo};
use crate::target::{Architecture, Reach};

/// The bit of a function's `st_other` that marks a kernel.
const IS_KERNEL: u8 = 0x10;

// Attributes in `.nv.info` and `.nv.info.<kernel>`.
const PARAMETER: u8 = 0x17;
const REGISTER_COUNT: u8 = 0x2f;
/// Replaces `PARAMETER` in a kernel with more than 4 KiB of parameters.
const LARGE_PARAMETER: u8 = 0x45;
/// An attribute in `.nv.compat`.
const IS_ARCHITECTURE_SPECIFIC: u8 = 0x09;

type Sections<'a, 'file> = HashMap<&'a str, ElfSection64<'a, 'file, LittleEndian>>;

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Entry> {
    if elf_machine(bytes)? != EM_CUDA {
        return Err(damaged("an entry for an NVIDIA GPU holds another processor's code"));
    }
    let file = parse_complete(bytes, budget)?;
    let sections: Sections =
        file.sections().filter_map(|section| Some((section.name().ok()?, section))).collect();
    let mut registers = HashMap::new();
    attributes(&sections, ".nv.info", budget, |attribute, mut value, _| {
        if attribute == REGISTER_COUNT {
            registers.insert(value.u32()? as usize, value.u32()?);
        }
        Ok(())
    })?;

    // The linker lays out shared memory, so a relocatable cubin does not state how much is used.
    let is_linked = file.kind() != ObjectKind::Relocatable;
    let (mut kernels, mut prints) = (Vec::new(), false);
    for symbol in file.symbols() {
        let name = symbol.name()?;
        budget.scan(name.len())?;
        prints |= name == "vprintf";
        let is_kernel = symbol.elf_symbol().st_other.0 & IS_KERNEL != 0;
        if is_kernel && symbol.kind() == SymbolKind::Text && !symbol.is_undefined() {
            let shared = sections.get(&*format!(".nv.shared.{name}"));
            kernels.push(KernelInfo {
                registers: registers.get(&symbol.index().0).copied(),
                shared_bytes: is_linked.then(|| shared.map_or(0, ObjectSection::size)),
                ..KernelInfo::new(name, arguments(&sections, name, budget)?, budget)?
            });
        }
    }
    let target = architecture(&file, &sections, budget)?.into();
    let entry = Entry::opaque(target, Format::Cubin, bytes.len());
    Ok(Entry { kernels, prints, has_writable_variables: has_writable_variables(bytes), ..entry })
}

fn architecture(file: &Elf, sections: &Sections, budget: &mut Budget) -> Result<Architecture> {
    let header = file.elf_header();
    let flags = header.e_flags.get(LittleEndian).0;
    // Version 8 of the ABI changed the layout of the flags.
    let (number, mut is_specific) = match header.e_ident.abi_version {
        ..8 => (flags & 0xff, flags & 0x800 != 0),
        8.. => (flags >> 8 & 0xff, flags & 0x8 != 0),
    };
    attributes(sections, ".nv.compat", budget, |attribute, mut value, _| {
        is_specific |= attribute == IS_ARCHITECTURE_SPECIFIC && value.u16()? != 0;
        Ok(())
    })?;
    let reach = if is_specific { Reach::Exact } else { Reach::Usual };
    Ok(Architecture { is_ptx: false, number, reach })
}

fn arguments(sections: &Sections, kernel: &str, budget: &mut Budget) -> Result<Vec<Argument>> {
    let section = format!(".nv.info.{kernel}");
    if !sections.contains_key(&*section) {
        return Err(damaged("the cubin does not describe one of its kernels"));
    }
    let mut numbered = Vec::new();
    attributes(sections, &section, budget, |attribute, mut value, budget| {
        if matches!(attribute, PARAMETER | LARGE_PARAMETER) {
            let (_, ordinal, offset, word) =
                (value.u32()?, value.u16()?, value.u16()?, value.u32()?);
            let size = if attribute == PARAMETER { word >> 18 } else { word & 0xffff };
            numbered.push((ordinal, Argument::new(offset.into(), size as usize, None, budget)?));
        }
        Ok(())
    })?;
    numbered.sort_unstable_by_key(|&(ordinal, _)| ordinal);
    if !numbered.iter().map(|&(ordinal, _)| usize::from(ordinal)).eq(0..numbered.len()) {
        return Err(damaged("a kernel's parameters are not numbered in sequence"));
    }
    Ok(numbered.into_iter().map(|(_, argument)| argument).collect())
}

/// Calls `visit` with each attribute's code and value in the section `name`, if there is one.
fn attributes(
    sections: &Sections,
    name: &str,
    budget: &mut Budget,
    mut visit: impl FnMut(u8, Cursor, &mut Budget) -> Result<()>,
) -> Result<()> {
    /// In this form of record, bytes 2 and 3 are the value's length. In others they are the value.
    const SIZED: u8 = 4;
    const WHAT: &str = "an attribute of the cubin";
    let Some(section) = sections.get(name) else { return Ok(()) };
    let mut records = Cursor::new(section.data()?, WHAT);
    budget.scan(records.rest.len())?;
    while !records.rest.is_empty() {
        let [form, attribute] = records.array()?;
        let length = if form == SIZED { records.u16()? } else { 2 };
        visit(attribute, Cursor::new(records.take(length.into())?, WHAT), budget)?;
    }
    Ok(())
}
