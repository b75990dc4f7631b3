//! The flags and assembly edits that make a warp's threads (lanes) run in lockstep on the CPU.
//!
//! Unoptimised code is in source order, so the lane that waits at the lower address is behind, as
//! long as both lanes are in the same iteration of every loop. To keep them so, each loop gets a
//! call at its end, where lanes wait. No compiler has a flag for that, so the assembly is edited.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use object::{Object, ObjectSection};

use crate::module::Request;
use crate::source::static_regex;

/// A symbol that is in a library only if its code can observe which lanes run together.
pub const MARKER: &str = "hipscen_needs_lockstep";

/// The compiler inserts a call to this in each basic block. So it expects a call at a loop's head,
/// and adding ours there clobbers no live register.
const BLOCK_HOOK: &str = "__sanitizer_cov_trace_pc";
const ITERATION_HOOK: &str = "hipscen_end_of_iteration";

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/include", "/usr/lib", "/usr/bin"];

/// The jump instruction. `None` on a processor whose call stacks the CPU device cannot read.
pub const JUMP: Option<&str> = match std::env::consts::ARCH.as_bytes() {
    b"x86_64" => Some("jmp"),
    b"aarch64" => Some("b"),
    _ => None,
};

/// Whether the user's source, headers or options say `volatile`. Only a further compile can tell
/// whether a kernel really makes such an access.
pub fn mentions_volatile(request: &Request, headers: &[PathBuf]) -> bool {
    let has_word = |text: &str| text.contains("volatile");
    let is_system = |header: &&PathBuf| SYSTEM_FOLDERS.iter().any(|at| header.starts_with(at));
    let mut texts = headers.iter().filter(|header| !is_system(header)).flat_map(fs::read);
    let settings = request.defines.iter().map(|(_, value)| value).chain(&request.options);
    settings.chain([&request.source.text]).any(|text| has_word(text))
        || texts.any(|bytes| has_word(&String::from_utf8_lossy(&bytes)))
}

/// The compiler's flags. They go after the request's options, which must not undo them.
pub fn flags(is_clang: bool, watches_volatile: bool) -> Vec<&'static str> {
    let mut flags = vec!["-DHIPSCEN_LOCKSTEP", "-O0", "-fno-omit-frame-pointer", "-fno-lto"];
    flags.extend(["-fplt", "-ffunction-sections", "-fdata-sections"]);
    match is_clang {
        true => flags.extend(["-fsanitize-coverage=bb,no-prune,trace-pc", "-fno-addrsig"]),
        false => flags.push("-fsanitize-coverage=trace-pc"),
    }
    if watches_volatile {
        flags.extend(["-DHIPSCEN_VOLATILE", "-fsanitize=thread"]);
        match is_clang {
            true => flags.extend(CLANG_VOLATILE.iter().flat_map(|option| ["-mllvm", option])),
            false => flags.push("--param=tsan-distinguish-volatile=1"),
        }
    }
    flags
}

const CLANG_VOLATILE: [&str; 3] = [
    "-tsan-distinguish-volatile=1",
    "-tsan-instrument-atomics=0",
    "-tsan-instrument-memintrinsics=0",
];

/// Whether clang made the library. Its `.comment` section says so, whatever the command is called.
pub fn is_by_clang(library: &[u8]) -> bool {
    let file = object::File::parse(library).ok();
    let comment = file.and_then(|file| file.section_by_name(".comment")?.data().ok());
    comment.is_some_and(|comment| String::from_utf8_lossy(comment).contains("clang version"))
}

struct Loop<'a> {
    last_jump: usize,
    /// The line of a call to [`BLOCK_HOOK`], as a model of how this assembly writes a call.
    call: &'a str,
}

/// Sends every jump back to a loop's head through one call, which follows the loop's last line.
pub fn add_loop_hooks(assembly: &str, jump: &str) -> String {
    let lines: Vec<&str> = assembly.lines().collect();
    let mut labels = HashMap::new();
    let mut loops = HashMap::new();
    let mut back_jumps = HashMap::new();
    let mut last_call = None;
    for (number, &line) in lines.iter().enumerate() {
        if let Some((label, _)) = line.split_once(':').filter(|_| line.starts_with(".L")) {
            labels.insert(label, number);
        } else if callee(line) == Some(BLOCK_HOOK) {
            last_call = Some((number, line));
        } else if let Some((head, start)) = target(line).and_then(|to| labels.get_key_value(to))
            // A loop with no hook in it is the compiler's own, as for an atomic or a large frame.
            && let Some((_, call)) = last_call.filter(|(at, _)| at > start)
        {
            back_jumps.insert(number, *head);
            loops.insert(*head, Loop { last_jump: number, call });
        }
    }

    let mut edited = String::with_capacity(assembly.len());
    for (number, &line) in lines.iter().enumerate() {
        if let Some(&head) = back_jumps.get(&number) {
            _ = writeln!(edited, "{}", line.replacen(head, &format!("{head}_next"), 1));
            if let Some(found) = loops.get(head).filter(|found| found.last_jump == number) {
                let call = found.call.replace(BLOCK_HOOK, ITERATION_HOOK);
                _ = writeln!(edited, "\t{jump} {head}_over\n{head}_next:\n{call}");
                _ = writeln!(edited, "\t{jump} {head}\n{head}_over:");
            }
        } else if callee(line) != Some(BLOCK_HOOK) {
            edited.extend([&mend_section(line), "\n"]);
        }
    }
    edited
}

/// clang's assembler refuses clang's own directive for a grouped section of coverage counters. This
/// makes the group a `comdat`, which changes nothing when only one object is linked.
fn mend_section(line: &str) -> Cow<'_, str> {
    let is_grouped = line.contains("__llvm_prf_") && line.contains("G\",");
    match is_grouped && !line.contains(",comdat") {
        true => line.replacen(",unique,", ",comdat,unique,", 1).into(),
        false => line.into(),
    }
}

/// Sends ThreadSanitizer's calls for volatile accesses and atomics to `lockstep.h`. Drops the rest.
pub fn keep_only_volatile(assembly: &str) -> String {
    let mut kept = String::with_capacity(assembly.len());
    for line in assembly.lines() {
        match callee(line).and_then(|name| Some((name, name.strip_prefix("__tsan_")?))) {
            None => kept.extend([line, "\n"]),
            Some((name, event)) if event.starts_with("atomic") => {
                _ = writeln!(kept, "{}", line.replace(name, &format!("hipscen_{event}")));
            }
            Some((name, event)) if event.contains("volatile") => {
                let size = event.trim_start_matches(|c: char| !c.is_ascii_digit());
                _ = writeln!(kept, "{}", line.replace(name, &format!("hipscen_volatile_{size}")));
            }
            Some(_) => {}
        }
    }
    kept
}

pub fn callee(line: &str) -> Option<&str> {
    let mut words = line.split_ascii_whitespace();
    matches!(words.next()?, "call" | "callq" | "bl").then(|| words.next()?.split('@').next())?
}

/// The local label that the line jumps to.
fn target(line: &str) -> Option<&str> {
    let jump = || static_regex!(r"(?-u)^\s+(?:j\w+|b|b\.?\w\w|[ct]bn?z)\s+(?:[#\w]+,\s*)*(\.L\w+)");
    let is_likely = line.trim_start().starts_with(['j', 'b', 'c', 't']) && line.contains(".L");
    is_likely.then(|| Some(jump().captures(line)?.get(1)?.as_str()))?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> String {
        let indent = |line: &str| if line.ends_with(':') { "" } else { "\t" };
        text.split("; ").flat_map(|line| [indent(line), line, "\n"]).collect()
    }

    #[test]
    fn every_back_jump_of_a_loop_goes_through_one_hook() {
        let given = ".L1:; call __sanitizer_cov_trace_pc@PLT; je .L1; je .L2; jmp .L1; .L2:";
        let edited = ".L1:; je .L1_next; je .L2; jmp .L1_next; jmp .L1_over; .L1_next:; \
                      call hipscen_end_of_iteration@PLT; jmp .L1; .L1_over:; .L2:";
        assert_eq!(add_loop_hooks(&lines(given), "jmp"), lines(edited));
    }

    #[test]
    fn the_compilers_own_loops_get_no_hook_on_aarch64() {
        let given = ".L1:; bl __sanitizer_cov_trace_pc; .L2:; cbnz w1, .L2; tbz w8, #0, .L1";
        let edited = ".L1:; .L2:; cbnz w1, .L2; tbz w8, #0, .L1_next; b .L1_over; .L1_next:; \
                      bl hipscen_end_of_iteration; b .L1; .L1_over:";
        assert_eq!(add_loop_hooks(&lines(given), "b"), lines(edited));
    }

    #[test]
    fn only_volatile_accesses_and_atomics_are_still_calls() {
        let given = "call __tsan_read4@PLT; callq __tsan_unaligned_volatile_write16@PLT; \
                     call __tsan_atomic32_load; call f";
        let kept = "callq hipscen_volatile_16@PLT; call hipscen_atomic32_load; call f";
        assert_eq!(keep_only_volatile(&lines(given)), lines(kept));
    }
}
