//! Tests that our cubins, PTX and fatbins agree with nvcc, cuobjdump and the driver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::super::model::Compression::{Lz4, Zstd};
use super::super::{Binary, Packing, image};
use super::{KERNELS, assert_has_the_kernels, packed, part, run, targets};
use crate::device::gpu::GpuBackend;
use crate::device::{Backend, Device, Error, ErrorKind, Launch, MemoryKind, StreamKind};

/// Each way to write a fatbin, with the major version of CUDA that selects it.
const PACKINGS: [(Packing, u32); 3] =
    [(Packing::Plain, 13), (Packing::Compressed, 12), (Packing::Compressed, 13)];

fn tool(name: &str) -> Command {
    let folder = std::env::var_os("CUDA_HOME").map(|root| PathBuf::from(root).join("bin"));
    Command::new(folder.unwrap_or_default().join(name))
}

fn nvcc(folder: impl AsRef<Path>, source: &str, options: &str) -> Vec<u8> {
    fs::write(folder.as_ref().join("unit.cu"), source).unwrap();
    run(&folder, &mut tool("nvcc"), &format!("-ccbin g++ unit.cu -o built {options}"));
    fs::read(folder.as_ref().join("built")).unwrap()
}

#[test]
#[ignore = "needs nvcc"]
fn each_format_that_nvcc_writes_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let both = "-gencode arch=compute_75,code=[sm_90,compute_75] -Xfatbin -compress-all";
    for (options, expected, method) in [
        ("-ptx -arch=compute_75", &["compute_75"][..], None),
        ("-cubin -arch=sm_90a", &["sm_90a"], None),
        ("-cubin -arch=sm_80 -rdc=true", &["sm_80"], None),
        ("-fatbin -gencode arch=compute_100f,code=sm_100f --no-compress", &["sm_100f"], None),
        (&format!("-fatbin {both}"), &["sm_90", "compute_75"], Some(Zstd)),
        (&format!("-fatbin {both} --compress-mode=speed"), &["sm_90", "compute_75"], Some(Lz4)),
    ] {
        let bytes = nvcc(&folder, KERNELS, options);
        let binary = Binary::read(&bytes).unwrap();
        assert_eq!(targets(&binary), expected);
        assert_has_the_kernels(&bytes, expected[0]);
        for entry in binary.entries() {
            assert_eq!(entry.compression, method);
            assert!(!entry.has_writable_variables && !entry.prints, "{options}");
        }
    }

    let main = "#include <cstdio>\n__global__ void greet() { printf(\"hi\"); } int main() {}";
    let program = nvcc(&folder, &format!("{KERNELS}{main}"), &format!("{both} -DWITH_VARIABLE"));
    let binary = Binary::read(&program).unwrap();
    let ours = binary.entries().filter(|entry| entry.kernels.len() == 4);
    let flags: Vec<_> =
        ours.map(|it| (it.target.name(), it.has_writable_variables, it.prints)).collect();
    assert_eq!(flags, [("sm_90", true, true), ("compute_75", true, true)]);
}

#[test]
#[ignore = "needs nvcc"]
fn cuobjdump_reads_our_fatbins_and_agrees_on_resources() {
    let folder = tempfile::tempdir().unwrap();
    let cubin = nvcc(&folder, KERNELS, "-cubin -arch=sm_90");
    let ptx = nvcc(&folder, KERNELS, "-ptx -arch=compute_75");
    let parts = [part("sm_90", cubin.clone()), part("compute_75", ptx.clone())];
    for (packing, major) in PACKINGS {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("ours.fatbin"), packed(&parts, packing, major)).unwrap();
        let dump =
            |options| run(&folder, &mut tool("cuobjdump"), &format!("{options} ours.fatbin"));
        dump("-xelf all");
        assert!(fs::read(folder.path().join("ours.1.sm_90.cubin")).unwrap() == cubin);
        assert!(dump("-ptx").contains(str::from_utf8(&ptx).unwrap().trim()));

        let usage = dump("-res-usage");
        for kernel in &Binary::read(&cubin).unwrap().entry_for(&"sm_90".into()).unwrap().kernels {
            let (registers, shared) = (kernel.registers.unwrap(), kernel.shared_bytes.unwrap());
            let line = format!("{}:\n  REG:{registers} STACK:0 SHARED:{shared} ", kernel.symbol);
            assert!(usage.contains(&line), "{line} is not in {usage}");
        }
    }
}

/// Loads `bytes`, and returns the architecture of the entry that the driver chose.
fn picked(driver: &GpuBackend, bytes: Vec<u8>) -> Result<u32, Error> {
    let image = image(bytes, &["tell".to_owned()], &driver.devices()[0].target).unwrap();
    let gpu = driver.open(0)?;
    let module = gpu.load(&image)?;
    let function = gpu.function(&module, &image.kernels[0])?;
    let (out, stream) = (gpu.allocate(MemoryKind::PINNED, 4)?, gpu.stream(StreamKind::Null)?);
    let launch = Launch {
        shared_bytes: 0,
        cooperative: false,
        grid: [1; 3],
        block: [1; 3],
        arguments: &[out],
        tag: 0,
    };
    // SAFETY: `tell` takes one pointer and writes the 4 bytes of `out`. These are pinned memory,
    // which the host may read, and it does so only after synchronising.
    unsafe {
        gpu.launch(&function, &launch, &stream)?;
        gpu.synchronize()?;
        Ok(*std::ptr::with_exposed_provenance::<u32>(out as usize) / 10)
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU and nvcc"]
fn needs_gpu_the_driver_picks_from_our_fatbins_as_we_predict() {
    let (driver, folder) = (GpuBackend::cuda().unwrap(), tempfile::tempdir().unwrap());
    let device = &driver.devices()[0].target;
    let compiled = |target: &str| {
        let kind = if target.starts_with("sm_") { "cubin" } else { "ptx" };
        let source = "__global__ void tell(int* out) {\n#ifdef __CUDA_ARCH__\n*out = __CUDA_ARCH__;\n#endif\n}";
        part(target, nvcc(&folder, source, &format!("-{kind} -arch={target}")))
    };
    let other = if device.name() == "sm_75" { "sm_90" } else { "sm_75" };
    let [own, other, old_ptx, ptx] =
        [device.name(), other, "compute_75", "compute_80"].map(compiled);
    let sets = [&[&own][..], &[&old_ptx], &[&ptx, &other, &own], &[&old_ptx, &ptx, &other]];
    for (packing, major) in PACKINGS {
        for set in sets {
            let bytes = packed(&set.iter().copied().cloned().collect::<Vec<_>>(), packing, major);
            let predicted = Binary::read(&bytes).unwrap().entry_for(device).unwrap().target.clone();
            let number = picked(&driver, bytes).unwrap();
            assert!(predicted.name().ends_with(&format!("_{number}")), "{predicted}, but {number}");
        }
        let foreign = packed(std::slice::from_ref(&other), packing, major);
        let error = picked(&driver, foreign).unwrap_err();
        assert_eq!(error.vendor_name.as_deref(), Some("CUDA_ERROR_NO_BINARY_FOR_GPU"));
        assert_eq!(error.kind, ErrorKind::NoBinary);
    }
    assert_eq!(picked(&driver, old_ptx.1.bytes.clone()), Ok(75));
}
