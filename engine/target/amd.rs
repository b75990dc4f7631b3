//! AMD's targets, such as `gfx90a:xnack-`, and which GPUs can run the code for each.

use super::Target;

/// The target of AMD's SPIR-V, which the runtime compiles for whatever GPU it has.
pub const SPIRV: &str = "amdgcnspirv";

/// AMD's generic targets, and the processors that run each.
const GENERIC_TARGETS: [(&str, &[&str]); 6] = [
    ("gfx9-generic", &["900", "902", "904", "906", "909", "90c"]),
    ("gfx9-4-generic", &["942", "950"]),
    ("gfx10-1-generic", &["1010", "1011", "1012", "1013"]),
    ("gfx10-3-generic", &["1030", "1031", "1032", "1033", "1034", "1035", "1036"]),
    ("gfx11-generic", &["1100", "1101", "1102", "1103", "1150", "1151", "1152", "1153"]),
    ("gfx12-generic", &["1200", "1201"]),
];

/// The generic target that a processor such as `gfx942` also runs.
pub fn generic_for(processor: &str) -> Option<&'static str> {
    let number = processor.strip_prefix("gfx")?;
    GENERIC_TARGETS.iter().find(|(_, numbers)| numbers.contains(&number)).map(|(name, _)| *name)
}

/// The default size of a wavefront: 64 before RDNA, and 32 since.
pub fn warp_size(processor: &str) -> Option<u32> {
    let name = processor.strip_prefix("gfx").filter(|name| name.is_ascii())?;
    // A processor's name ends in one character each for its minor version and stepping.
    let major = match name.split_once('-') {
        Some((major, _)) => major,
        None => name.get(..name.len().checked_sub(2)?)?,
    };
    Some(if major.parse::<u32>().ok()? < 10 { 64 } else { 32 })
}

/// The runtime's rank for `code` on `device`: highest for the processor's own code, then generic
/// code, then SPIR-V. `None` if it cannot run there, as when the two disagree on `xnack`.
pub fn preference(code: &Target, device: &Target) -> Option<[u32; 3]> {
    let candidates = [Some(SPIRV), generic_for(device.processor()), Some(device.processor())];
    let closeness = candidates.iter().position(|&it| it == Some(code.processor()))?;
    let conflicts = |feature: &str| {
        let name = feature.trim_end_matches(['+', '-']);
        (device.features())
            .any(|stated| stated.trim_end_matches(['+', '-']) == name && stated != feature)
    };
    (!code.features().any(conflicts)).then_some([closeness as u32, 0, 0])
}
