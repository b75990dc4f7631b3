//! Tests of which entry a GPU loads, and which kernel a name means.

use super::super::model::{Entry, Format, Module};
use super::super::{Packing, image};
use super::samples::{self, SQUARE};
use crate::module::CompileError;

fn choice(targets: &[&str], device: &str) -> Option<String> {
    let entries = targets.iter().map(|&it| Entry::opaque(it.into(), Format::Cubin, 0)).collect();
    let module =
        Module { format: Format::Fatbin, compressed_version: None, offset: 0, size: 0, entries };
    module.entry_for(&device.into()).map(|entry| entry.target.to_string())
}

#[test]
fn hip_takes_specific_then_generic_code_then_spirv() {
    let all = ["amdgcnspirv", "gfx9-4-generic:sramecc+", "gfx942:xnack+", "gfx9-generic"];
    for (device, expected) in [
        ("gfx942:sramecc+:xnack+", "gfx942:xnack+"),
        ("gfx942:sramecc+:xnack-", "gfx9-4-generic:sramecc+"),
        ("gfx942:sramecc-:xnack-", "amdgcnspirv"),
        ("gfx942", "gfx942:xnack+"),
        ("gfx906:xnack-", "gfx9-generic"),
    ] {
        assert_eq!(choice(&all, device).unwrap(), expected, "{device}");
    }
    assert_eq!(choice(&all[1..], "gfx90a"), None);
    assert_eq!(choice(&all, "sm_90"), None);
}

#[test]
fn cuda_takes_the_newest_cubin_of_its_generation_then_the_newest_ptx() {
    let all =
        ["compute_75", "compute_89", "compute_90a", "sm_80", "sm_86", "sm_100a", "compute_120f"];
    for (device, expected) in [
        ("sm_75", "compute_75"),
        ("sm_80", "sm_80"),
        ("sm_89", "sm_86"),
        ("sm_90", "compute_90a"),
        ("sm_100", "sm_100a"),
        ("sm_103", "compute_89"),
        ("sm_121", "compute_120f"),
        ("sm_130", "compute_89"),
    ] {
        assert_eq!(choice(&all, device).unwrap(), expected, "{device}");
    }
    assert_eq!(choice(&all, "sm_70"), None);
}

#[test]
fn a_binary_for_another_gpu_is_left_for_the_runtime_to_refuse() {
    let bytes = samples::bundle(&["gfx1100"], Packing::Compressed, 6);
    let image = image(bytes.clone(), &["square<float>".into()], &"gfx942".into()).unwrap();
    assert_eq!((&image.bytes, &*image.kernels[0].symbol), (&bytes, SQUARE));
}

#[test]
fn kernels_are_named_by_symbol_or_as_in_cpp() {
    let (floats, ints) = ("_ZN3ops5scaleEPfi", "_ZN3ops5scaleEPK3boxIiEj");
    let (hidden, tile) = ("_ZN12_GLOBAL__N_16hiddenEv", "_Z4tileILj16ELb1EEvv");
    let code = samples::code_object("gfx942", &[SQUARE, floats, ints, hidden, tile, "plain"]);
    let load = |names: &[&str]| {
        let names = Vec::from_iter(names.iter().map(|&name| name.into()));
        image(code.clone(), &names, &"gfx942".into())
    };
    for (name, symbol) in [
        (SQUARE, SQUARE),
        ("square< float >", SQUARE),
        ("square<float>(float *, const float *const, std::size_t)", SQUARE),
        ("::ops::scale(float*, int)", floats),
        ("ops::scale(const box<int>*, unsigned)", ints),
        ("hidden(void)", hidden),
        ("tile<16u, true>", tile),
        ("plain", "plain"),
    ] {
        assert_eq!(load(&[name]).unwrap().kernels[0].symbol, symbol, "{name}");
    }
    let wrong = ["plain", "ops::scale", "scale", "square<int>", "ops::scale(const float*, int)"];
    let Err(CompileError::UnknownKernels { indices, messages }) = load(&wrong) else { panic!() };
    assert_eq!(indices, [1, 2, 3, 4]);
    assert!(messages.contains("`ops::scale` names more than one kernel"), "{messages}");
    assert!(messages.contains("\n  ops::scale(float*, int)\n"), "{messages}");
}
