//! Coverage counters for NVIDIA's GPUs. LLVM's own lowering of counters crashes its PTX back end,
//! so this file lowers them, by editing the text of the IR that clang's front end emits.

use std::cell::Cell;
use std::path::PathBuf;

use indexmap::IndexMap;
use regex::Captures;

use super::Layout;
use crate::compile::offline::Offline;
use crate::llvm_profile::{MappedFunction, Sections, digest};
use crate::module::{CompileError, CountedFunction, Image, Request};
use crate::source::static_regex;
use crate::target::Target;

/// The target for a GPU that clang does not know: the newest that every supported clang knows. The
/// driver compiles its PTX for any later GPU.
const FALLBACK_TARGET: &str = "compute_90";

// Patterns for the IR's globals: a function's name, its regions, and the list of files.
const NAME: &str = r#"(?m)^(@"__profn_[^"]*"|@__profn_\S*) = .* c"([^"]*)""#;
const FUNCTION: &str = r#"(?m)^@__covrec_.* i64 (-?\d+), i32 \d+, i64 (-?\d+), .* c"([^"]*)""#;
const FILES: &str = r#"(?m)^@__llvm_coverage_mapping = .* i32 (\d+) \}, .* c"([^"]*)""#;
/// Any of the three globals above. The GPU has no use for them, so they are emptied.
const RECORD: &str = r#"(?m)^(@"__profn_[^"]*"|@(?:__profn_|__covrec_|__llvm_coverage_)\S*) = .*"#;
const INCREMENT: &str = r#"(?xm) ^\ +call\ void\ @llvm\.instrprof\.increment(?:\.step)?
    \(ptr\ (?<name>@"[^"]*"|@[^,]*),\ i64\ (?<hash>-?\d+),
    \ i32\ (?<count>\d+),\ i32\ (?<index>\d+) (?:,\ i64\ (?<step>[^)]+))? \) .*"#;
/// The two declarations from `reader.h`, which `lower` replaces with definitions.
const DECLARATION: &str = r"(?m)^@hipscen_counter(?:s|_count) = external .*";

/// Compiles to PTX, so no part of NVIDIA's toolkit is needed.
pub fn compile(
    clang: &Offline,
    request: &Request,
) -> Result<(Image, Vec<PathBuf>, Option<Layout>), CompileError> {
    let attempt = |target: &Target| {
        let layout = Cell::new(None);
        let request = Request { target: target.to_owned(), ..request.clone() };
        let (image, headers) = clang.through_ir(&request, |ir| {
            if !request.profiling.coverage {
                return Ok(ir);
            }
            let unknown = "clang's IR has no counters in a form that hipscen knows";
            let (lowered, found) = lower(&ir).ok_or(CompileError::Broken(unknown.into()))?;
            layout.set(Some(found));
            Ok(lowered)
        })?;
        Ok((image, headers, layout.into_inner()))
    };
    attempt(&request.target.as_ptx()).or_else(|error: CompileError| {
        let is_unknown = error.to_string().contains("unsupported CUDA gpu architecture");
        if is_unknown { attempt(&FALLBACK_TARGET.into()) } else { Err(error) }
    })
}

/// Turns each `llvm.instrprof.increment` call into an atomic addition to one array of counters.
fn lower(ir: &str) -> Option<(String, Layout)> {
    let (increment, record) = (static_regex!(INCREMENT), static_regex!(RECORD));
    let text = |escaped| Some(String::from_utf8_lossy(&unescape(escaped)?).into_owned());
    let names: IndexMap<&str, String> = (static_regex!(NAME).captures_iter(ir))
        .map(|found| found.extract().1)
        .map(|[global, name]| Some((global, text(name)?)))
        .collect::<Option<_>>()?;
    let mut mapping = Sections::default();
    names.values().for_each(|name| mapping.add_name(name.as_bytes()));
    if let Some(found) = static_regex!(FILES).captures(ir) {
        mapping.add_file_list(found[1].parse().ok()?, &unescape(&found[2])?).ok()?;
    }
    for found in static_regex!(FUNCTION).captures_iter(ir) {
        let (name, hash, regions) =
            (parse_hash(&found[1])?, parse_hash(&found[2])?, unescape(&found[3])?);
        let file_list = *mapping.file_lists.first()?.0;
        mapping.functions.push(MappedFunction { name, hash, file_list, regions });
    }

    // Counter 0 is unused, so that the array is never empty.
    let (mut len, mut counted) = (1, IndexMap::new());
    for found in increment.captures_iter(ir) {
        let global = found.name("name")?.as_str();
        let name = names.get(global)?;
        let is_mapped = || mapping.functions.iter().any(|f| f.name == digest(name.as_bytes()));
        if !counted.contains_key(global) && is_mapped() {
            let counters = len..len + found["count"].parse::<usize>().ok()?;
            len = counters.end;
            let hash = parse_hash(&found["hash"])?;
            counted.insert(global, CountedFunction { name: name.clone(), hash, counters });
        }
    }

    let mut serial = 0;
    let ir = increment.replace_all(ir, |found: &Captures| {
        let Some(function) = counted.get(&found["name"]) else { return String::new() };
        let (start, index) = (function.counters.start, &found["index"]);
        let step = found.name("step").map_or("1", |step| step.as_str());
        serial += 1;
        format!(
            "  %hipscen.at.{serial} = getelementptr i64, ptr addrspace(1) getelementptr \
             (i64, ptr addrspace(1) @hipscen_counters, i64 {start}), i64 {index}\n  \
             %hipscen.old.{serial} = atomicrmw add ptr addrspace(1) %hipscen.at.{serial}, \
             i64 {step} monotonic"
        )
    });
    let ir = record.replace_all(&ir, r#"$1 = private constant i8 0, section "llvm.metadata""#);
    let ir = format!(
        "{}\n@hipscen_counters = addrspace(1) global [{len} x i64] zeroinitializer, align 8\n\
         @hipscen_counter_count = internal addrspace(1) constant i64 {len}, align 8\n",
        static_regex!(DECLARATION).replace_all(&ir, "")
    );
    let functions = counted.into_values().collect();
    (!ir.contains("call void @llvm.instrprof.")).then_some((ir, Layout { mapping, functions, len }))
}

/// Parses a 64-bit hash, which IR prints as a signed integer.
fn parse_hash(text: &str) -> Option<u64> {
    text.parse().ok().map(i64::cast_unsigned)
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (text, Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let (byte, len) = match escape.starts_with('\\') {
            true => (b'\\', 1),
            false => (u8::from_str_radix(escape.get(..2)?, 16).ok()?, 2),
        };
        bytes.push(byte);
        rest = &escape[len..];
    }
    bytes.extend(rest.as_bytes());
    Some(bytes)
}
