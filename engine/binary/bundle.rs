//! Reads and writes clang's offload bundles, which hold AMD's code for several targets.

use md5::{Digest, Md5};

use super::cursor::{Cursor, slice};
use super::elf_file::ELF_MAGIC;
use super::error::{BinaryError, Result, damaged};
use super::limits::{Budget, within};
use super::model::{Compression, Entry, Format, Module};
use super::{code_object, compression};
use crate::target::Target;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// `clang-offload-bundler` requires an entry for the host, though it is empty and never read.
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";
/// Each code object starts at a multiple of this, as in the bundles that HIP's compilers write.
const ALIGNMENT: usize = 4096;
const ZLIB: u16 = 0;
const ZSTD: u16 = 1;

/// Reads the uncompressed bundle at the start of `bytes`.
pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Module> {
    let mut table = Cursor::new(bytes, "the bundle's table of entries");
    if table.take(MAGIC.len() as u64)? != MAGIC {
        return Err(damaged("what it decompresses to is not an offload bundle"));
    }
    let (mut entries, mut end) = (Vec::new(), 0);
    for _ in 0..table.u64()? {
        let (offset, size, id_length) = (table.u64()?, table.u64()?, table.u64()?);
        let id = str::from_utf8(table.take(id_length)?)
            .map_err(|_| damaged("the name of one of the bundle's entries is not text"))?;
        let code = slice(bytes, offset, size, "an entry of the bundle")?;
        end = end.max((offset + size) as usize);
        budget.keep(size_of::<Entry>() + id.len())?;
        budget.scan(code.len())?;
        let Some(target) = Target::in_amd_id(id) else { continue };
        entries.push(match (target.is_spirv(), code.starts_with(ELF_MAGIC)) {
            (true, _) => Entry::opaque(target, Format::Spirv, code.len()),
            (_, false) => Entry::opaque(target, Format::Intermediate, code.len()),
            // The runtime chooses by the target in the bundle's table, not by the code object's.
            (_, true) => Entry { target, ..code_object::read(code, budget)? },
        });
    }
    let size = end.max(table.position());
    Ok(Module { format: Format::Bundle, compressed_version: None, offset: 0, size, entries })
}

/// A compressed bundle's contents, and the facts from its header.
pub struct Unpacked {
    pub plain: Vec<u8>,
    version: u16,
    method: Compression,
    packed_size: usize,
}

/// Reads the compressed bundle at the start of `bytes`.
pub fn read_compressed(bytes: &[u8], budget: &mut Budget) -> Result<Module> {
    let Unpacked { plain, version, method, packed_size } = unpack(bytes, budget)?;
    let mut module = read(&plain, budget)?;
    module.entries.iter_mut().for_each(|entry| entry.compression = Some(method));
    Ok(Module { compressed_version: Some(version), size: packed_size, ..module })
}

pub fn unpack(bytes: &[u8], budget: &mut Budget) -> Result<Unpacked> {
    let unsupported = |what| BinaryError::Unsupported(format!("a compressed bundle of {what}"));
    let mut header = Cursor::new(bytes, "the compressed bundle's header");
    header.take(COMPRESSED_MAGIC.len() as u64)?;
    let (version, method) = (header.u16()?, header.u16()?);
    let (total_size, plain_size) = match version {
        1 => (None, header.u32()?.into()),
        2 => (Some(header.u32()?.into()), header.u32()?.into()),
        3 => (Some(header.u64()?), header.u64()?),
        _ => return Err(unsupported(format!("version {version}"))),
    };
    let method = match method {
        ZLIB => Compression::Zlib,
        ZSTD => Compression::Zstd,
        _ => return Err(unsupported(format!("method {method}"))),
    };
    let stated_hash = header.array()?;
    let header_size = header.position();
    let whole = slice(bytes, 0, total_size.unwrap_or(bytes.len() as u64), "the compressed bundle")?;
    let packed = (whole.get(header_size..))
        .ok_or_else(|| damaged("the compressed bundle is smaller than its own header"))?;

    let (plain, used) = compression::unpack(method, packed, plain_size, budget)?;
    if hash(&plain) != stated_hash {
        return Err(damaged("the bundle's contents do not have the hash in its header"));
    }
    let packed_size = if total_size.is_some() { whole.len() } else { header_size + used };
    Ok(Unpacked { plain, version, method, packed_size })
}

fn hash(plain: &[u8]) -> [u8; 8] {
    let digest = Md5::digest(plain);
    std::array::from_fn(|index| digest[index])
}

/// Writes an uncompressed bundle with each target's code.
pub fn write(parts: &[(&Target, &[u8])]) -> Vec<u8> {
    let mut entries = vec![(HOST_ID.to_owned(), &[][..])];
    entries.extend(parts.iter().map(|&(target, code)| (id(target), code)));
    let rows: usize = entries.iter().map(|(id, _)| 3 * size_of::<u64>() + id.len()).sum();

    let mut table = [MAGIC, &(entries.len() as u64).to_le_bytes()].concat();
    let mut bundle = vec![0; table.len() + rows];
    for (id, code) in entries {
        bundle.resize(bundle.len().next_multiple_of(ALIGNMENT), 0);
        for field in [bundle.len(), code.len(), id.len()] {
            table.extend((field as u64).to_le_bytes());
        }
        table.extend(id.bytes());
        bundle.extend(code);
    }
    bundle[..table.len()].copy_from_slice(&table);
    bundle
}

/// The name of a target's entry. The format requires the target's features in alphabetical order.
fn id(target: &Target) -> String {
    if target.is_spirv() {
        return format!("hip-spirv64-amd-amdhsa--{target}");
    }
    let mut parts: Vec<_> = [target.processor()].into_iter().chain(target.features()).collect();
    parts[1..].sort_unstable();
    format!("hipv4-amdgcn-amd-amdhsa--{}", parts.join(":"))
}

/// Compresses a bundle with zstd. HIP 7 gets version 3 of the header, which HIP 6 rejects.
pub fn compress(plain: &[u8], hip_major: u32) -> Result<Vec<u8>> {
    let (version, width): (u16, _) = if hip_major >= 7 { (3, 8) } else { (2, 4) };
    within(plain.len() as u64, super::MAX_FILE_BYTES, "the bundle")?;
    let (packed, hash) = (compression::to_zstd(plain), hash(plain));
    let mut bundle = [COMPRESSED_MAGIC, &version.to_le_bytes(), &ZSTD.to_le_bytes()].concat();
    for size in [bundle.len() + 2 * width + hash.len() + packed.len(), plain.len()] {
        bundle.extend(&(size as u64).to_le_bytes()[..width]);
    }
    bundle.extend(hash);
    bundle.extend(packed);
    Ok(bundle)
}
