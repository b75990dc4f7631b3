//! Tests which binaries an NVIDIA GPU loads, and how it refuses the others.

use std::sync::Arc;

use super::{in_own_process, stdout_of};
use crate::binary;
use crate::binary::Packing;
use crate::device::gpu::GpuBackend;
use crate::device::{Backend, Device, ErrorKind};
use crate::module::Image;

const PTX: &str = include_str!("greet.ptx");

fn image(driver: &GpuBackend, ptx: &str) -> Image {
    let mut image =
        binary::image(PTX.into(), &["greet".into()], &driver.devices()[0].target).unwrap();
    image.bytes = ptx.into();
    image
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn needs_gpu_nvidia_foreign_code_is_no_binary_and_damaged_code_is_invalid() {
    let driver = GpuBackend::cuda().unwrap();
    let gpu = driver.open(0).unwrap();
    let refusal =
        |image: Image| gpu.load(&Image { prints: false, ..image }).err().map(|error| error.kind);
    let packed = |target: &str, image| {
        let parts = [(target.into(), Arc::new(image))];
        binary::pack(&parts, Packing::Plain, driver.runtime().version).unwrap()
    };
    let other = if driver.devices()[0].arch == "sm_120" { "90a" } else { "120a" };
    let foreign =
        PTX.replace(".version 7.0", ".version 8.7").replace("sm_75", &format!("sm_{other}"));
    for (target, ptx, expected) in [
        ("75", PTX.to_owned(), None),
        (other, foreign, Some(ErrorKind::NoBinary)),
        ("75", PTX.replace("ret;", "no_such_instruction;"), Some(ErrorKind::InvalidImage)),
    ] {
        assert_eq!(refusal(image(&driver, &ptx)), expected, "{ptx}");
        let fatbin = packed(&format!("compute_{target}"), image(&driver, &ptx));
        assert_eq!(refusal(fatbin), expected, "a fatbin of {ptx}");
    }
    for nonsense in ["", "not a module"] {
        assert_eq!(refusal(image(&driver, nonsense)), Some(ErrorKind::InvalidImage));
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn needs_gpu_nvidia_output_that_nothing_counts_is_not_vouched_for() {
    stdout_of(in_own_process(&[], || {
        let driver = GpuBackend::cuda().unwrap();
        let gpu = driver.open(0).unwrap();
        let module = gpu.load(&image(&driver, PTX)).unwrap();
        let doubt = gpu.confirm_output(&module).unwrap_err();
        assert_eq!(doubt.kind, ErrorKind::OutputLost);
        assert!(doubt.message.contains("keeps no count"), "{doubt}");
    }));
}
