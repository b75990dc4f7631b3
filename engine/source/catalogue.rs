//! Recognises standard and vendors' headers, by `catalogue.txt` and by where they are installed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

/// The kind of a header, which decides whether the compiler is given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    /// A header that every compiler has, if only as a stand-in that hipscen supplies.
    Universal,
    /// A standard header that is small, or that declares overloads outside `std`.
    Basic,
    /// Any other standard or POSIX header.
    Hosted,
    /// A hosted header that the compiler does not have, such as `<omp.h>`. It is left out.
    Absent,
    /// A vendor's runtime or host library. It is left out: hipscen's prelude has its device parts.
    Runtime,
    /// An optional part of the kernel language, which each backend supplies.
    Language,
    /// A header of a vendor's device library, by its index in [`LIBRARIES`].
    Library(usize),
    Unknown,
}

impl Header {
    pub fn is_standard(self) -> bool {
        matches!(self, Self::Universal | Self::Basic | Self::Hosted)
    }
}

/// A vendor's library of device code, which the CPU device lacks.
pub struct DeviceLibrary {
    pub what: &'static str,
    /// The group of its headers in `catalogue.txt`.
    group: &'static str,
    /// The identifiers that show that code uses the library, in the form that [`lists`] reads.
    names: &'static str,
}

impl DeviceLibrary {
    pub fn has(&self, name: &str) -> bool {
        lists(self.names, name)
    }
}

pub const LIBRARIES: [DeviceLibrary; 8] = [
    DeviceLibrary {
        what: "the library CUB",
        group: "cub",
        names: "cub hipcub CUB_* HIPCUB_* BlockAdjacentDifference BlockDiscontinuity BlockExchange \
                BlockHistogram BlockMergeSort BlockRadixRank BlockRadixSort BlockRunLengthDecode \
                BlockShuffle WarpExchange WarpLoad WarpMergeSort WarpStore",
    },
    DeviceLibrary { what: "the library rocPRIM", group: "rocprim", names: "rocprim ROCPRIM_*" },
    DeviceLibrary { what: "the library Thrust", group: "thrust", names: "thrust THRUST_*" },
    DeviceLibrary { what: "the library libcu++", group: "libcu++", names: "cuda NV_*" },
    DeviceLibrary { what: "a matrix instruction", group: "matrices", names: "nvcuda wmma rocwmma" },
    DeviceLibrary {
        what: "a vendor's random number library",
        group: "random",
        names: "curand* hiprand* rocrand* skipahead*",
    },
    DeviceLibrary {
        what: "an asynchronous copy",
        group: "copies",
        names: "__pipeline_* __mbarrier_* nvcuda",
    },
    DeviceLibrary {
        what: "a float of 8 bits or fewer",
        group: "floats",
        names: "__nv_fp* __nv_cvt_* __hip_fp* __hip_cvt_*",
    },
];

/// Paths that only the include folder of a toolkit, a standard library or a compiler has.
const INSTALLATION_SIGNS: [&str; 9] = [
    "sm_20_intrinsics.hpp",
    "hip/amd_detail",
    "hip/hcc_detail",
    "gnu-versions.h",
    "bits/alltypes.h",
    "bits/c++config.h",
    "bits/stl_algo.h",
    "__hash_table",
    "stdnoreturn.h",
];

/// What the headers of one group of `catalogue.txt` have in common.
#[derive(Clone, Copy)]
struct Group {
    header: Header,
    /// Paths that only an include folder with the vendor's own copy of the group has.
    signs: &'static str,
}

/// The group of each listed header, by its folder (with the slash) and its file name.
static GROUPS: LazyLock<HashMap<(&str, &str), Group>> = LazyLock::new(|| {
    let (mut groups, mut group) = (HashMap::new(), Group { header: Header::Unknown, signs: "" });
    for line in include_str!("catalogue.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some((name, signs)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            group = Group { header: kind_of_group(name), signs };
        } else {
            let (folder, files) = split_folder(line);
            groups.extend(files.split_whitespace().map(|file| ((folder, file), group)));
        }
    }
    groups
});

fn kind_of_group(name: &str) -> Header {
    match name {
        "universal" => Header::Universal,
        "basic" => Header::Basic,
        "hosted" => Header::Hosted,
        "runtime" => Header::Runtime,
        "language" => Header::Language,
        _ => (LIBRARIES.iter().position(|library| library.group == name))
            .map_or(Header::Unknown, Header::Library),
    }
}

fn split_folder(text: &str) -> (&str, &str) {
    text.split_at(text.rfind('/').map_or(0, |slash| slash + 1))
}

/// Whether `name` is one of the words in `list`, of which those that end in `*` are prefixes.
pub fn lists(list: &str, name: &str) -> bool {
    list.split(' ')
        .any(|word| word.strip_suffix('*').map_or(word == name, |start| name.starts_with(start)))
}

/// The kind of the listed header that has exactly this name.
pub fn header(name: &str) -> Header {
    GROUPS.get(&split_folder(name)).map_or(Header::Unknown, |group| group.header)
}

/// Whether the folder is part of a toolkit, a standard library or a compiler.
pub fn is_installation(folder: &Path) -> bool {
    let has_sign = |above: &Path| INSTALLATION_SIGNS.iter().any(|sign| above.join(sign).exists());
    folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(has_sign))
}

/// Whether the header `name` in `folder` is the listed one, and not a file of the user's that has
/// its name.
pub fn is_vendors_copy(name: &str, folder: &Path) -> bool {
    GROUPS.get(&split_folder(name)).is_some_and(|group| {
        group.signs.split_whitespace().any(|sign| folder.join(sign).exists())
            || is_installation(folder)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_known_only_by_its_whole_name() {
        assert!(GROUPS.values().all(|group| group.header != Header::Unknown));
        assert_eq!(header("sm_60_atomic_functions.h"), Header::Runtime);
        assert_eq!(header("cub/block/block_scan.cuh"), Header::Library(0));
        assert_eq!(header("sys/time.h"), Header::Hosted);
        for name in ["sm_60_tuning.h", "cudnn_config.h", "cuda/tiles.h", "hip/own.h", "sys/own.h"] {
            assert_eq!(header(name), Header::Unknown, "{name}");
        }
    }
}
