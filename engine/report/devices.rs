//! Backends and their devices, in a few words.

use std::fmt::Write;

use indexmap::IndexMap;

use super::render::printable;
use crate::device::Unavailable;
use crate::plan::Machine;
use crate::run::BackendName;

fn describe_runtime(machine: &Machine) -> String {
    let [major, minor, _] = machine.runtime.version;
    match machine.is_cpu() {
        true => "cpu (no GPU is used)".to_owned(),
        false => format!("{} {major}.{minor}", machine.runtime.backend),
    }
}

/// `cuda 13.0: 2 x NVIDIA H100 (sm_90)`.
pub fn describe_machine(machine: &Machine) -> String {
    let mut kinds: IndexMap<String, usize> = IndexMap::new();
    for device in machine.devices.iter().filter(|_| !machine.is_cpu()) {
        *kinds.entry(format!("{} ({})", device.name, device.arch)).or_default() += 1;
    }
    let kinds: Vec<String> =
        kinds.iter().map(|(kind, count)| format!("{count} x {kind}")).collect();
    let separator = if kinds.is_empty() { "" } else { ": " };
    printable(&format!("{}{separator}{}", describe_runtime(machine), kinds.join(", ")))
}

pub fn describe_backends(backends: &[(BackendName, Result<Machine, Unavailable>)]) -> String {
    let mut text = String::new();
    for (backend, found) in backends {
        match found {
            Ok(machine) => {
                _ = writeln!(text, "{}", describe_runtime(machine));
                for (ordinal, device) in machine.devices.iter().enumerate() {
                    let gib = device.total_global_mem as f64 / f64::from(1 << 30);
                    let (name, target, warp) = (&device.name, &device.target, device.warp_size);
                    _ = writeln!(
                        text,
                        "  {ordinal}: {name} ({target}), {gib:.1} GiB, warp size {warp}"
                    );
                }
            }
            Err(Unavailable { broken, reason, help }) => {
                let state = if *broken { "broken" } else { "not found" };
                _ = writeln!(text, "{} ({state})\n  {reason}\n  help: {help}", backend.name());
            }
        }
    }
    printable(&text)
}
