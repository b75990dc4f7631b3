//! Tests of mappings and profiles. They are encoded by hand, so no clang is needed.

use proptest::prelude::*;

use super::encoding::{MAX_BLOCK_BYTES, MappingError, push_number};
use super::profile::{Record, Unusable};
use super::*;
use crate::module::testing::shared_library;
use crate::module::{CountedFunction, Counters, Kernel};

const SKIPPED: u8 = 2 << 3;
const BRANCH: u8 = 4 << 3;
const DECISION: u8 = 5 << 3;
const MCDC_BRANCH: u8 = 6 << 3;
/// The encoded difference of the first expression's operands.
const DIFFERENCE: u8 = 2;

const fn counter(index: u8) -> u8 {
    index << 2 | 1
}

/// Encodes regions in file 1, with one expression, of counters 0 and 1. A region is its header, the
/// lines since the previous one's start, its column, its number of further lines and its end
/// column.
fn regions_of(regions: &[&[u8]]) -> Vec<u8> {
    [&[1, 1, 1, counter(0), counter(1), regions.len() as u8][..], &regions.concat()].concat()
}

/// A function on lines 1 to 6. Line 2 has an `if` that returns on line 3, and line 4 is blank.
fn returning() -> Vec<u8> {
    regions_of(&[
        &[counter(0), 1, 10, 5, 2],
        &[DECISION, 0, 1, 1, 7, 0, 9],
        &[MCDC_BRANCH, counter(1), DIFFERENCE, 1, 0, 0, 0, 7, 0, 9],
        &[counter(1), 1, 5, 0, 11],
        &[DIFFERENCE, 0, 11, 3, 2],
        &[SKIPPED, 1, 1, 0, 1],
    ])
}

/// The same function, with lines 2 to 4 left out by the preprocessor.
fn straight() -> Vec<u8> {
    regions_of(&[&[counter(0), 1, 10, 5, 2], &[SKIPPED, 1, 1, 2, 7]])
}

fn elf(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let array = |(name, bytes): &(&str, &[u8])| {
        let bytes = format!("{bytes:?}").replace('[', "{").replace(']', "}");
        format!("[[gnu::section(\"__llvm_{name}\")]] unsigned char {name}[] = {bytes};")
    };
    shared_library(&String::from_iter(sections.iter().map(array)), &[]).unwrap()
}

/// A module with a mapping of this `version`, in which each function has two counters.
fn module(version: u32, functions: &[(&str, Vec<u8>)]) -> Counters {
    let names = b"\x04/src\x09dir/k.hip";
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(names, 6);
    let files = [&[2, names.len() as u8, packed.len() as u8][..], &packed].concat();
    let header = [0, files.len() as u32, 0, version - 1].map(u32::to_le_bytes).concat();
    let mut entries = Vec::new();
    for (name, regions) in functions {
        entries.extend(digest(name.as_bytes()).to_le_bytes());
        entries.extend((regions.len() as u32).to_le_bytes());
        entries.extend([7, digest(&files)].map(u64::to_le_bytes).concat());
        entries.extend(regions);
        entries.resize(entries.len().next_multiple_of(8), 0);
    }
    let counted = |(at, (name, _)): (usize, &(&str, _))| CountedFunction {
        name: (*name).to_owned(),
        hash: 7,
        counters: 2 * at..2 * at + 2,
    };
    Counters {
        reader: Kernel::new(String::new(), String::new(), Vec::new()),
        functions: functions.iter().enumerate().map(counted).collect(),
        len: 2 * functions.len(),
        object: elf(&[("covmap", &[header, files].concat()), ("covfun", &entries)]),
    }
}

fn mapping(functions: &[(&str, Vec<u8>)]) -> Mapping {
    Mapping::read(&module(7, functions)).unwrap()
}

fn lines(coverage: &Coverage) -> Vec<(u32, u64)> {
    coverage.files().flat_map(|(_, file)| file.lines()).collect()
}

#[test]
fn lines_and_branches_follow_from_the_counters() {
    let (mapping, mut coverage) = (mapping(&[("k", returning())]), Coverage::default());
    coverage.add(&mapping, &[10, 3]);
    assert_eq!(lines(&coverage), [(1, 10), (2, 10), (3, 10), (5, 7), (6, 7)]);
    let branches: Vec<_> = coverage.files().flat_map(|(_, file)| file.branches()).collect();
    assert_eq!(branches, [Branch { line: 2, column: 7, ways: [Some(3), Some(7)] }]);

    assert_eq!(mapping.hits("/src/dir/k.hip", 5, &[10, 3]).map(|count| count.value), Ok(7));
    assert_eq!(mapping.hits("k.hip", 5, &[1, 3]).map(|count| count.value), Ok(0));
    assert_eq!(mapping.hits("./dir/k.hip", 5, &[]).map(|count| count.value), Ok(0));
    assert!(matches!(mapping.hits("k.hip", 4, &[]), Err(Unknown::Line { .. })));
    for file in ["ir/k.hip", "", "."] {
        assert!(matches!(mapping.hits(file, 5, &[]), Err(Unknown::File { .. })), "{file}");
    }
}

#[test]
fn variants_of_one_function_add_up_in_any_order() {
    let unused = vec![1, 1, 0, 1, 0, 1, 10, 5, 2];
    let parts = [(returning(), [10, 3]), (straight(), [100, 0]), (unused, [0, 0])];
    let parts = parts.map(|(regions, counts)| {
        let mut coverage = Coverage::default();
        coverage.add(&mapping(&[("k", regions)]), &counts);
        coverage
    });
    let (mut forwards, mut backwards) = (Coverage::default(), Coverage::default());
    parts.iter().for_each(|part| forwards.merge(part));
    parts.iter().rev().for_each(|part| backwards.merge(part));
    assert_eq!(forwards, backwards);
    assert_eq!(lines(&forwards), [(1, 110), (2, 10), (3, 10), (5, 107), (6, 107)]);
    assert_eq!(lines(&parts[2]).len(), 6);
}

#[test]
fn a_macro_counts_where_it_is_used_and_where_it_is_defined() {
    let function = [2, counter(0), 5, 1, 2, 2, 1 << 3 | 4, 1, 3, 0, 8];
    let body = [2, counter(1), 1, 9, 0, 30, BRANCH, counter(1), 0, 0, 9, 0, 12];
    let mut coverage = Coverage::default();
    coverage.add(&mapping(&[("k", [&[2, 1, 1, 0][..], &function, &body].concat())]), &[2, 9]);
    assert_eq!(lines(&coverage), [(1, 9), (5, 2), (6, 9), (7, 2)]);
    let branches: Vec<_> = coverage.files().flat_map(|(_, file)| file.branches()).collect();
    assert_eq!(branches, [Branch { line: 6, column: 3, ways: [Some(9), None] }]);
}

#[test]
fn a_bare_name_takes_instantiations_but_not_overloads() {
    let at = |line| regions_of(&[&[counter(0), line, 1, 0, 9]]);
    let mapping = mapping(&[
        ("_ZN3ops6squareIfEEvPT_", at(1)),
        ("_ZN3ops6squareIiEEvPT_", at(1)),
        ("k.hip:_ZL5scalePfi", at(2)),
        ("_Z5scalePdi", at(3)),
        ("_ZNK3BoxIiE3getEv", at(4)),
    ]);
    let entered = |name| {
        mapping.entered(name, &[1, 0, 20, 0, 300, 0, 4000, 0, 50000, 0]).map(|count| count.value)
    };
    assert_eq!(entered("ops::square"), Ok(21));
    assert_eq!(entered("ops::square< int32_t >"), Ok(20));
    assert_eq!(entered("scale(float *, const int)"), Ok(300));
    assert_eq!(entered("_Z5scalePdi"), Ok(4000));
    assert_eq!(["Box::get", "Box<int>::get()"].map(entered), [Ok(50000), Ok(50000)]);

    let [overloaded, misspelt] = ["scale", "scael"].map(|name| entered(name).unwrap_err());
    assert_eq!(overloaded.help(), "write `scale(double*, int)` or `scale(float*, int)`");
    assert_eq!(misspelt.help(), "did you mean `scale`?");
    assert!(misspelt.is_absent() && !overloaded.is_absent());
}

#[test]
fn an_unknown_version_a_cycle_a_wrong_hash_or_no_mapping_is_refused() {
    let error = |counters: &Counters| Mapping::read(counters).unwrap_err();
    assert_eq!(error(&module(8, &[("k", straight())])), MappingError::Version(8));
    let circular = vec![1, 1, 1, DIFFERENCE, 0, 0];
    assert!(matches!(error(&module(7, &[("k", circular)])), MappingError::Damaged(_)));

    let mut counters = module(4, &[("k", straight())]);
    assert_eq!(Mapping::read(&counters).unwrap().hits("dir/k.hip", 1, &[5, 0]).unwrap().value, 5);
    counters.functions[0].hash += 1;
    assert_eq!(error(&counters), MappingError::Mismatch("k".to_owned()));
    counters.object = elf(&[]);
    assert_eq!(error(&counters), MappingError::Missing);
}

#[test]
fn a_block_decompresses_to_no_more_than_its_stated_size_or_the_limit() {
    let packed = miniz_oxide::deflate::compress_to_vec_zlib(&[b'k'; 5000], 6);
    for (stated, is_read) in [(5000, true), (4999, false), (MAX_BLOCK_BYTES + 1, false)] {
        let mut block = Vec::new();
        [stated, packed.len()].into_iter().for_each(|size| push_number(&mut block, size));
        let error = Sections::read(&elf(&[("prf_names", &[&block[..], &packed].concat())])).err();
        let refusal = MappingError::Damaged("its names do not decompress");
        assert_eq!(error, (!is_read).then_some(refusal), "{stated}");
    }
}

#[test]
fn a_mapping_that_is_written_again_gives_the_same_counts_under_its_new_paths() {
    assert_eq!(RawRegions::read(&returning()).unwrap().write(), returning());
    let mut counters = module(7, &[("k", returning())]);
    let mut sections = Sections::read(&counters.object).unwrap();
    sections.rename_files(|path| path.with_file_name("moved.hip"));
    counters.object = sections.to_elf().unwrap();
    let count = Mapping::read(&counters).unwrap().hits("/src/dir/moved.hip", 5, &[10, 3]);
    assert_eq!(count.unwrap().value, 7);
}

#[test]
fn a_damaged_mapping_never_panics() {
    let whole = module(7, &[("k", returning())]);
    let start = whole.object.windows(returning().len()).position(|at| at == returning()).unwrap();
    let changes =
        proptest::collection::vec((start - 100..start + returning().len(), 0..=255_u8), 1..4);
    proptest!(ProptestConfig::with_cases(2000), |(changes in changes, counts: [u64; 2])| {
        let mut counters = whole.clone();
        changes.into_iter().for_each(|(at, byte)| counters.object[at] = byte);
        if let Ok(mapping) = Mapping::read(&counters) {
            prop_assert!(mapping.entered("k", &counts).ok().is_none_or(|n| n.value == counts[0]));
            _ = mapping.hits("k.hip", 3, &counts);
        }
    });
}

#[test]
fn a_text_profile_is_read_with_or_without_comments() {
    let text = b":fe\nk.hip:f\n# Func Hash:\n0x10\n2\n7\n3\n$1\n0x2\n\n# next\ng\n5\n1\n9\n";
    let records = vec![Record::new("k.hip:f", 16, &[7, 3]), Record::new("g", 5, &[9])];
    assert_eq!(profile::parse(text), Ok(records));
    assert_eq!(profile::parse(b"f\n1\n3\n7\n"), Err(Unusable::Damaged));
    assert_eq!(profile::parse(b":ir\nf\n1\n1\n7\n"), Err(Unusable::OfIr));
    assert_eq!(profile::parse(b"\x81rforpl\xff\0"), Err(Unusable::Raw));
}

#[test]
fn an_indexed_profile_reads_back_unless_it_is_cut_short_or_too_new() {
    let written = [
        Record::new("f", 1, &[7, 3]),
        Record::new("g", 2, &[0]),
        Record::new("h", 3, &[u64::MAX; 2]),
    ];
    let mut bytes = indexed::write(&written);
    let read = profile::parse(&bytes).unwrap();
    assert!(written.iter().all(|record| read.contains(record)));
    for len in 1..bytes.len() {
        assert_eq!(profile::parse(&bytes[..len]), Err(Unusable::Damaged), "{len}");
    }
    bytes[8] = 99;
    assert_eq!(profile::parse(&bytes), Err(Unusable::Version(99)));
}

proptest! {
    #[test]
    fn a_damaged_indexed_profile_never_panics(at: prop::sample::Index, byte: u8) {
        let mut bytes = indexed::write(&[Record::new("f", 1, &[7]), Record::new("g", 2, &[1])]);
        *at.get_mut(&mut bytes) = byte;
        prop_assert!(profile::parse(&bytes).map_or(true, |records| records.len() <= 32));
    }
}
