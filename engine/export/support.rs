//! The C++ that a case's function calls. A program gets only the files that it needs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Language::{self, Cuda, Hip};
use crate::source::identifiers;

struct File {
    text: &'static str,
    /// With none it is for both, and written in HIP's names.
    language: Option<Language>,
    /// It is needed if a later file, or the case, names one of these.
    gives: &'static str,
    headers: &'static str,
}

macro_rules! file {
    ($name:literal, $language:expr, $gives:literal, $headers:literal) => {
        File {
            text: include_str!(concat!("support/", $name)),
            language: $language,
            gives: $gives,
            headers: $headers,
        }
    };
}

/// What kernels may use without including it, and what most of the files use.
const BASIC_HEADERS: &str = "algorithm cassert cfenv cmath cstdint cstdio cstdlib cstring string";

/// Each uses only those before it.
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
    file!("on_hip.h", Some(Hip), "free_pinned allow_shared_memory", "optional"),
    file!("on_cuda.h", Some(Cuda), "free_pinned allow_shared_memory", "optional"),
    file!("launches.h", None, "launch", "vector"),
    file!("transfers_on_hip.h", Some(Hip), "set_elements prefetch", "optional"),
    file!("transfers_on_cuda.h", Some(Cuda), "set_elements prefetch", "dlfcn.h optional"),
    file!("fills.h", None, "fill_on_host fill_on_device", ""),
    file!("timers.h", None, "Timer", "vector"),
    file!("fillers.h", None, "run_number", "array set"),
    file!("buffers.h", None, "Buffer Storage", "functional vector"),
    file!("checks.h", None, "check_that check_all check_equals", "cfloat"),
    file!("child.h", None, "attempt_in_child", "fcntl.h sys/mman.h sys/wait.h vector"),
    file!("errors_on_hip.h", Some(Hip), "meaning_of", ""),
    file!("errors_on_cuda.h", Some(Cuda), "meaning_of", ""),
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

/// All that `code` needs.
pub fn support_for(code: &str, language: Language) -> Support {
    let mut named = identifiers(code);
    let mut support = Support { headers: BASIC_HEADERS.split(' ').collect(), text: String::new() };
    for file in FILES.iter().rev().filter(|file| file.language.is_none_or(|own| own == language)) {
        if file.gives.split(' ').any(|name| named.contains(name)) {
            named.extend(identifiers(file.text));
            support.headers.extend(file.headers.split_whitespace());
            support.text.insert_str(0, &format!("{}\n", in_language(file.text, language)));
        }
    }
    support
}

/// The two runtimes name these things alike.
fn in_language(text: &str, language: Language) -> String {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u:\b)hip([A-Z])").expect("the pattern is valid"));
    match language {
        Hip => text.to_owned(),
        Cuda => (NAME.replace_all(text, "cuda$1"))
            .replace("cudaErrorOutOfMemory", "cudaErrorMemoryAllocation")
            .replace("cudaDeviceProp_t", "cudaDeviceProp"),
    }
}
