//! Chooses which of the C++ helper files in `support/` an exported program must contain.

use std::collections::BTreeSet;

use crate::source::{identifiers, static_regex};
use crate::target::Vendor::{self, Amd, Nvidia};

struct File {
    text: &'static str,
    /// `None` for a file that serves both vendors. It is written with HIP's names.
    vendor: Option<Vendor>,
    /// The file is needed if the case, or a later file that is needed, uses one of these names.
    defines: &'static str,
    /// The system headers that the file needs.
    headers: &'static str,
}

macro_rules! file {
    ($name:literal, $vendor:expr, $defines:literal, $headers:literal) => {{
        let text = include_str!(concat!("support/", $name));
        File { text, vendor: $vendor, defines: $defines, headers: $headers }
    }};
}

/// The headers that every program has: kernels may assume them, and most support files use them.
const BASIC_HEADERS: &str = "algorithm cassert cfenv cmath cstdint cstdio cstdlib cstring string";

/// Each file uses only the files before it.
const FILES: [File; 24] = [
    file!("numbers.h", None, "Failure", "type_traits"),
    file!(
        "functions.h",
        None,
        "to bits no_value divide modulo cdiv shift_count minimum maximum minimum_number \
         maximum_number magnitude item",
        ""
    ),
    file!(
        "reductions.h",
        None,
        "lesser greater sum_of least_of greatest_of true_for_any true_for_all check_ranges",
        "map"
    ),
    file!("random.h", None, "random_integer random_float", ""),
    file!("runtime.h", None, "conclude", "csignal unistd.h"),
    file!("environment.h", None, "need_environment", "utility"),
    file!("warps.h", None, "need_warp_size", ""),
    file!("peers.h", None, "enable_peer_access", ""),
    file!("on_hip.h", Some(Amd), "free_pinned allow_shared_memory", "optional"),
    file!("on_cuda.h", Some(Nvidia), "free_pinned allow_shared_memory", "optional"),
    file!("launches.h", None, "launch", "vector"),
    file!("transfers_on_hip.h", Some(Amd), "set_elements prefetch", "optional"),
    file!("transfers_on_cuda.h", Some(Nvidia), "set_elements prefetch", "dlfcn.h optional"),
    file!("fills.h", None, "fill_on_host fill_on_device", ""),
    file!("timers.h", None, "Timer", "vector"),
    file!("fillers.h", None, "run_number", "array set"),
    file!("buffers.h", None, "Buffer Storage", "functional vector"),
    file!("checks.h", None, "check_that check_all check_equals", "cfloat"),
    file!("child.h", None, "attempt_in_child", "fcntl.h sys/mman.h sys/wait.h vector"),
    file!("errors_on_hip.h", Some(Amd), "meaning_of", ""),
    file!("errors_on_cuda.h", Some(Nvidia), "meaning_of", ""),
    file!("errors.h", None, "expect_error", "functional"),
    file!(
        "text.h",
        None,
        "check_text check_lines check_in_order check_absent",
        "functional map utility"
    ),
    file!("regex.h", None, "matching", "pthread.h regex"),
];

pub struct Support {
    pub headers: BTreeSet<&'static str>,
    pub text: String,
}

/// The support files and the system headers that `code` needs.
pub fn support_for(code: &str, vendor: Vendor) -> Support {
    let mut named = identifiers(code);
    let mut support = Support { headers: BASIC_HEADERS.split(' ').collect(), text: String::new() };
    for file in FILES.iter().rev().filter(|file| file.vendor.is_none_or(|own| own == vendor)) {
        if file.defines.split(' ').any(|name| named.contains(name)) {
            named.extend(identifiers(file.text));
            support.headers.extend(file.headers.split_whitespace());
            support.text.insert_str(0, &format!("{}\n", for_vendor(file.text, vendor)));
        }
    }
    support
}

/// Translates HIP's names to the vendor's. Apart from two, CUDA's differ only in their prefix.
fn for_vendor(text: &str, vendor: Vendor) -> String {
    match vendor {
        Amd => text.to_owned(),
        Nvidia => (static_regex!(r"(?-u:\b)hip([A-Z])").replace_all(text, "cuda$1"))
            .replace("cudaErrorOutOfMemory", "cudaErrorMemoryAllocation")
            .replace("cudaDeviceProp_t", "cudaDeviceProp"),
    }
}

#[cfg(test)]
mod tests {
    use crate::element::ElementType;
    use crate::export::literal::tag;

    #[test]
    fn the_support_code_knows_every_element_type() {
        let numbers = include_str!("support/numbers.h");
        let (mut tags, mut rows) = (Vec::new(), String::new());
        for &element in ElementType::ALL {
            let (tag, [low, high]) = (tag(element), element.extremes());
            let kind = format!("{:?}", element.kind()).to_uppercase();
            let size = element.size();
            rows += &format!("    /*{tag}*/ {{IS_{kind}, {size}, {low:#010x}, {high:#010x}}},\n");
            let is_handled = numbers.matches(&format!("case {tag}:")).count() == 2;
            assert!(is_handled || !element.is_float(), "add {tag} to both switches in numbers.h");
            tags.push(tag);
        }
        for lines in [format!("enum Type {{ {} }};", tags.join(", ")), rows] {
            assert!(numbers.contains(&lines), "support/numbers.h must have:\n{lines}");
        }
    }
}
