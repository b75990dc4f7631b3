//! Describes backends and their devices: in one line, as a table, or as JSON.

use std::fmt::Write;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::render::{one_line, printable};
use crate::device::{DeviceFacts, Property, Unavailable};
use crate::scenario::Machine;
use crate::target::BackendConfig;

const JSON_VERSION: u32 = 1;

/// The names of the bits in a device's `flags` property, on which HIP and CUDA agree.
const FLAG_NAMES: [(u64, &str); 5] = [
    (0x01, "schedule_spin"),
    (0x02, "schedule_yield"),
    (0x04, "schedule_blocking_sync"),
    (0x08, "map_host"),
    (0x10, "lmem_resize_to_max"),
];
const SCHEDULE_BITS: u64 = 0x07;

type Survey = (BackendConfig, Result<Machine, Unavailable>);

fn describe_runtime(machine: &Machine) -> String {
    let [major, minor, _] = machine.runtime.version;
    match machine.is_cpu() {
        true => "cpu (no GPU is used)".to_owned(),
        false => format!("{} {major}.{minor}", machine.runtime.backend),
    }
}

/// The machine in one line, such as `cuda 13.0: 2 x NVIDIA H100 (sm_90)`.
pub fn describe_machine(machine: &Machine) -> String {
    let mut kinds: IndexMap<String, usize> = IndexMap::new();
    for device in machine.devices.iter().filter(|_| !machine.is_cpu()) {
        *kinds.entry(format!("{} ({})", device.name, device.arch)).or_default() += 1;
    }
    let kinds = Vec::from_iter(kinds.iter().map(|(kind, count)| format!("{count} x {kind}")));
    let separator = if kinds.is_empty() { "" } else { ": " };
    printable(&format!("{}{separator}{}", describe_runtime(machine), kinds.join(", ")))
}

/// Every property of the devices whose ordinals are in `only`, or of all if it is empty.
pub fn describe_backends(backends: &[Survey], only: &[usize], json: bool) -> String {
    if json {
        let backends = Value::from_iter(backends.iter().map(|survey| as_json(survey, only)));
        return format!("{:#}\n", json!({ "version": JSON_VERSION, "backends": backends }));
    }
    let tables: Vec<_> = backends.iter().map(|survey| as_table(survey, only)).collect();
    printable(&tables.join("\n"))
}

fn chosen<'a>(
    machine: &'a Machine,
    only: &[usize],
) -> impl Iterator<Item = (usize, &'a DeviceFacts)> {
    let devices = machine.devices.iter().enumerate();
    devices.filter(move |(ordinal, _)| only.is_empty() || only.contains(ordinal))
}

fn as_json((backend, found): &Survey, only: &[usize]) -> Value {
    let device = |(ordinal, facts): (usize, &DeviceFacts)| {
        let properties = facts.all_properties().into_iter().map(|(name, property)| {
            let value = match property {
                Property::Flag(flag) => json!(flag),
                Property::Number(number) => json!(number),
                Property::Triple(triple) => json!(triple),
                Property::Text(text) => json!(text),
                Property::Unsupported => Value::Null,
            };
            (name, value)
        });
        let properties = Value::from_iter(properties);
        json!({
            "ordinal": ordinal,
            "target": facts.target,
            "peers": facts.peers,
            "properties": properties,
        })
    };
    let backend = backend.kind.name();
    match found {
        Ok(machine) => json!({
            "backend": backend,
            "status": "available",
            "version": machine.runtime.version.map(|part| part.to_string()).join("."),
            "devices": Value::from_iter(chosen(machine, only).map(device)),
        }),
        Err(Unavailable { broken, reason, help }) => json!({
            "backend": backend,
            "status": if *broken { "broken" } else { "absent" },
            "reason": reason,
            "help": help,
            "devices": [],
        }),
    }
}

fn as_table((backend, found): &Survey, only: &[usize]) -> String {
    let machine = match found {
        Ok(machine) => machine,
        Err(Unavailable { broken, reason, help }) => {
            let state = if *broken { "broken" } else { "not found" };
            return format!("{} ({state})\n  {reason}\n  help: {help}\n", backend.kind.name());
        }
    };
    let mut text = format!("{}\n", describe_runtime(machine));
    for (ordinal, device) in chosen(machine, only) {
        _ = writeln!(text, "  {ordinal}: {} ({})", one_line(&device.name), device.target);
        let properties = device.all_properties();
        let width = properties.keys().map(String::len).max().unwrap_or_default();
        for (name, property) in &properties {
            _ = writeln!(text, "    {name:width$}  {}", readable(name, property));
        }
    }
    text
}

fn readable(name: &str, property: &Property) -> String {
    match property {
        Property::Flag(flag) => flag.to_string(),
        Property::Number(number) => with_unit(name, *number),
        Property::Triple([x, y, z]) => format!("{x}, {y}, {z}"),
        Property::Text(text) => one_line(text),
        Property::Unsupported => "unsupported".to_owned(),
    }
}

fn with_unit(name: &str, number: u64) -> String {
    match name {
        "flags" => format!("{number:#010x} ({})", flag_names(number).join(", ")),
        "clock_rate" | "memory_clock_rate" => format!("{number} kHz"),
        "memory_bus_width" => format!("{number} bits"),
        "total_global_mem"
        | "total_const_mem"
        | "shared_mem_per_block"
        | "shared_mem_per_multiprocessor"
        | "l2_cache_size"
        | "limit_stack_size"
        | "limit_printf_fifo_size"
        | "limit_malloc_heap_size" => size(number),
        _ => number.to_string(),
    }
}

fn flag_names(flags: u64) -> Vec<&'static str> {
    let automatic = (flags & SCHEDULE_BITS == 0).then_some("schedule_auto");
    let set = FLAG_NAMES.iter().filter(|(bit, _)| flags & bit != 0).map(|(_, name)| *name);
    automatic.into_iter().chain(set).collect()
}

fn size(bytes: u64) -> String {
    let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => {
            format!("{bytes} bytes ({:.2} {unit})", bytes as f64 / (1_u64 << shift) as f64)
        }
        None => format!("{bytes} bytes"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Backend;
    use crate::device::cpu::Cpu;
    use crate::target::BackendKind;

    /// A missing backend, and one with two devices.
    fn surveys() -> [Survey; 2] {
        let cpu = Cpu::new();
        let mut device = cpu.devices()[0].clone();
        device.name = "two\nlines\x1b".to_owned();
        device.properties.extend(cpu.settings(0).unwrap());
        device.properties["flags"] = Property::Number(0x18);
        let machine = Machine {
            is_build_target: false,
            rotation: 0,
            runtime: cpu.runtime().clone(),
            devices: vec![device; 2],
        };
        let absent = Unavailable { broken: false, reason: "why".into(), help: "how".into() };
        [(BackendKind::Hip.into(), Err(absent)), (BackendKind::Cpu.into(), Ok(machine))]
    }

    #[test]
    fn the_table_gives_units_and_says_what_is_unsupported() {
        let table = describe_backends(&surveys(), &[1], false);
        let single_spaced = |row: &str| Vec::from_iter(row.split_whitespace()).join(" ");
        let rows = Vec::from_iter(table.lines().map(single_spaced));
        for row in [
            "hip (not found)",
            r"1: two\nlines\u{1b} (cpu)",
            "shared_mem_per_block 65536 bytes (64.00 KiB)",
            "max_threads_dim 1024, 1024, 1024",
            "flags 0x00000018 (schedule_auto, map_host, lmem_resize_to_max)",
            "pci_bus_id unsupported",
        ] {
            assert_eq!(rows.iter().filter(|shown| *shown == row).count(), 1, "{row} in {table}");
        }
    }

    #[test]
    fn json_has_plain_values_and_null_for_what_is_unsupported() {
        let all: Value = serde_json::from_str(&describe_backends(&surveys(), &[], true)).unwrap();
        assert_eq!((&all["version"], &all["backends"][0]["status"]), (&json!(1), &json!("absent")));
        let second = &all["backends"][1]["devices"][1];
        assert_eq!(second["ordinal"], 1);
        assert_eq!(second["properties"]["name"], "two\nlines\x1b");
        assert_eq!(second["properties"]["max_threads_dim"], json!([1024, 1024, 1024]));
        assert_eq!(second["properties"].get("pci_bus_id"), Some(&Value::Null));
    }
}
