//! The flags and the edits of assembly that make a module for the CPU device's sanitizer.
//!
//! The compilers' own sanitizers insert a call at each access, index and misaligned pointer. Their
//! libraries are not linked: the assembly is edited to call `hipscen/sanitizer.h` instead.

use std::collections::HashSet;
use std::fmt::Write;

use indexmap::IndexSet;

use super::lockstep::callee;
use crate::source::static_regex;

/// The unused bytes on both sides of each variable that can be written.
pub const VARIABLE_PADDING: usize = 1024;

pub const LINK_FLAGS: &[&str] = &["-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset"];

/// Stops clang before its passes, so that [`check_copies`] can be applied.
pub const TO_LLVM: &[&str] = &["-emit-llvm", "-Xclang", "-disable-llvm-passes"];

/// Accesses in these headers are not checked, since they only schedule threads and pass values.
const UNCHECKED_HEADERS: [&str; 7] =
    ["abi.h", "heap.h", "language.h", "lockstep.h", "ordering.h", "threads.h", "warps.h"];

/// The one function in `UNCHECKED_HEADERS` that is checked: it writes through a user's pointer.
const CHECKED_FUNCTION: &str = "__match_all";

const FLAGS: &[&str] = &[
    "-DHIPSCEN_SANITIZE",
    "-DHIPSCEN_TRACED",
    // Optimisation would drop and merge accesses.
    "-O0",
    "-g",
    "-fno-omit-frame-pointer",
    "-fno-lto",
    "-fplt",
    "-fdata-sections",
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-memset",
];

const GCC_FLAGS: &[&str] = &[
    "-fsanitize=thread,bounds,alignment",
    "--param=tsan-distinguish-volatile=1",
    // g++ reports every copy of a struct only if the copy is a function of its own.
    "-fno-elide-constructors",
    "-fstack-reuse=none",
    "-femit-class-debug-always",
];

const CLANG_FLAGS: &[&str] = &[
    "-fsanitize=thread,array-bounds,alignment",
    "-mllvm",
    "-tsan-distinguish-volatile=1",
    "-mllvm",
    "-tsan-instrument-read-before-write",
    "-fstandalone-debug",
    "-fno-addrsig",
];

/// The compiler's flags. They go after the request's options, which must not undo them.
pub fn flags(is_clang: bool) -> Vec<&'static str> {
    [FLAGS, if is_clang { CLANG_FLAGS } else { GCC_FLAGS }].concat()
}

/// Adds an alignment check before each copy of a struct in clang's IR, since clang makes none.
///
/// When an array's element is cast to a vector, clang assumes only the element's alignment. The
/// vector's alignment is then taken from the other side of the copy.
pub fn check_copies(module: &str) -> String {
    const PATTERNS: [&str; 3] = [
        r"(?-u)^ +call void @llvm\.mem(?:cpy|set)\.[ -~]*, i64 (\d+), i1 [ -~]*(, !dbg !\d+)",
        r"(?-u)(ptr|i8\*) align (\d+) (%[\w.]+)",
        r"(?-u)^ +(%[\w.]+) = getelementptr [a-z ]*(?:\[\d+ x )*(?:float|double|i16|i32|i64)\]*,",
    ];
    let (copy, pointer) = (static_regex!(PATTERNS[0]), static_regex!(PATTERNS[1]));
    let element = static_regex!(PATTERNS[2]);
    let (mut elements, mut checked) = (HashSet::new(), String::with_capacity(module.len()));
    for line in module.lines() {
        if line.starts_with("define ") {
            elements.clear();
        } else if line.contains("getelementptr") {
            elements.extend(element.captures(line).map(|found| found.extract::<1>().1[0]));
        } else if let Some(found) =
            line.contains("@llvm.mem").then(|| copy.captures(line)).flatten()
        {
            let (_, [size, place]) = found.extract();
            let sides = Vec::from_iter(pointer.captures_iter(line).map(|side| side.extract().1));
            let is_vector = sides.iter().any(|&[_, alignment, _]| alignment == size);
            for [kind, assumed, name] in sides {
                let alignment = if is_vector && elements.contains(name) { size } else { assumed };
                let arguments = format!("{kind} {name}, i64 {alignment}");
                _ = writeln!(checked, "  call void @hipscen_check_alignment({arguments}){place}");
            }
        }
        checked.extend([line, "\n"]);
    }
    checked
}

/// Sends the sanitizers' calls to `sanitizer.h`, and drops those that the device has no use for.
pub fn redirect_calls(assembly: &str) -> String {
    let (mut unchecked_files, mut function, mut is_unchecked) = (HashSet::new(), "", false);
    let mut edited = String::with_capacity(assembly.len());
    for line in assembly.lines() {
        let mut words = line.split_ascii_whitespace();
        match (words.next(), words.next()) {
            (Some(".file"), Some(number)) if names_unchecked_header(line) => {
                _ = unchecked_files.insert(number)
            }
            (Some(".loc"), Some(number)) => {
                is_unchecked =
                    unchecked_files.contains(number) && !function.contains(CHECKED_FUNCTION);
            }
            // clang's accessor for a thread-local has no `.loc`, so mark it as unchecked here.
            (Some(label), _) if label.starts_with("_ZTW") => is_unchecked = true,
            (Some(label), _) if label.ends_with(':') && !label.starts_with('.') => function = label,
            _ => {}
        }
        let event =
            |name| str::strip_prefix(name, "__tsan_").or(name.strip_prefix("__ubsan_handle_"));
        let Some((name, event)) = callee(line).and_then(|name| Some((name, event(name)?))) else {
            edited.extend([line, "\n"]);
            continue;
        };
        let ours = match event.trim_start_matches("unaligned_") {
            "init" | "func_exit" | "ignore_thread_begin" | "ignore_thread_end" => continue,
            "memcpy" | "memmove" | "memset" if is_unchecked => format!("__real_{event}"),
            "memcpy" | "memmove" | "memset" => format!("__wrap_{event}"),
            _ if is_unchecked && !event.starts_with("atomic") => continue,
            event => format!("hipscen_check_{event}"),
        };
        _ = writeln!(edited, "{}", line.replace(name, &ours));
    }
    edited
}

/// Whether a `.file` directive names an unchecked header. It may give the folder and name apart.
fn names_unchecked_header(directive: &str) -> bool {
    let path = directive.replace("\" \"", "/");
    UNCHECKED_HEADERS
        .iter()
        .any(|name| path.contains(&format!("<hipscen>/include/hipscen/{name}\"")))
}

/// Pads both sides of each writable variable's section, so that an overrun can be seen. Each is
/// also aligned as on a GPU, for kernels that read an array of scalars as vectors.
pub fn pad_variables(assembly: &str) -> String {
    let is_variable = |section: &str| {
        let is_writable =
            [".tbss.", ".tdata.", ".bss.", ".data."].iter().any(|kind| section.starts_with(kind));
        is_writable && !section.contains(".L") && !section.starts_with(".data.rel.ro")
    };
    let (mut sections, mut padded) = (IndexSet::new(), String::with_capacity(assembly.len()));
    for line in assembly.lines() {
        padded.extend([line, "\n"]);
        let section = line.trim_start().strip_prefix(".section").map(str::trim_start);
        if section.is_some_and(is_variable) && sections.insert(line) {
            _ = writeln!(padded, "\t.p2align 4\n\t.zero {VARIABLE_PADDING}");
        }
    }
    for section in sections {
        _ = writeln!(padded, "{section}\n\t.zero {VARIABLE_PADDING}");
    }
    padded
}
