//! Tests of what is read from each format, and what is refused.

use std::sync::Arc;

use super::super::error::BinaryError;
use super::super::model::Compression::{Lz4, Zlib, Zstd};
use super::super::{Binary, Packing, image, pack};
use super::samples::{self, PTX, SQUARE};
use super::{kinds, part, targets};
use crate::module::testing::shared_library;
use crate::module::{CompileError, Image, ParameterKind};
use crate::target::Vendor;

#[test]
fn a_bundle_is_compressed_in_the_version_that_its_runtime_reads() {
    let read = |bytes: Vec<u8>| {
        let module = Binary::read(&bytes).unwrap().modules.remove(0);
        assert_eq!((module.size, &*module.entries[0].kernels[0].symbol), (bytes.len(), SQUARE));
        (module.compressed_version, module.entries[0].compression)
    };
    let bundle = |packing, major| read(samples::bundle(&["gfx942"], packing, major));
    assert_eq!(bundle(Packing::Plain, 7), (None, None));
    assert_eq!(bundle(Packing::Compressed, 6), (Some(2), Some(Zstd)));
    assert_eq!(bundle(Packing::Compressed, 7), (Some(3), Some(Zstd)));
    assert_eq!(read(samples::zlib_bundle()), (Some(1), Some(Zlib)));
    assert_eq!(read(samples::fatbin(Packing::Compressed, 12)), (None, Some(Lz4)));
    assert_eq!(read(samples::fatbin(Packing::Compressed, 13)), (None, Some(Zstd)));
}

#[test]
fn each_bundle_in_a_linked_library_is_found() {
    let bundles = [
        samples::zlib_bundle(),
        samples::bundle(&["gfx942", "gfx9-generic"], Packing::Plain, 7),
        samples::bundle(&["gfx1100"], Packing::Compressed, 7),
    ];
    let arrays = bundles.iter().enumerate().map(|(index, bundle)| {
        let bytes = format!("{bundle:?}").replace(['[', ']'], "");
        let placed = r#"[[gnu::section(".hip_fatbin"), gnu::aligned(4096)]]"#;
        format!("{placed} extern const unsigned char bundle_{index}[] = {{{bytes}}};")
    });
    let library = shared_library(&arrays.collect::<String>(), &["-s"]).unwrap();
    let binary = Binary::read(&library).unwrap();
    assert_eq!((binary.embedded, binary.vendor()), (true, Vendor::Amd));
    let mut found: Vec<_> =
        binary.modules.iter().map(|module| &library[module.offset..][..module.size]).collect();
    found.sort_by_key(|&bytes| bundles.iter().position(|bundle| bundle == bytes));
    assert_eq!(found, bundles);
    assert_eq!(binary.entry_for(&"gfx906".into()).unwrap().target.name(), "gfx9-generic");
}

#[test]
fn ptx_gives_its_parameters_and_ends_with_a_nul() {
    let binary = Binary::read(PTX.as_bytes()).unwrap();
    assert_eq!(targets(&binary), ["compute_75"]);
    let [_, plain] = &binary.modules[0].entries[0].kernels[..] else { panic!("{binary:?}") };
    let layout: Vec<_> =
        plain.arguments.iter().map(|it| (it.offset, it.size, it.pointer)).collect();
    let (value, pointer) = (Some(false), Some(true));
    assert_eq!(
        layout,
        [(0, 1, value), (8, 8, pointer), (16, 8, value), (32, 8, value), (40, 8, None)]
    );

    let load = |more: &str| image(format!("{PTX}{more}").into(), &[], &"sm_90".into()).unwrap();
    assert_eq!(load("").bytes, [PTX.as_bytes(), b"\0"].concat());
    let flags = |more| (load(more).has_writable_variables, load(more).prints);
    assert_eq!(flags(""), (false, false));
    assert_eq!(flags(".visible .global .align 4 .u32 total;"), (true, false));
    assert_eq!(flags(".visible .global.u32 total;"), (true, false));
    assert_eq!(flags(".extern .func (.param .b32 r) vprintf(.param .b64 f);"), (false, true));
}

#[test]
fn demangled_types_are_used_only_where_the_metadata_agrees() {
    let of = |symbol| kinds(&samples::code_object("gfx942", &[symbol]), symbol, "gfx942");
    let untyped =
        [true, true, false].map(|it| ParameterKind::Untyped { size: 8, pointer: Some(it) });
    // These have no types, too few, a wrong size, a value for a pointer, and an expanded pack.
    for symbol in ["plain", "_Z1kPfS_", "_Z1kPfS_i", "_Z1kPfll", "_Z1kIJffEEvDpPT_l"] {
        assert_eq!(of(symbol), untyped, "{symbol}");
    }
    // k(const Pixel*, const float**, Mode)
    let opaque = |read_only| ParameterKind::Pointer { element: None, read_only };
    assert_eq!(of("_Z1kPK5PixelPPKf4Mode"), [opaque(true), opaque(false), untyped[2]]);
}

#[test]
fn a_binary_that_cannot_be_loaded_is_rejected_with_the_reason() {
    let why = |bytes: &[u8], target: &str| match image(bytes.to_vec(), &[], &target.into()) {
        Err(CompileError::Rejected { messages }) => messages,
        other => panic!("{other:?}"),
    };
    let cubin = samples::cubin(90);
    let mut bundle = samples::bundle(&["gfx942"], Packing::Compressed, 6);
    let host = samples::host_file(".hip_fatbin", &[bundle.clone()]);
    assert!(why(b"", "sm_90").contains("empty"));
    assert!(why(b"#!/bin/sh", "sm_90").contains("not a GPU binary"));
    assert!(why(&cubin, "gfx942").contains("for NVIDIA GPUs, and the device is gfx942"));
    assert!(why(&cubin, "cpu").contains("the device is cpu"));
    assert!(why(&cubin[..200], "sm_90").contains("truncated"));
    assert!(why(&PTX.as_bytes()[..PTX.len() - 3], "sm_90").contains("truncated"));
    assert!(why(&host, "gfx942").contains("host program"));
    assert!(why(&samples::host_file(".text", &[]), "gfx942").contains("no GPU code"));
    bundle[16] ^= 1;
    assert!(why(&bundle, "gfx942").contains("hash"));
    bundle[4] = 9;
    assert!(why(&bundle, "gfx942").contains("version 9 is not supported"));
}

#[test]
fn images_are_packed_only_if_they_are_interchangeable() {
    let compiled = |target: &str, symbol| {
        let image =
            image(samples::code_object(target, &[symbol]), &["k".into()], &target.into()).unwrap();
        let prints = target == "gfx90a";
        (target.into(), Arc::new(Image { prints, ..image }))
    };
    let first = compiled("gfx942", "_Z1kPfS_l");
    let with = |second| pack(&[first.clone(), second], Packing::Plain, [7, 0, 0]);
    let both = with(compiled("gfx90a", "_Z1kPfS_l")).unwrap();
    assert!(both.prints);
    assert_eq!(both.kernels, first.1.kernels);

    let why = |second| with(second).unwrap_err().to_string();
    assert!(why(compiled("gfx90a", "_Z1kPfS_m")).contains("unsigned long)` for `gfx90a`"));
    assert!(why(first.clone()).contains("twice"));
    assert!(why(part("sm_90", samples::cubin(90))).contains("different vendors"));
    for parts in [vec![], vec![part("sm_75", PTX.into())]] {
        let packed = pack(&parts, Packing::Plain, [13, 0, 0]);
        assert!(matches!(packed, Err(BinaryError::Unpackable(_))));
    }
}
