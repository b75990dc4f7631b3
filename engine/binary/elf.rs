//! Tells from a compiled module's ELF symbols whether its kernels could write a variable.

use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind, SymbolSection};

/// Sections that are marked writable, but keep no state from one launch to the next: constants that
/// the loader relocates, and NVIDIA's shared, local and constant memory.
const IGNORED_SECTIONS: [&str; 5] =
    [".data.rel.ro", ".nv.shared", ".nv_debug.shared", ".nv.local", ".nv.constant"];

/// Prefixes of the variables that compilers and linkers add.
const TOOLCHAIN_PREFIXES: [&str; 9] = [
    "completed.",
    "__do_fini.",
    "__do_init.",
    "__dso_handle",
    "DW.ref.",
    "_ZStL8__ioinit",
    "__hip_cuid_",
    "$str",
    "__unnamed_",
];

/// Whether a host library, AMD code object or cubin has a variable that a kernel could write,
/// including a function's statics. True for a stripped or unreadable file, where it is unknown.
///
/// Shared memory does not count (a host library holds it in thread-local variables). Nor do the
/// variables that a toolchain or hipscen's headers add.
pub fn has_writable_variables(bytes: &[u8]) -> bool {
    let Ok(file) = object::File::parse(bytes) else { return true };
    file.symbols().next().is_none() || file.symbols().any(|symbol| is_writable(&file, &symbol))
}

fn is_writable(file: &object::File, symbol: &object::Symbol) -> bool {
    let name = symbol.name().unwrap_or_default();
    let is_variable = matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Unknown);
    if !is_variable || is_toolchain_variable(name) || symbol.size() == 0 {
        return false;
    }
    match symbol.section() {
        SymbolSection::Undefined | SymbolSection::Absolute => false,
        SymbolSection::Section(index) => file.section_by_index(index).map_or(true, |section| {
            let name = section.name().unwrap_or_default();
            let is_constant = matches!(
                section.kind(),
                SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
            );
            let is_data = !is_constant && section.kind() != SectionKind::Note;
            is_data && !IGNORED_SECTIONS.iter().any(|start| name.starts_with(start))
        }),
        _ => true,
    }
}

/// Whether a variable was added by a toolchain or by hipscen's headers, and not by the user.
pub fn is_toolchain_variable(name: &str) -> bool {
    // `hipscen` in a name marks our variable, except in the user's internal symbols: NVRTC puts the
    // program's name in those, and that may contain `hipscen` too.
    let spells_program = name.contains("_GLOBAL__N__") || name.contains("_INTERNAL_");
    (name.contains("hipscen") && !spells_program)
        || name.contains("__amdgcn_name_expr_")
        || TOOLCHAIN_PREFIXES.iter().any(|start| name.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::testing::shared_library;

    fn is_found_in(source: &str) -> bool {
        has_writable_variables(&shared_library(source, &[]).unwrap())
    }

    #[test]
    fn writable_variables_are_found_wherever_they_are_declared() {
        assert!(is_found_in("int total; void k() { ++total; }"));
        assert!(is_found_in("static int total = 5; int k() { return ++total; }"));
        assert!(is_found_in("int k() { static int calls; return ++calls; }"));
    }

    #[test]
    fn constants_shared_memory_and_hipscens_variables_are_not_writable_variables() {
        assert!(!is_found_in(
            "extern const char* const words[] = {\"a\", \"b\"}; extern const int n = 3;
             int hipscen_state; int* k() { static thread_local int tile[4]; return tile; }"
        ));
    }

    #[test]
    fn the_runtime_compilers_variables_are_told_from_the_users() {
        assert!(is_toolchain_variable("_ZL20__amdgcn_name_expr_1"));
        assert!(is_toolchain_variable("$str$2"));
        assert!(!is_toolchain_variable("_ZN37_GLOBAL__N__00000000_10_hipscen_cu_n5totalE"));
    }

    #[test]
    fn an_unreadable_or_stripped_file_is_taken_to_have_writable_variables() {
        assert!(has_writable_variables(b".version 8.0"));
        assert!(has_writable_variables(&shared_library("void k() {}", &["-s"]).unwrap()));
    }
}
