//! Reads and writes LLVM's indexed profiles (`.profdata`). A compiler refuses a version newer than
//! its own, and hiprtc has no `llvm-profdata`, so hipscen rewrites profiles in an old version.

use std::ops::RangeInclusive;

use super::encoding::{digest, pad_to_word, push_words};
use super::profile::{Record, Unusable};
use crate::binary::Cursor;

pub const MAGIC: &[u8] = b"\xfflprofi\x81";
/// The versions that are read. With an older profile, clang numbers its counters differently.
pub const VERSIONS: RangeInclusive<u64> = 7..=13;
const FIRST_WITH_BITMAPS: u64 = 11;
const IR_FLAG: u64 = 1 << 56;

/// The bits of a function's hash that all versions agree on. From version 13 the others are 0.
pub const HASH_MASK: u64 = u64::MAX >> 4;

/// Shares of the total count, in millionths. For each, the summary gives the least count among the
/// hottest counters that make up that share. The optimiser takes its thresholds from these.
const CUTOFFS: [u64; 8] = [100_000, 500_000, 800_000, 900_000, 950_000, 990_000, 999_000, 999_999];

pub fn read(bytes: &[u8]) -> Result<Vec<Record>, Unusable> {
    let mut header = cursor_at(bytes, MAGIC.len() as u64)?;
    let [flags, _, _, table] = [header.u64()?, header.u64()?, header.u64()?, header.u64()?];
    let version = flags & u64::from(u32::MAX);
    if !VERSIONS.contains(&version) {
        return Err(Unusable::Version(version));
    }
    if flags & IR_FLAG != 0 {
        return Err(Unusable::OfIr);
    }
    read_table(bytes, table, version)
}

fn cursor_at(bytes: &[u8], offset: u64) -> Result<Cursor<'_>, Unusable> {
    let mut cursor = Cursor::new(bytes, "the profile");
    cursor.take(offset)?;
    Ok(cursor)
}

/// Reads the hash table at offset `table`, which maps each function's name to its records.
fn read_table(bytes: &[u8], table: u64, version: u64) -> Result<Vec<Record>, Unusable> {
    let mut table = cursor_at(bytes, table)?;
    let (buckets, mut names) = (table.u64()?, table.u64()?);
    let (mut records, mut end) = (Vec::new(), 0);
    for _ in 0..buckets {
        let mut bucket = match table.u64()? {
            0 => continue,
            // Buckets must lie in order, or a small file could have its bytes read many times.
            offset if offset < end => return Err(Unusable::Damaged),
            offset => cursor_at(bytes, offset)?,
        };
        for _ in 0..bucket.u16()? {
            let (key, name_len, data_len) = (bucket.u64()?, bucket.u64()?, bucket.u64()?);
            let name = bucket.take(name_len)?;
            names =
                names.checked_sub(1).filter(|_| digest(name) == key).ok_or(Unusable::Damaged)?;
            let mut data = cursor_at(bucket.take(data_len)?, 0)?;
            while !data.rest.is_empty() {
                records.push(read_record(&mut data, name, version)?);
            }
        }
        end = bucket.position() as u64;
    }
    (names == 0).then_some(records).ok_or(Unusable::Damaged)
}

fn read_record(data: &mut Cursor, name: &[u8], version: u64) -> Result<Record, Unusable> {
    let (hash, len) = (data.u64()?, data.u64()?);
    let counts = (0..len).map(|_| data.u64()).collect::<Result<_, _>>()?;
    if version >= FIRST_WITH_BITMAPS {
        let words = data.u64()?;
        data.take(words.saturating_mul(8))?;
    }
    let value_profile = data.u32()?;
    data.take(value_profile.checked_sub(4).ok_or(Unusable::Damaged)?.into())?;
    Ok(Record { name: String::from_utf8_lossy(name).into_owned(), hash, counts })
}

/// Writes the oldest supported version. `records` must have distinct names.
pub fn write(records: &[Record]) -> Vec<u8> {
    const TABLE_OFFSET: std::ops::Range<usize> = 32..40;
    const NO_VALUE_PROFILE: u64 = 8;
    let mut bytes = MAGIC.to_vec();
    push_words(&mut bytes, [*VERSIONS.start(), 0, 0, 0]);
    push_words(&mut bytes, summary(records));

    let mut buckets = vec![Vec::new(); records.len().next_power_of_two()];
    let mask = buckets.len() - 1;
    for record in records {
        buckets[digest(record.name.as_bytes()) as usize & mask].push(record);
    }
    let mut table = vec![buckets.len() as u64, records.len() as u64];
    for bucket in buckets {
        if bucket.is_empty() {
            table.push(0);
            continue;
        }
        table.push(bytes.len() as u64);
        bytes.extend((bucket.len() as u16).to_le_bytes());
        for Record { name, hash, counts } in bucket {
            // With version 7 clang compares all 64 bits of a hash, but a hash from a newer profile
            // has lost its top four. So the counts are written under all 16 possible hashes.
            let mut data = Vec::new();
            for top in 0..16 {
                push_words(&mut data, [top << 60 | hash & HASH_MASK, counts.len() as u64]);
                push_words(&mut data, counts.iter().copied().chain([NO_VALUE_PROFILE]));
            }
            push_words(&mut bytes, [digest(name.as_bytes()), name.len() as u64, data.len() as u64]);
            bytes.extend(name.bytes().chain(data));
        }
    }
    pad_to_word(&mut bytes);
    let offset = bytes.len() as u64;
    bytes[TABLE_OFFSET].copy_from_slice(&offset.to_le_bytes());
    push_words(&mut bytes, table);
    bytes
}

fn summary(records: &[Record]) -> Vec<u64> {
    let each = || records.iter().map(|record| record.counts.iter().copied());
    let mut counts = Vec::from_iter(each().flatten());
    counts.sort_unstable_by(|one, other| other.cmp(one));
    let total: u128 = counts.iter().copied().map(u128::from).sum();
    let fields = [
        records.len() as u64,
        counts.len() as u64,
        each().filter_map(|mut counts| counts.next()).max().unwrap_or(0),
        counts.first().copied().unwrap_or(0),
        each().flat_map(|counts| counts.skip(1)).max().unwrap_or(0),
        u64::try_from(total).unwrap_or(u64::MAX),
    ];
    let mut words = vec![fields.len() as u64, CUTOFFS.len() as u64];
    words.extend(fields);
    let (mut sum, mut taken, mut least) = (0, 0, 0);
    for cutoff in CUTOFFS {
        while sum < total * u128::from(cutoff) / 1_000_000 {
            least = counts[taken];
            (sum, taken) = (sum + u128::from(least), taken + 1);
        }
        words.extend([cutoff, least, taken as u64]);
    }
    words
}
