//! The parts of the vendors' device libraries that the CPU device has.

use super::catalogue::lists;
use super::library::Needs;
use super::token::Code;

/// A header gives the words of its lines that start with this.
const GIVES: &str = "// Gives: ";

/// A library's namespaces, the header that stands in for it, and that header's text.
const LIBRARIES: [(&str, &str, &str); 2] = [
    ("cub hipcub", "hipscen/cub.h", include_str!("../compile/host/include/hipscen/cub.h")),
    ("thrust", "hipscen/thrust.h", include_str!("../compile/host/include/hipscen/thrust.h")),
];

/// Whether the name at `at`, which is a vendor's, leads to nothing that the CPU device lacks.
pub fn has(code: Code, at: usize) -> bool {
    let name = code.text(at);
    name == "__builtin_amdgcn_s_sleep"
        || LIBRARIES.iter().any(|(namespaces, _, text)| {
            let mut given = text.lines().filter_map(|line| line.strip_prefix(GIVES));
            match (lists(namespaces, name), code.text(at + 1)) {
                (true, "::") => given.any(|names| lists(names, code.text(at + 2))),
                // After a `using namespace`, only CUB's names can be told from the user's.
                (true, _) => name != "thrust" && code.before(at) == "namespace",
                (false, _) => given.any(|names| lists(names, name)),
            }
        })
}

/// The C++ that stands in for the libraries that kept code uses.
pub fn preamble(needs: &Needs) -> String {
    let used = LIBRARIES.iter().filter(|(all, ..)| all.split(' ').any(|name| needs.uses(name)));
    used.map(|(_, header, _)| format!("#include <{header}>\n")).collect()
}
