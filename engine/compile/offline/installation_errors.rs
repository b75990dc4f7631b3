//! Recognises compile errors that are due to an incomplete installation, and not to the source.

use crate::include::{self, manifest};
use crate::module::{CompileError, places};

/// How clang says that device code calls a function that it does not have.
const MISSING_FUNCTIONS: [&str; 3] = [
    "use of undeclared identifier",
    "no matching function for call to",
    "reference to __host__ function",
];

/// Blames the installation for undefined symbols of AMD's device libraries.
pub fn missing_libraries(error: CompileError) -> CompileError {
    // Names that start with two underscores are the toolchain's.
    let needs_libraries = |line: &str| line.contains("undefined ") && line.contains("symbol: __");
    match error {
        CompileError::Rejected { messages } if messages.lines().any(needs_libraries) => {
            CompileError::Broken(format!(
                "printf and most maths need AMD's device libraries: install rocm-device-libs \
                     and set ROCM_PATH\n{messages}"
            ))
        }
        other => other,
    }
}

/// For a clang without the vendor's headers: blames their absence for a missing built-in function.
pub fn missing_headers(error: CompileError) -> CompileError {
    let CompileError::Rejected { messages } = error else { return error };
    let is_built_in = |name: &str| {
        let is_maths = |name: &str| {
            let declarations = [format!("({name})"), format!("({name},"), format!(" {name}(")];
            manifest::MATHS
                .map(include::text)
                .iter()
                .any(|text| declarations.iter().any(|it| text.contains(it)))
        };
        name.starts_with("__") || is_maths(name) || name.strip_suffix('f').is_some_and(is_maths)
    };
    let missing = places(&messages).into_iter().find_map(|place| {
        let (what, name) = place.message.split_once(" '")?;
        let name = name.split('\'').next().filter(|name| name.len() > 1 && is_built_in(name))?;
        MISSING_FUNCTIONS.contains(&what).then(|| name.to_owned())
    });
    match missing {
        Some(name) => CompileError::Misconfigured {
            messages: format!(
                "{messages}\n<hipscen>:1: error: this clang has none of the vendor's headers, which \
                 may have `{name}`: try the vendor's compiler, or `compiler = \"runtime\"`"
            ),
        },
        None => CompileError::Rejected { messages },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_built_in_is_not_the_sources_fault() {
        let is_rejection = |error: &str| {
            let messages = format!("/k.hip:1:1: error: {error}");
            let blamed = missing_headers(CompileError::Rejected { messages });
            matches!(blamed, CompileError::Rejected { .. })
        };
        assert!(is_rejection("use of undeclared identifier 'oops'"));
        assert!(is_rejection("use of undeclared identifier 'x'"));
        assert!(is_rejection("redefinition of '__own'"));
        for name in ["__dmul_rn", "sinf", "pow", "rsqrtf", "erfinv", "sincosf"] {
            assert!(!is_rejection(&format!("use of undeclared identifier '{name}'")), "{name}");
        }
    }
}
