//! Decompresses zlib, zstd and LZ4 to exactly the size that a container states, and writes zstd.

use std::io::Read;

use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::error::{Result, damaged};
use super::limits::{Budget, within};
use super::model::Compression;

/// Decompresses the start of `packed` to `size` bytes. Also returns how much of it was read.
pub fn unpack(
    method: Compression,
    packed: &[u8],
    size: u64,
    budget: &mut Budget,
) -> Result<(Vec<u8>, usize)> {
    let size = within(size, budget.limits.unpacked, "its decompressed size")?;
    budget.scan(size)?;
    let mut bytes = vec![0; size];
    let used = match method {
        Compression::Zlib => from_zlib(packed, &mut bytes),
        Compression::Zstd => from_zstd(packed, &mut bytes, budget.limits.unpacked),
        Compression::Lz4 => (lz4_flex::block::decompress_into(packed, &mut bytes).ok())
            .and_then(|written| (written == size).then_some(packed.len())),
    };
    let used = used.ok_or_else(|| {
        damaged(format!("its {method} data does not decompress to the {size} bytes stated"))
    })?;
    Ok((bytes, used))
}

fn from_zlib(packed: &[u8], bytes: &mut [u8]) -> Option<usize> {
    let flags = inflate_flags::TINFL_FLAG_PARSE_ZLIB_HEADER
        | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    let (status, used, written) =
        decompress(&mut DecompressorOxide::new(), packed, bytes, 0, flags);
    (status == TINFLStatus::Done && written == bytes.len()).then_some(used)
}

fn from_zstd(packed: &[u8], bytes: &mut [u8], max_window: usize) -> Option<usize> {
    let mut rest = packed;
    let mut decoder =
        StreamingDecoder::new_with_max_window_size(&mut rest, max_window as u64).ok()?;
    decoder.read_exact(bytes).ok()?;
    let has_ended = decoder.read(&mut [0]).ok()? == 0;
    has_ended.then_some(packed.len() - rest.len())
}

/// Compresses to one frame whose header states the decompressed size, as the vendors' tools do.
pub fn to_zstd(bytes: &[u8]) -> Vec<u8> {
    const DESCRIPTOR: usize = 4;
    const AFTER_WINDOW: usize = 6;
    const HAS_64_BIT_SIZE: u8 = 0b1100_0000;
    // The encoder streams and so omits the size, which is spliced into the header here.
    let mut frame = compress_to_vec(bytes, CompressionLevel::Fastest);
    frame[DESCRIPTOR] |= HAS_64_BIT_SIZE;
    frame.splice(AFTER_WINDOW..AFTER_WINDOW, (bytes.len() as u64).to_le_bytes());
    frame
}
