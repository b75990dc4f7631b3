//! Tells which parts of CUB and Thrust the CPU device has, and includes its versions of them.

use super::catalogue::lists;
use super::stand_ins::Needs;
use super::token::Code;
use crate::include::manifest::CPU_LIBRARIES;
use crate::include::{self};

/// A header lists the names that it provides on comment lines that start with this.
const GIVES: &str = "// Gives: ";

/// Whether the CPU device has the vendor's name that is at this token.
pub fn has(code: Code, at: usize) -> bool {
    let name = code.text(at);
    name == "__builtin_amdgcn_s_sleep"
        || CPU_LIBRARIES.iter().any(|(namespaces, path)| {
            let mut given = include::text(path).lines().filter_map(|line| line.strip_prefix(GIVES));
            match (lists(namespaces, name), code.text(at + 1)) {
                (true, "::") => given.any(|names| lists(names, code.text(at + 2))),
                // After a `using namespace`, only CUB's names can be told from the user's.
                (true, _) => name != "thrust" && code.before(at) == "namespace",
                (false, _) => given.any(|names| lists(names, name)),
            }
        })
}

/// An `#include` of the CPU device's version of each library that the device code uses.
pub fn preamble(needs: &Needs) -> String {
    let used = CPU_LIBRARIES.iter().filter(|(all, _)| all.split(' ').any(|name| needs.uses(name)));
    used.map(|(_, path)| format!("#include <{}>\n", path.trim_start_matches("cpu/"))).collect()
}
