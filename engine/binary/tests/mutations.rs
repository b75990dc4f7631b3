//! Tests that damaged binaries make no reader panic, or hold more memory than its limits allow.

use super::super::error::BinaryError;
use super::super::limits::Limits;
use super::super::{Binary, Packing, bundle};
use super::samples;
use crate::fuzz::{FuzzTarget, peak};

const LIMITS: Limits =
    Limits { unpacked: 256 << 10, metadata: 4 << 10, description: 64 << 10, work: 4 << 20 };

/// Reads within `LIMITS`, and asserts the bound on memory in docs/reference/binaries.md.
#[track_caller]
fn read(bytes: &[u8]) -> Result<Binary, BinaryError> {
    let (result, used) = peak(|| Binary::read_within(bytes, LIMITS));
    let Limits { unpacked, metadata, description, .. } = LIMITS;
    let allowed = 4 * (unpacked + description + bytes.len()) + 64 * metadata + (2 << 20);
    assert!(used <= allowed, "{used} bytes were held, of {allowed} allowed");
    result
}

#[test]
fn fuzz_bundle() {
    let seeds = samples::all();
    seeds.iter().for_each(|sample| _ = read(sample).unwrap());
    #[rustfmt::skip]
    let words = vec![
        "__CLANG_OFFLOAD_BUNDLE__", "CCOB", "\x7fELF", "hipv4", "host", "gfx90a", "gfx9-generic",
        ":xnack+", "-", "--", "sm_90a", "compute_75", ".entry", ".param", ".align", ".b8", ".target",
        "{", "}", "/*", "//", "\"", "0", "4294967296", "18446744073709551615", "_Z", "S_", "PK", "é",
    ];
    let read = |bytes: &[u8]| {
        let binary = read(bytes).map_err(|error| error.to_string())?;
        binary.entry_for(&"gfx942:xnack-".into()).or(binary.entry_for(&"sm_90".into()));
        Ok(())
    };
    FuzzTarget { seeds, words, inputs: 3000, memory: 8 << 20, read }.fuzz();
}

#[test]
fn every_truncation_is_refused() {
    // The PTX sample is left out, since PTX that is cut between two functions is still valid.
    for sample in samples::all().iter().filter(|sample| **sample != samples::PTX.as_bytes()) {
        for length in 0..sample.len() {
            assert!(read(&sample[..length]).is_err(), "{length} of {}", sample.len());
        }
    }
}

#[test]
fn small_files_that_stand_for_huge_ones_are_refused() {
    let excess = |bytes: &[u8]| match read(bytes) {
        Err(BinaryError::Oversized { what, .. }) => what,
        other => panic!("{other:?}"),
    };
    let mut claim = samples::bundle(&["gfx942"], Packing::Compressed, 7);
    claim[16..24].copy_from_slice(&(1_u64 << 40).to_le_bytes());
    assert_eq!(excess(&claim), "its decompressed size");
    assert!(matches!(Binary::read(&claim), Err(BinaryError::Oversized { limit: 0x4000_0000, .. })));

    // Every row of this bundle points to the same bytes.
    let repeated = |code: &[u8], count: u64| {
        let id = b"hip-amdgcn-amd-amdhsa--gfx9-generic";
        let fields = [32 + count * (24 + id.len() as u64), code.len() as u64, id.len() as u64];
        let row = [&fields.map(u64::to_le_bytes).concat(), &id[..]].concat();
        let mut bundle =
            [bundle::MAGIC, &count.to_le_bytes(), &row.repeat(count as usize)].concat();
        bundle.extend(code);
        bundle
    };
    let code = samples::code_object("gfx9-generic", &[samples::SQUARE]);
    assert_eq!(excess(&repeated(&code, 1000)), "its list of kernels");
    assert_eq!(excess(&repeated(&[1; 100_000], 100)), "the sum of its parts");
    assert_eq!(excess(&samples::code_object("gfx942", &["k"; 100])), "a code object's metadata");
}

#[test]
fn a_name_that_doubles_at_each_step_stays_mangled() {
    let steps = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ".chars().map(|n| format!("S_IS{n}_S{n}_E"));
    let symbol = format!("_Z1k1pIiiE{}", steps.collect::<String>());
    assert!(super::super::demangle::demangle(&symbol[..20]).unwrap().contains("p<p<int, int>"));
    let binary = read(&samples::code_object("gfx942", &[&symbol])).unwrap();
    assert_eq!(binary.entry_for(&"gfx942".into()).unwrap().kernels[0].name, symbol);
}
