//! Reads and writes NVIDIA's fatbins, which hold cubins and PTX for several targets.

use std::borrow::Cow;

use super::cursor::Cursor;
use super::elf_file::ELF_MAGIC;
use super::error::{BinaryError, Result, damaged};
use super::limits::{Budget, within};
use super::model::{Compression, Entry, Format, Module};
use super::{Packing, compression, cubin, ptx};
use crate::target::{Architecture, Reach, Target};

pub const MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();
const VERSION: u16 = 1;
const HEADER_BYTES: u16 = 16;
const ENTRY_VERSION: u16 = 0x0101;
const ENTRY_HEADER_BYTES: u32 = 64;

// The kinds of entry.
const PTX: u16 = 1;
const CUBIN: u16 = 2;

// An entry's flags.
const FOR_64_BIT_LINUX: u64 = 0x11;
const ZLIB: u64 = 0x1000;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const EXACT: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

/// Reads the fatbin at the start of `bytes`.
pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Module> {
    let mut header = Cursor::new(bytes, "the fatbin");
    header.take(MAGIC.len() as u64)?;
    let (version, header_size, body_size) = (header.u16()?, header.u16()?, header.u64()?);
    if (version, header_size) != (VERSION, HEADER_BYTES) {
        let what = format!("a fatbin of version {version} with a header of {header_size} bytes");
        return Err(BinaryError::Unsupported(what));
    }
    let mut body = Cursor::new(header.take(body_size)?, "an entry of the fatbin");
    let mut entries = Vec::new();
    while !body.rest.is_empty() {
        budget.keep(size_of::<Entry>())?;
        entries.push(read_entry(&mut body, budget)?);
    }
    let size = header.position();
    Ok(Module { format: Format::Fatbin, compressed_version: None, offset: 0, size, entries })
}

fn read_entry(body: &mut Cursor, budget: &mut Budget) -> Result<Entry> {
    let (kind, _version, header_size) = (body.u16()?, body.u16()?, body.u32()?);
    let (padded_size, packed_size) = (body.u64()?, body.u32()?);
    let (_options, _code_version, number) = (body.u32()?, body.u32()?, body.u32()?);
    let (_name, flags, _reserved, size) = (body.u64()?, body.u64()?, body.u64()?, body.u64()?);
    let extension = (header_size.checked_sub(ENTRY_HEADER_BYTES))
        .ok_or_else(|| damaged("the header of one of the fatbin's entries is too short"))?;
    body.take(extension.into())?;
    let payload = body.take(padded_size)?;

    let reach = [(EXACT, Reach::Exact), (FAMILY, Reach::Family)];
    let reach = flagged(flags, reach).unwrap_or(Reach::Usual);
    let target = Architecture { is_ptx: kind != CUBIN, number, reach }.into();
    if !matches!(kind, PTX | CUBIN) {
        return Ok(Entry::opaque(target, Format::Intermediate, payload.len()));
    }
    let methods = [(ZSTD, Compression::Zstd), (LZ4, Compression::Lz4), (ZLIB, Compression::Zlib)];
    let compression = flagged(flags, methods);
    let code = match compression {
        None => Cow::Borrowed(payload),
        Some(method) => {
            let packed = Cursor::new(payload, "a compressed entry").take(packed_size.into())?;
            Cow::Owned(compression::unpack(method, packed, size, budget)?.0)
        }
    };
    let entry = if kind == PTX { ptx::read(&code, budget) } else { cubin::read(&code, budget) }?;
    // The driver chooses by the target in the entry's header, not by the code's own.
    Ok(Entry { target, compression, ..entry })
}

fn flagged<T, const N: usize>(flags: u64, choices: [(u64, T); N]) -> Option<T> {
    choices.into_iter().find(|(flag, _)| flags & flag != 0).map(|(_, choice)| choice)
}

/// Writes a fatbin with each target's code. CUDA 13 and later get zstd, and earlier ones LZ4.
pub fn write(parts: &[(&Target, &[u8])], packing: Packing, cuda_major: u32) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    for &(target, code) in parts {
        let architecture = target
            .architecture()
            .filter(|architecture| architecture.is_ptx != code.starts_with(ELF_MAGIC))
            .ok_or_else(|| {
                let rule = "a cubin is for `sm_N`, and PTX for `compute_N`";
                BinaryError::Unpackable(format!("the code does not fit `{target}`: {rule}"))
            })?;
        body.extend(write_entry(architecture, code, packing, cuda_major)?);
    }
    let (version, header_size) = (VERSION.to_le_bytes(), HEADER_BYTES.to_le_bytes());
    Ok([MAGIC, &version, &header_size, &(body.len() as u64).to_le_bytes(), &body].concat())
}

fn write_entry(
    architecture: Architecture,
    code: &[u8],
    packing: Packing,
    cuda_major: u32,
) -> Result<Vec<u8>> {
    within(code.len() as u64, super::MAX_FILE_BYTES, "one target's code")?;
    let (kind, [major, minor], code) = if architecture.is_ptx {
        (PTX, ptx::version(code)?, [ptx::text(code), b"\0"].concat())
    } else {
        // A cubin's version is that of its ABI, in the ELF header.
        let [.., abi] = Cursor::new(code, "the ELF header").array::<9>()?;
        (CUBIN, [1, abi.into()], code.to_vec())
    };
    let size = code.len();
    let (method, mut payload) = match packing {
        Packing::Plain => (0, code),
        Packing::Compressed if cuda_major >= 13 => (ZSTD, compression::to_zstd(&code)),
        Packing::Compressed => (LZ4, lz4_flex::block::compress(&code)),
    };
    let (packed_size, size) = if method == 0 { (0, 0) } else { (payload.len(), size) };
    payload.resize(payload.len().next_multiple_of(8), 0);
    let reach = match architecture.reach {
        Reach::Usual => 0,
        Reach::Family => FAMILY,
        Reach::Exact => EXACT,
    };
    // `cuobjdump` requires PTX to have compile options, so write an offset to an empty string.
    let no_options = [ENTRY_HEADER_BYTES + 8, 0, 0, 0].map(u32::to_le_bytes).concat();
    let (options_offset, options) =
        if kind == PTX { (ENTRY_HEADER_BYTES, no_options) } else { (0, Vec::new()) };
    let fields: [&[u8]; _] = [
        &kind.to_le_bytes(),
        &ENTRY_VERSION.to_le_bytes(),
        &(ENTRY_HEADER_BYTES + options.len() as u32).to_le_bytes(),
        &(payload.len() as u64).to_le_bytes(),
        &(packed_size as u32).to_le_bytes(),
        &options_offset.to_le_bytes(),
        &minor.to_le_bytes(),
        &major.to_le_bytes(),
        &architecture.number.to_le_bytes(),
        &[0; 8], // No name.
        &(FOR_64_BIT_LINUX | method | reach).to_le_bytes(),
        &[0; 8],
        &(size as u64).to_le_bytes(),
        &options,
        &payload,
    ];
    Ok(fields.concat())
}
