//! Which header an `#include` reads, and that a change to it or a new one is never missed.

use std::time::Duration;

use super::{BUILDS, FAILS, gives, project};
use crate::support::{Project, on_stand_in};

/// A kernel that stores `V`, which is 1 unless a header before it defines it.
const STORES_V: &str =
    "\n#ifndef V\n#define V 1\n#endif\n__global__ void k(int *out) { *out = V; }";

/// The tables that require `k` to store 1. They use no dynamic shared memory, which the stand-in
/// for HIP lacks.
fn stores_one() -> String {
    gives("k", 1).replace("shared = 64\n", "")
}

/// A project whose kernel includes `<name>`, and must store `value`. `keys` are its module's.
fn including(name: &str, keys: &str, value: i32) -> Project {
    project(&format!("#include <{name}>{STORES_V}"), &format!("{keys}\n{}", gives("k", value)))
}

/// Lets the file system's clock move on. The cache does not keep code whose header changed within
/// the last tick, and these tests need it to keep theirs.
fn wait_for_clock_tick() {
    std::thread::sleep(Duration::from_millis(30));
}

#[test]
fn a_missing_header_is_an_error_though_its_name_starts_like_a_vendors() {
    for name in ["sm_60_tuning.h", "cudnn_config.h", "cuda/tiles.h", "sys/own.h", "curand_own.h"] {
        including(name, "", 1).run(&[]).is("invalid").says("kernel::compile", name);
    }
}

#[test]
fn the_users_header_is_read_though_it_has_a_listed_name() {
    for (name, keys) in [
        ("cublas_v2.h", "include_dirs = ['inc']"),
        ("cuda_fp16.h", "options = ['-Iinc']"),
        ("cub/cub.cuh", "options = ['-isystem', 'inc']"),
        ("sys/time.h", "options = ['-isysteminc']"),
        ("nccl.h", "options = ['-idirafter', 'inc']"),
    ] {
        including(name, keys, 2).write(&format!("inc/{name}"), "#define V 2").run(&[]).is("pass");
    }
    for (variable, start) in [("CPATH", ""), ("HIPSCEN_CXX", "c++ -I")] {
        let project = including("cudnn.h", "", 2);
        let value = format!("{start}{}", project.path("inc").display());
        project.env(variable, value).write("inc/cudnn.h", "#define V 2").run(&[]).is("pass");
    }
}

#[test]
fn a_toolkits_own_header_is_left_out_though_its_folder_is_named() {
    for (name, sign) in
        [("cublas_v2.h", "sm_20_intrinsics.hpp"), ("cub/cub.cuh", "cub/util_arch.cuh")]
    {
        let project = including(name, "include_dirs = ['inc']", 1);
        project.write(&format!("inc/{name}"), "#error unfit").write(&format!("inc/{sign}"), "");
        project.run(&[]).is("pass");
    }
}

#[test]
fn a_standard_header_that_the_compiler_lacks_is_left_out() {
    including("sys/sysctl.h", "", 1).run(&[]).is("pass");
}

#[test]
fn code_that_only_a_system_header_calls_is_kept() {
    let source = "#include <library.h>
        struct Own { static constexpr int weight = 20; };
        constexpr int hook(Own) { return 1; }
        template <> struct library::Bias<float> { static const int n = 300; };
        __global__ void k(int *out) { *out = library::call(Own()); }";
    let project = project(source, &format!("options = ['-isystem', 'inc']\n{}", gives("k", 321)));
    let library = "namespace library {
        template <class> struct Bias { static const int n = 0; };
        template <class T> constexpr int hook(T) { return 0; }
        template <class T> constexpr auto weigh(T, int) -> decltype(+T::weight) { return T::weight; }
        template <class T> constexpr int weigh(T, long) { return 0; }
        template <class T, class U = float> int call(T t) { return hook(t) + weigh(t, 0) + Bias<U>::n; }
      }";
    project.write("inc/library.h", library).run(&[]).is("pass");
}

#[test]
fn a_kernel_that_depends_on_a_standard_macro_that_hiprtc_lacks_is_refused() {
    let run = |source: &str, keys: &str, rest: &str| {
        let project = on_stand_in();
        project.write("k.hip", format!("#include <optional>\n{source}"));
        project.write("spec.toml", format!("[modules.m]\nsource = 'k.hip'\n{keys}\n{rest}"));
        project.run_on("hip", &[])
    };
    let decides = format!("#ifdef __cpp_lib_optional\n#define V 2\n#endif{STORES_V}");
    run(&decides, "", &stores_one()).is("invalid").says("kernel::compile", "`__cpp_lib_optional`");
    assert_ne!(run(&decides, "", FAILS).statuses(), ["pass"]);
    run(&decides, "options = ['-U__cpp_lib_optional']", &stores_one()).is("pass");
    let for_host = format!("#ifdef __cpp_lib_optional\nstd::optional<int> host;\n#endif{STORES_V}");
    run(&for_host, "", BUILDS).is("pass");
}

#[test]
fn a_new_header_in_a_folder_that_only_the_compiler_knows_is_noticed() {
    let project = including("g.h", "", 1);
    let folder = project.path("");
    project.write_script("cxx", &format!("exec c++ -I{0}a -I{0}b \"$@\"", folder.display()));
    let project = project.env_path("HIPSCEN_CXX", "cxx");
    project.write("b/g.h", "#define V 1");
    wait_for_clock_tick();
    project.run(&[]).is("pass");
    project.write("a/g.h", "#define V 2").run(&[]).is("fail");
}

#[test]
fn a_change_to_a_file_of_the_compilers_flags_is_noticed() {
    let project = including("climits", "", 1);
    let command = format!("c++ @{}", project.path("flags").display());
    let project = project.env("HIPSCEN_CXX", command);
    project.write("flags", "-DV=1").run(&[]).is("pass");
    project.write("flags", "-DV=2").run(&[]).is("fail");
}

#[test]
fn a_new_header_that_a_macro_asks_about_is_noticed() {
    let project = including("sub/asks.h", "", 1);
    project
        .write("sub/asks.h", "#define HAS __has_include\n#if HAS(\"new.h\")\n#define V 2\n#endif");
    wait_for_clock_tick();
    project.run(&[]).is("pass");
    project.write("sub/new.h", "").run(&[]).is("fail");
}

#[test]
fn a_change_to_a_header_that_only_hiprtc_follows_is_noticed() {
    let project = on_stand_in();
    let keys = format!(
        "options = ['-isystem{}']\nskip_includes = ['inner.h']",
        project.path("inc").display()
    );
    let rest = stores_one();
    project.write("spec.toml", format!("[modules.m]\nsource = 'k.hip'\n{keys}\n{rest}"));
    project.write("k.hip", format!("#include <outer.h>{STORES_V}"));
    project.write("inc/outer.h", "#include <inner.h>").write("inc/inner.h", "#define V 1");
    wait_for_clock_tick();
    project.run_on("hip", &[]).is("pass");
    project.write("inc/inner.h", "#define V 2").run_on("hip", &[]).is("fail");
}
