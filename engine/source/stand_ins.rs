//! Works out which standard headers device code needs, and adds them. A compiler that has no
//! standard library (hiprtc, NVRTC) gets stand-ins: hipscen's own replacements for those headers.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::Library;
use super::catalogue::lists;
use super::text::split_words;
use crate::include::manifest::{BASIC_INCLUDES, STAND_INS, StandIn, TYPE_TRAITS, UTILITY};
use crate::include::{self};

/// A stand-in provides the macros that it defines, the names that it brings into `std` with
/// `using`, and the names on its comment lines that start with one of these.
const GIVES_IN_STD: &str = "// In std:";
const GIVES_GLOBALLY: &str = "// Global:";

/// The names in `std` that are given by the prelude (the code put before a source) of any compiler.
const IN_EVERY_PRELUDE: &str = "size_t ptrdiff_t printf int8_t int16_t int32_t int64_t uint8_t \
    uint16_t uint32_t uint64_t intptr_t uintptr_t initializer_list";

/// The macros of the standard headers that code may test and that no stand-in has. The feature
/// macros are those up to C++17.
const MACROS_WITH_NO_STAND_IN: &str = include_str!("standard_macros.txt");

/// The names that kept code (what the compiler is given) uses and the user has not declared.
#[derive(Default)]
pub struct Needs<'a> {
    pub global: HashSet<&'a str>,
    /// The names that follow `std::`.
    pub standard: HashSet<&'a str>,
    /// The names that follow another library's namespace.
    pub foreign: HashSet<&'a str>,
    /// The names that a `using namespace std` may find in `std`, though the user declares them too.
    pub overloaded: HashSet<&'a str>,
    pub uses_namespace: bool,
    /// The headers that are included, by name.
    pub included: HashSet<&'a str>,
}

impl Needs<'_> {
    /// Whether kept code names this library's namespace, and one of its headers is included.
    pub fn uses(&self, library: &str) -> bool {
        self.global.contains(library) && self.included.iter().any(|it| it.starts_with(library))
    }
}

impl StandIn {
    fn listed(&self, marker: &'static str) -> impl Iterator<Item = &'static str> {
        let lines =
            include::text(self.path).lines().filter_map(move |line| line.strip_prefix(marker));
        lines.flat_map(str::split_whitespace)
    }

    fn named_after(&self, marker: &'static str) -> impl Iterator<Item = &'static str> {
        let rests = include::text(self.path).split(marker).skip(1);
        rests.filter_map(|rest| split_words(rest).next())
    }

    fn in_std(&self) -> impl Iterator<Item = &'static str> {
        self.listed(GIVES_IN_STD).chain(self.named_after(" ::"))
    }

    fn macros(&self) -> impl Iterator<Item = &'static str> {
        self.named_after("#define ").filter(|name| !name.starts_with("HIPSCEN"))
    }

    fn is_needed(&self, needs: &Needs) -> bool {
        let mut global = self.macros().chain(self.listed(GIVES_GLOBALLY));
        let is_included = self.headers.iter().any(|name| needs.included.contains(name));
        // The real `std::swap` is a host function, and so never takes the place of the user's.
        let is_unqualified = |name| {
            needs.global.contains(name)
                || (is_included && name != "swap" && needs.overloaded.contains(name))
        };
        global.any(|name| needs.global.contains(name))
            || self.in_std().any(|name| needs.standard.contains(name))
            || (needs.uses_namespace && self.listed(GIVES_IN_STD).any(is_unqualified))
    }

    /// Whether this is a C header, like `<limits.h>`, that is included: `#if` may test its macros.
    fn is_included_for_macros(&self, needs: &Needs) -> bool {
        self.headers.len() > 1 && self.headers.iter().any(|name| needs.included.contains(name))
    }
}

/// The C++ that gives kept code what it needs, in place of the headers that were left out.
pub fn preamble(needs: &Needs, library: Library) -> String {
    let uses_stand_ins = library == Library::StandIns;
    let is_used = |path| STAND_INS.iter().any(|it| it.path == path && it.is_needed(needs));
    let mut text = String::new();
    for stand_in in &STAND_INS {
        // Our <utility> is built on our <type_traits>.
        let is_needed = stand_in.is_needed(needs)
            || (uses_stand_ins && stand_in.path == TYPE_TRAITS && is_used(UTILITY));
        let is_included = stand_in.is_included_for_macros(needs);
        match stand_in.headers.first() {
            Some(header) if !uses_stand_ins && is_needed => {
                text += &format!("#include <{header}>\n")
            }
            Some(_) if !uses_stand_ins => {}
            _ if is_needed || is_included => text += include::text(stand_in.path),
            _ => {}
        }
    }
    let is_basic = |name: &&str| IN_EVERY_PRELUDE.split(' ').any(|basic| basic == *name);
    if !uses_stand_ins && needs.standard.iter().any(is_basic) {
        text += include::text(BASIC_INCLUDES);
    }
    text
}

/// All the `std` names of the stand-in that provides `name`. Any of them may use `name` internally.
pub fn names_beside(name: &str) -> Vec<&'static str> {
    let stand_in = STAND_INS.iter().find(|it| it.in_std().any(|given| given == name));
    stand_in.iter().flat_map(|it| it.in_std()).collect()
}

/// The first name in `std` that kept code uses and no stand-in has.
pub fn missing_name<'a>(needs: &Needs<'a>) -> Option<&'a str> {
    let given = || STAND_INS.iter().flat_map(StandIn::in_std).chain(IN_EVERY_PRELUDE.split(' '));
    needs.standard.iter().copied().filter(|name| given().all(|it| it != *name)).min()
}

/// The names of the standard header that defines this macro for every compiler.
pub fn defining(name: &str) -> impl Iterator<Item = &'static str> {
    static HEADERS: LazyLock<HashMap<&str, &[&str]>> = LazyLock::new(|| {
        STAND_INS.iter().flat_map(|it| it.macros().map(|name| (name, it.headers))).collect()
    });
    HEADERS.get(name).into_iter().copied().flatten().copied()
}

/// Whether a real standard library may define this macro, which the stand-ins do not.
pub fn lacks_macro(name: &str, is_beyond_cxx17: bool) -> bool {
    let mut lines = MACROS_WITH_NO_STAND_IN.lines().filter(|line| !line.starts_with('#'));
    lines.any(|line| lists(line, name)) || (is_beyond_cxx17 && name.starts_with("__cpp_lib_"))
}
