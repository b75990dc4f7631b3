//! Opens an ELF file, after checking that all its parts lie within its bytes.

use object::read::elf::{ElfFile64, ProgramHeader, SectionHeader};
use object::{LittleEndian, Object, ObjectSection};

use super::cursor::{Cursor, slice};
use super::error::{BinaryError, Result};
use super::limits::Budget;

pub const ELF_MAGIC: &[u8] = b"\x7fELF";
pub const EM_CUDA: u16 = 190;
pub const EM_AMDGPU: u16 = 224;

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// The `e_machine` field of bytes that start with `ELF_MAGIC`.
pub fn elf_machine(bytes: &[u8]) -> Result<u16> {
    let mut header = Cursor::new(bytes, "the ELF header");
    header.take(18)?;
    Ok(header.u16()?)
}

/// Parses an ELF file, and refuses it unless its tables, segments and sections all lie inside
/// `bytes`. A runtime's loader is given no length, and would read past the end.
pub fn parse_complete<'a>(bytes: &'a [u8], budget: &mut Budget) -> Result<Elf<'a>> {
    let mut header = Cursor::new(bytes, "the ELF header");
    let [_, _, _, _, class, byte_order, ..] = header.array::<32>()?;
    if (class, byte_order) != (2, 1) {
        return Err(BinaryError::Foreign("an ELF file that is not 64-bit and little-endian"));
    }
    let offsets = [header.u64()?, header.u64()?];
    header.take(6)?;
    for (offset, what) in offsets.into_iter().zip(["the segment table", "the section table"]) {
        slice(bytes, offset, u64::from(header.u16()?) * u64::from(header.u16()?), what)?;
    }

    let file = Elf::parse(bytes)?;
    for segment in file.elf_program_headers() {
        let (offset, size) = segment.file_range(LittleEndian);
        slice(bytes, offset, size, "a segment")?;
    }
    for section in file.sections() {
        let name = section.name_bytes()?;
        budget.scan(name.len())?;
        if let Some((offset, size)) = section.elf_section_header().file_range(LittleEndian)
            && !only_reserves_memory(name)
        {
            slice(bytes, offset, size, "a section")?;
        }
    }
    Ok(file)
}

/// Whether a section has no bytes in the file. Some cubins do not mark these as `SHT_NOBITS`.
fn only_reserves_memory(name: &[u8]) -> bool {
    let name = name.strip_prefix(b".nv.merc").unwrap_or(name);
    matches!(name, b".nv.global" | b".nv_debug.shared")
        || name.starts_with(b".nv.shared")
        || name.starts_with(b".nv.local")
}
