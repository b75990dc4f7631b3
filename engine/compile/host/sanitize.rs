//! How a module is compiled for the sanitizer.
//!
//! The compilers' own sanitizers announce each access, index and misaligned pointer. None of their
//! libraries is linked: the assembly is edited to call `hipscen/sanitizer.h`.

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

/// The headers that only schedule threads and pass values, so that checking them would only cost.
const PLUMBING: [&str; 7] =
    ["abi.h", "heap.h", "language.h", "lockstep.h", "ordering.h", "threads.h", "warps.h"];

/// In the name of the one function there that is given a pointer of the user's.
const NOT_PLUMBING: &str = "__match_all";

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
    // It announces a struct's copy in every case only if that is a function of its own.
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

/// clang does not check the alignment of a struct that is copied, but its IR says what it assumes.
///
/// Of an element of a named array that is cast to a vector, it assumes only the element's. The other
/// side of the copy then tells the vector's.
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

/// Makes the sanitizers' calls our own, and drops those that would tell the device nothing.
pub fn redirect_calls(assembly: &str) -> String {
    let (mut plumbing, mut function, mut is_in_plumbing) = (HashSet::new(), "", false);
    let mut edited = String::with_capacity(assembly.len());
    for line in assembly.lines() {
        let mut words = line.split_ascii_whitespace();
        match (words.next(), words.next()) {
            (Some(".file"), Some(number)) if is_plumbing(line) => _ = plumbing.insert(number),
            (Some(".loc"), Some(number)) => {
                is_in_plumbing = plumbing.contains(number) && !function.contains(NOT_PLUMBING);
            }
            // This is how clang finds a thread-local variable, and it has no lines.
            (Some(label), _) if label.starts_with("_ZTW") => is_in_plumbing = true,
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
            "memcpy" | "memmove" | "memset" if is_in_plumbing => format!("__real_{event}"),
            "memcpy" | "memmove" | "memset" => format!("__wrap_{event}"),
            _ if is_in_plumbing && !event.starts_with("atomic") => continue,
            event => format!("hipscen_check_{event}"),
        };
        _ = writeln!(edited, "{}", line.replace(name, &ours));
    }
    edited
}

/// Of a `.file` directive, which may give the folder and the name apart.
fn is_plumbing(directive: &str) -> bool {
    let path = directive.replace("\" \"", "/");
    PLUMBING.iter().any(|name| path.contains(&format!("<hipscen>/include/hipscen/{name}\"")))
}

/// Leaves room on both sides of each variable, which has a section to itself. It is also aligned as
/// a GPU's would be, for kernels that read an array of scalars as vectors.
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
