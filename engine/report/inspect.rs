//! Describes a binary for `hipscen inspect`, as text or as JSON.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::render::one_line;
use crate::binary::{Binary, Entry, KernelInfo, Module};
use crate::diagnostic::counted;
use crate::target::Target;

/// Lists the binary's modules, entries and kernels, and the entries that a `target` GPU would load.
pub fn describe(path: &Path, binary: &Binary, target: Option<&Target>, json: bool) -> String {
    if json { as_json(path, binary, target) } else { as_text(path, binary, target) }
}

fn loaded_index(module: &Module, target: Option<&Target>) -> Option<usize> {
    let loaded = module.entry_for(target?)?;
    module.entries.iter().position(|entry| std::ptr::eq(entry, loaded))
}

fn as_json(path: &Path, binary: &Binary, target: Option<&Target>) -> String {
    let modules = binary.modules.iter().map(|module| {
        let mut described = json!(module);
        described["loaded_entry"] = json!(loaded_index(module, target));
        described
    });
    let document = json!({
        "file": path.to_string_lossy(),
        "family": binary.vendor(),
        "embedded": binary.embedded,
        "target": target,
        "modules": modules.collect::<Vec<_>>(),
    });
    format!("{document:#}\n")
}

fn as_text(path: &Path, binary: &Binary, target: Option<&Target>) -> String {
    let (path, vendor) = (one_line(&path.to_string_lossy()), binary.vendor());
    let mut text = format!("{path}: ");
    if binary.embedded {
        let modules = counted(binary.modules.len(), "module");
        _ = writeln!(text, "host file with {modules} for {vendor} GPUs");
    }
    for module in &binary.modules {
        _ = match binary.embedded {
            true => write!(text, "\n{} at offset {:#x}", module.format, module.offset),
            false => write!(text, "{vendor} {}", module.format),
        };
        if let Some(version) = module.compressed_version {
            _ = write!(text, ", compressed (version {version})");
        }
        _ = writeln!(text, ", {}", counted(module.size, "byte"));
        module.entries.iter().for_each(|entry| write_entry(&mut text, entry));
        if let Some(target) = target {
            let verdict = match module.entry_for(target) {
                Some(entry) => format!("the {} for {}", entry.format, entry.target),
                None => "nothing: no entry fits it".to_owned(),
            };
            _ = writeln!(text, "  {}", one_line(&format!("{target} would load {verdict}")));
        }
    }
    text
}

fn write_entry(text: &mut String, entry: &Entry) {
    let (target, size) = (one_line(entry.target.name()), counted(entry.size, "byte"));
    let method = entry.compression.map(|method| format!(" before {method}")).unwrap_or_default();
    _ = writeln!(text, "  {target}: {}, {size}{method}", entry.format);
    entry.kernels.iter().for_each(|kernel| write_kernel(text, kernel));
}

fn write_kernel(text: &mut String, kernel: &KernelInfo) {
    _ = writeln!(text, "    {}", one_line(&kernel.name));
    let mut row =
        |label: &str, value: &str| _ = writeln!(text, "      {label:<11}{}", one_line(value));
    if kernel.symbol != kernel.name {
        row("symbol", &kernel.symbol);
    }
    match (kernel.registers, kernel.scalar_registers) {
        (Some(vector), Some(scalar)) => {
            row("registers", &format!("{vector} vector, {scalar} scalar"))
        }
        (Some(count), None) => row("registers", &count.to_string()),
        (None, _) => {}
    }
    if let Some(bytes) = kernel.shared_bytes {
        row("shared", &counted(bytes as usize, "byte"));
    }
    for (index, argument) in kernel.arguments.iter().enumerate() {
        let (size, offset) = (counted(argument.size, "byte"), argument.offset);
        let label = if index == 0 { "arguments" } else { "" };
        row(label, &format!("{argument} ({size} at offset {offset})"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::binary::Packing;
    use crate::binary::tests::samples;

    #[test]
    fn a_fatbin_is_described_with_the_entry_that_a_gpu_loads() {
        let binary = Binary::read(&samples::fatbin(Packing::Compressed, 13)).unwrap();
        let describe = |target: &str, json| {
            describe(Path::new("k.fatbin"), &binary, Some(&target.into()), json)
        };
        let text = describe("sm_90", false);
        let kernel = " bytes before zstd
    square<float>(float*, float const*, unsigned long)
      symbol     _Z6squareIfEvPT_PKS0_m
      registers  12
      shared     0 bytes
      arguments  float* (8 bytes at offset 0)
                 float const* (8 bytes at offset 8)
";
        assert!(text.starts_with("k.fatbin: NVIDIA fatbin, ") && text.contains(kernel), "{text}");
        assert!(text.ends_with("  sm_90 would load the cubin for sm_90\n"), "{text}");
        assert!(describe("sm_70", false).ends_with("would load nothing: no entry fits it\n"));

        let document: serde_json::Value = describe("sm_80", true).parse().unwrap();
        assert_eq!(document["modules"][0]["loaded_entry"], 1);
        assert_eq!(document["modules"][0]["entries"][1]["target"], "compute_75");
    }

    #[test]
    fn control_characters_in_a_binarys_names_are_escaped() {
        let code = samples::code_object("gfx942\x1b[2J", &["k\n\x1b[31m"]);
        let text = describe(Path::new("a\x07"), &Binary::read(&code).unwrap(), None, false);
        assert!(!text.contains(['\x1b', '\x07']), "{text}");
        assert!(text.contains("    k\\n\\u{1b}[31m\n"), "{text}");
    }
}
