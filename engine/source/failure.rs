//! Classifies a failed compile: an error in the source, a bad option, or a broken compiler.

use crate::module::{CompileError, Request, Source, places, signature};

/// Signs that a compiler crashed or ran out of something, even if its exit status is ordinary.
const CRASHES: [&str; 16] = [
    "internal compiler error",
    "internal error",
    "please submit a bug report",
    "error in backend",
    "llvm error",
    "command failed with exit code 70",
    "due to signal",
    "signal terminated program",
    "segmentation fault",
    "unable to execute command",
    "cannot execute",
    "out of memory",
    "memory exhausted",
    "no space left on device",
    "disk quota exceeded",
    "input/output error",
];

/// How NVRTC says that a function is called and never defined.
const UNDEFINED: &str = "unresolved extern function";

const MISSING_FILES: [&str; 7] = [
    "file not found",
    "no such file or directory",
    "cannot open",
    "could not open",
    "could not find incbin file",
    "unable to find library",
    "permission denied",
];

/// Runs `attempt`, which reports any ordinary failure as `Rejected`. The result stays `Rejected`
/// only if the source is the cause: an empty source must compile with the same options.
pub fn classify<T>(
    request: &Request,
    attempt: impl Fn(&Request) -> Result<T, CompileError>,
) -> Result<T, CompileError> {
    let messages = match attempt(request) {
        Err(CompileError::Rejected { messages }) => messages,
        other => return other,
    };
    // An error in hipscen's vector types may be a clash with the source's, so retry without them.
    if messages.contains("hipscen/vector_types.h") {
        let mut without_ours = request.clone();
        without_ours.defines.push(("HIPSCEN_OWN_VECTORS".to_owned(), "1".to_owned()));
        if let Ok(made) = attempt(&without_ours) {
            return Ok(made);
        }
    }
    let broken = |why: &str, messages: &str| CompileError::Broken(format!("{why}\n{messages}"));
    if says(&messages, &CRASHES) || !says(&messages, &["error", "nvcc fatal", UNDEFINED]) {
        return Err(broken("the compiler broke down", &messages));
    }
    if lacks_a_file(&messages) {
        return Err(match places(&messages).is_empty() {
            true => broken("the compiler could not read a file", &messages),
            false => CompileError::Misconfigured { messages },
        });
    }
    let source = Source { text: String::new(), ..request.source.clone() };
    let (kernels, variables) = (Vec::new(), Vec::new());
    let empty = Request { source, kernels, variables, assembly: false, ..request.clone() };
    let Err(error) = attempt(&empty) else { return Err(signature::rejection(messages)) };
    let bare = Request { options: Vec::new(), defines: Vec::new(), ..empty.clone() };
    if bare != empty && attempt(&bare).is_ok() {
        return Err(CompileError::Misconfigured { messages: error.to_string() });
    }
    let why = format!("not even an empty source compiles for {}", request.target);
    Err(broken(&why, &error.to_string()))
}

pub fn lacks_a_file(messages: &str) -> bool {
    says(messages, &MISSING_FILES)
}

fn says(messages: &str, signs: &[&str]) -> bool {
    // Skip indented lines: they quote the user's source, which may hold any text.
    let lines = messages.lines().filter(|line| !line.starts_with(' '));
    (lines.filter(|line| !line.contains("warning: ")).map(str::to_ascii_lowercase))
        .any(|line| signs.iter().any(|sign| line.contains(sign)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::testing::request;

    fn is_rejection(messages: &str, fails_without_source: bool) -> bool {
        let outcome = classify(&request("/k.hip", "text", &[]), |request| {
            if request.source.text.is_empty() && !fails_without_source {
                return Ok(());
            }
            Err(CompileError::Rejected { messages: messages.to_owned() })
        });
        matches!(outcome, Err(CompileError::Rejected { .. }))
    }

    #[test]
    fn only_an_error_that_the_source_causes_is_a_rejection() {
        let error = "/k.hip:1:1: error: no\n    1 | puts(\"out of memory\");";
        assert!(is_rejection(error, false));
        assert!(!is_rejection(error, true));
        assert!(is_rejection("ptxas fatal   : Unresolved extern function '_Z1fv'", false));
        for messages in [
            "",
            "Killed",
            "/k.hip:1:1: internal compiler error: in f, at tree.cc:1",
            "/k.hip:1:1: error: no\nclang++: error: clang frontend command failed due to signal",
            "fatal error: error in backend: Cannot select",
            "g++: fatal error: Killed signal terminated program cc1plus",
            "nvcc error   : 'cicc' died due to signal 9 (Kill signal)",
            "/k.hip:1:10: fatal error: 'gone.h' file not found",
            "/k.hip:1:10: fatal error: gone.h: No such file or directory",
            "/k.hip(1): catastrophic error: could not open source file \"gone.h\"",
        ] {
            assert!(!is_rejection(messages, false), "{messages}");
        }
    }
}
