//! Chooses which of the C++ helper files in `support/` an exported program must contain.

use std::collections::BTreeSet;

use crate::source::{identifiers, static_regex};
use crate::target::Vendor::{self, Amd, Nvidia};

struct File {
    text: &'static str,
    /// `None` for a file that serves both vendors. It is written with HIP's names.
    vendor: Option<Vendor>,
    /// The system headers that the file needs.
    headers: &'static str,
}

/// Starts the lines of a file that list the names for which it is needed.
const DEFINES: &str = "// Defines:";

impl File {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.text
            .lines()
            .filter_map(|line| line.strip_prefix(DEFINES))
            .flat_map(str::split_whitespace)
    }
}

/// Whether a support file defines `name` for the case's code to use.
pub fn defines(name: &str) -> bool {
    FILES.iter().flat_map(File::names).any(|own| own == name)
}

macro_rules! file {
    ($name:literal, $vendor:expr, $headers:literal) => {{
        let text = include_str!(concat!("support/", $name));
        File { text, vendor: $vendor, headers: $headers }
    }};
}

/// The headers that every program has: kernels may assume them, and most support files use them.
const BASIC_HEADERS: &str = "algorithm cassert cfenv cmath cstdint cstdio cstdlib cstring string";

/// Each file uses only the files before it.
const FILES: [File; 24] = [
    file!("numbers.h", None, "type_traits"),
    file!("functions.h", None, ""),
    file!("reductions.h", None, "map"),
    file!("random.h", None, ""),
    file!("runtime.h", None, "csignal unistd.h"),
    file!("environment.h", None, "utility"),
    file!("warps.h", None, ""),
    file!("peers.h", None, ""),
    file!("on_hip.h", Some(Amd), "optional"),
    file!("on_cuda.h", Some(Nvidia), "optional"),
    file!("launches.h", None, "vector"),
    file!("memset_on_hip.h", Some(Amd), "optional"),
    file!("memset_on_cuda.h", Some(Nvidia), "dlfcn.h optional"),
    file!("transfers.h", None, ""),
    file!("timers.h", None, "vector"),
    file!("fillers.h", None, "array set"),
    file!("buffers.h", None, "functional vector"),
    file!("checks.h", None, "cfloat"),
    file!("child.h", None, "fcntl.h sys/mman.h sys/wait.h vector"),
    file!("errors_on_hip.h", Some(Amd), ""),
    file!("errors_on_cuda.h", Some(Nvidia), ""),
    file!("errors.h", None, "functional"),
    file!("text.h", None, "functional map utility"),
    file!("regex.h", None, "pthread.h regex"),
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
        if file.names().any(|name| named.contains(name)) {
            named.extend(identifiers(file.text));
            support.headers.extend(file.headers.split_whitespace());
            let lines = file.text.split_inclusive('\n').filter(|line| !line.starts_with(DEFINES));
            support.text.insert_str(0, &(for_vendor(&String::from_iter(lines), vendor) + "\n"));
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
