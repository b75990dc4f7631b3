//! What is particular to HIP and CUDA, tested on their real libraries. `device/tests` has the rest.

mod compilers;
mod loading;
mod printing;
mod runtime;

use super::GpuBackend;
use crate::device::tests::fixture::{Fixture, in_own_process, stdout_of};

fn any_driver() -> GpuBackend {
    GpuBackend::hip().or_else(|_| GpuBackend::cuda()).unwrap()
}

#[test]
fn a_named_library_that_is_missing_is_broken() {
    stdout_of(in_own_process(&[("HIPSCEN_CUDA_LIBRARY", "/nowhere/libcuda.so.1")], || {
        let why = GpuBackend::cuda().err().unwrap();
        assert!(why.broken);
        assert!(why.reason.contains("HIPSCEN_CUDA_LIBRARY"), "{why}");
        assert!(why.reason.contains("/nowhere/libcuda.so.1"), "{why}");
    }));
}

#[test]
fn a_named_library_of_another_kind_is_broken() {
    stdout_of(in_own_process(&[("HIPSCEN_HIP_LIBRARY", "libm.so.6")], || {
        let why = GpuBackend::hip().err().unwrap();
        assert!(why.broken);
        assert!(why.reason.contains("has no hipInit"), "{why}");
    }));
}

#[test]
#[ignore = "needs ROCm"]
fn the_real_runtime_with_no_device_is_absent_and_says_why() {
    stdout_of(in_own_process(&[("HIP_VISIBLE_DEVICES", "")], || {
        let why = GpuBackend::hip().err().unwrap();
        assert!(!why.broken, "{why}");
        assert!(why.reason.contains("finds no AMD GPU (hipInit returned hipError"), "{why}");
    }));
}
