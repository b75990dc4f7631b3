//! Makes up for vendors' headers that a compiler is not given: their macros, and CUB and Thrust.

use std::collections::BTreeSet;

use super::catalogue::{Header, lists};
use super::preprocess::{Included, Unit};
use super::stand_ins::Needs;
use crate::include::{self, manifest};

/// Thrust's headers that hold only what a kernel can use, each with the names that it defines.
const THRUST_IN_KERNELS: [(&str, &str); 6] = [
    ("tuple.h", "tuple make_tuple get tie"),
    ("pair.h", "pair make_pair"),
    ("complex.h", "complex"),
    ("swap.h", "swap"),
    ("random.h", "random default_random_engine minstd_rand* uniform_* normal_distribution"),
    ("functional.h", "plus minus multiplies divides minimum maximum less greater equal_to"),
];

/// The C++ that defines the macros which the user's files mention and a compiler may lack.
pub fn macros(unit: &Unit) -> String {
    let has = |name: &str| {
        let has_name = |text: &[u8]| String::from_utf8_lossy(text).contains(name);
        unit.files.iter().any(|file| has_name(&file.text))
    };
    let includes_cuda = (unit.includes.iter())
        .any(|it| it.target == Included::Outside(Header::Runtime) && it.name.starts_with("cuda"));
    let is_versioned = || has("CUDART_VERSION") || has("CUDA_VERSION");
    let parts = [
        (unit.defines_cudacc, manifest::CUDACC),
        ((unit.is_cuda || includes_cuda) && is_versioned(), manifest::CUDA_VERSION),
        (has("__linux__"), manifest::LINUX),
    ];
    parts.into_iter().filter(|(is_needed, _)| *is_needed).map(|it| include::text(it.1)).collect()
}

/// Whether the header has host code, so that [`parts_for_nvrtc`] must take its place.
pub fn is_replaced_for_nvrtc(header: &str) -> bool {
    lists("cub/cub.cuh hipcub/* thrust/*", header)
}

/// The `#include`s for just those parts of CUB and Thrust that the code names, since NVRTC cannot
/// compile their host code. On NVIDIA's GPUs, hipCUB is CUB.
pub fn parts_for_nvrtc(needs: &Needs) -> String {
    let names = || needs.global.iter().chain(&needs.foreign);
    let mut text = String::new();
    if needs.uses("cub") || needs.uses("hipcub") {
        text += "#include <cub/util_ptx.cuh>\n#include <cub/thread/thread_operators.cuh>\n";
        for header in BTreeSet::from_iter(names().filter_map(|name| cub_header(name))) {
            text += &format!("#if __has_include(<{header}>)\n#include <{header}>\n#endif\n");
        }
    }
    if needs.uses("hipcub") {
        text += "namespace hipcub = cub;\n";
    }
    for (header, has) in THRUST_IN_KERNELS.iter().filter(|_| needs.uses("thrust")) {
        if names().any(|name| lists(has, name)) {
            text += &format!("#include <thrust/{header}>\n");
        }
    }
    text
}

/// The CUB header for a name: `cub/block/block_radix_sort.cuh` for `BlockRadixSort`.
fn cub_header(name: &str) -> Option<String> {
    let folder = ["Block", "Warp", "Thread"].into_iter().find(|level| name.starts_with(level))?;
    let snake = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    let file: String = name.chars().flat_map(snake).skip(1).collect();
    Some(format!("cub/{}/{file}.cuh", folder.to_lowercase()))
}
