//! Tests that our code objects and bundles agree with clang and `clang-offload-bundler`.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::super::limits::{Budget, Limits};
use super::super::{Binary, Packing, bundle};
use super::{KERNELS, assert_has_the_kernels, packed, part, run, targets};

const TARGETS: [&str; 2] = ["gfx942:sramecc+:xnack-", "gfx11-generic"];
const IDS: &str = "-targets=host-x86_64-unknown-linux-gnu-,\
    hipv4-amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-,hipv4-amdgcn-amd-amdhsa--gfx11-generic";

fn clang(folder: &Path, arguments: &str) -> Vec<u8> {
    fs::write(folder.join("kernels.hip"), KERNELS).unwrap();
    run(folder, &mut Command::new("clang++-22"), &format!("-O2 -nogpulib -nogpuinc {arguments}"));
    fs::read(folder.join(arguments.rsplit_once("-o ").unwrap().1)).unwrap()
}

/// Compiles `kernels.hip` for both `TARGETS`, into the files `0` and `1`.
fn code_objects(folder: &Path) -> [Vec<u8>; 2] {
    let options = "--cuda-device-only --no-gpu-bundle-output kernels.hip";
    [0, 1].map(|n| clang(folder, &format!("{options} --offload-arch={} -o {n}", TARGETS[n])))
}

#[test]
#[ignore = "needs LLVM"]
fn clang_offload_bundler_reads_our_bundles() {
    let folder = tempfile::tempdir().unwrap();
    let code = code_objects(folder.path());
    let parts = [0, 1].map(|n| part(TARGETS[n], code[n].clone()));
    for (packing, major) in
        [(Packing::Plain, 7), (Packing::Compressed, 6), (Packing::Compressed, 7)]
    {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("ours"), packed(&parts, packing, major)).unwrap();
        let arguments =
            format!("-unbundle -type=o {IDS} -input=ours -output=h -output=0 -output=1");
        run(&folder, &mut Command::new("clang-offload-bundler-22"), &arguments);
        assert!(["0", "1"].map(|name| fs::read(folder.path().join(name)).unwrap()) == code);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn clang_offload_bundlers_bundles_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let code = code_objects(folder.path());
    for version in [None, Some(2_u16), Some(3)] {
        let mut bundler = Command::new("clang-offload-bundler-22");
        if let Some(version) = version {
            bundler.arg("-compress").env("COMPRESSED_BUNDLE_FORMAT_VERSION", version.to_string());
        }
        let files = "-input=/dev/null -input=0 -input=1 -output=theirs";
        run(&folder, &mut bundler, &format!("-type=o -bundle-align=4096 {IDS} {files}"));
        let bytes = fs::read(folder.path().join("theirs")).unwrap();

        let binary = Binary::read(&bytes).unwrap();
        assert_eq!(binary.modules[0].compressed_version, version);
        assert_eq!(targets(&binary), TARGETS);
        assert_has_the_kernels(&bytes, "gfx1101");
        let plain = match version {
            Some(_) => bundle::unpack(&bytes, &mut Budget::new(Limits::default())).unwrap().plain,
            None => bytes,
        };
        let ours = bundle::write(&[(&TARGETS[0].into(), &code[0]), (&TARGETS[1].into(), &code[1])]);
        assert!(plain == ours);
    }
}

#[test]
#[ignore = "needs LLVM"]
fn clangs_code_objects_and_libraries_are_described() {
    let folder = tempfile::tempdir().unwrap();
    let [code, _] = code_objects(folder.path());
    assert_has_the_kernels(&code, "gfx942");
    let entry = Binary::read(&code).unwrap().modules.remove(0).entries.remove(0);
    assert_eq!((entry.target.name(), entry.has_writable_variables), (TARGETS[0], false));
    let kernel = |start| entry.kernels.iter().find(|it| it.name.starts_with(start)).unwrap();
    assert_eq!(kernel("square").shared_bytes, Some(256));
    let pointers: Vec<_> = kernel("plain").arguments.iter().map(|it| it.pointer.unwrap()).collect();
    assert_eq!(pointers, [true, false, false, false]);

    // A kernel's host stub calls `hipLaunchKernel`. HIP's headers are left out, so declare it here.
    let launch = "struct dim3 { unsigned x, y, z; };
        extern \"C\" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);";
    fs::write(folder.path().join("launch.h"), launch).unwrap();
    let object = "-include launch.h -fhip-new-launch-api -fPIC -c kernels.hip";
    clang(folder.path(), &format!("{object} --offload-arch=gfx90a --offload-compress -o a.o"));
    clang(folder.path(), &format!("{object} --offload-arch=gfx1200 -DWITH_VARIABLE -o b.o"));
    run(&folder, &mut Command::new("c++"), "-shared -Wl,-z,muldefs a.o b.o -o both.so");
    let binary = Binary::read(&fs::read(folder.path().join("both.so")).unwrap()).unwrap();
    assert_eq!((binary.modules.len(), targets(&binary)), (2, vec!["gfx90a", "gfx1200"]));
    assert!(binary.entries().map(|entry| entry.has_writable_variables).eq([false, true]));
}
