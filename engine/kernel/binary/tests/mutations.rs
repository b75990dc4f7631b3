//! No input makes a reader panic, or hold more memory than its limits allow.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::super::error::BinaryError;
use super::super::limits::Limits;
use super::super::{Binary, Packing, bundle};
use super::allocations::peak;
use super::samples;

const LIMITS: Limits =
    Limits { unpacked: 256 << 10, metadata: 4 << 10, description: 64 << 10, work: 4 << 20 };

/// Reads within `LIMITS`, and holds the memory used against what the manual promises.
#[track_caller]
fn read(bytes: &[u8]) -> Result<Binary, BinaryError> {
    let (result, used) = peak(|| Binary::read_within(bytes, LIMITS));
    let Limits { unpacked, metadata, description, .. } = LIMITS;
    let allowed = 4 * (unpacked + description + bytes.len()) + 64 * metadata + (2 << 20);
    assert!(used <= allowed, "{used} bytes were held, of {allowed} allowed");
    result
}

#[derive(Clone, Debug)]
enum Mutation {
    Byte(u8),
    /// A size or an offset, of this many bytes.
    Field(u64, usize),
    Remove(usize),
    Copy(Index),
    Cut,
}

fn mutations() -> impl Strategy<Value = Vec<(Index, Mutation)>> {
    let edge = (0..64_u32, 0..3_u64).prop_map(|(bit, less)| (1_u64 << bit).wrapping_sub(less));
    let mutation = prop_oneof![
        6 => any::<u8>().prop_map(Mutation::Byte),
        6 => (edge, select(&[2, 4, 8][..])).prop_map(|(value, width)| Mutation::Field(value, width)),
        1 => (1..9_usize).prop_map(Mutation::Remove),
        2 => any::<Index>().prop_map(Mutation::Copy),
        1 => Just(Mutation::Cut),
    ];
    prop::collection::vec((any::<Index>(), mutation), 1..4)
}

fn mutate(sample: &[u8], mutations: &[(Index, Mutation)]) -> Vec<u8> {
    // Changing a bundle's pages of padding would test nothing.
    let places: Vec<_> =
        (0..sample.len() - 16).filter(|&at| sample[at..at + 16] != [0; 16]).collect();
    let mut bytes = sample.to_vec();
    for (place, mutation) in mutations {
        let at = *place.get(&places).min(&bytes.len());
        let (removed, added) = match *mutation {
            Mutation::Byte(byte) => (1, vec![byte]),
            Mutation::Field(value, width) => (width, value.to_le_bytes()[..width].to_vec()),
            Mutation::Remove(count) => (count, Vec::new()),
            Mutation::Copy(from) => (16, sample[*from.get(&places)..][..16].to_vec()),
            Mutation::Cut => (bytes.len(), Vec::new()),
        };
        bytes.splice(at..bytes.len().min(at + removed), added);
    }
    bytes
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` choose a longer or another search.
#[test]
fn mutated_files_are_read_within_the_limits() {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(3);
    }
    for sample in samples::all() {
        read(&sample).unwrap();
        let refusals = std::cell::Cell::new(0);
        let outcome = TestRunner::new(config.clone()).run(&mutations(), |mutations| {
            refusals.update(|count| count + u32::from(read(&mutate(&sample, &mutations)).is_err()));
            Ok(())
        });
        outcome.unwrap();
        assert!(refusals.get() > config.cases / 10, "the mutations hardly reach the reader");
    }
}

#[test]
fn every_truncation_is_refused() {
    // PTX that is cut between two functions is still PTX.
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
    assert_eq!(binary.entry_for("gfx942").unwrap().kernels[0].name, symbol);
}
