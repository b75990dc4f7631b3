//! Targets' names, and which code each GPU can load.

use serde::Serialize;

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

/// Whose GPUs some code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Amd,
    Nvidia,
}

impl Family {
    /// Goes by the start of the name, so that a GPU newer than this program has a family too.
    pub fn of_target(target: &str) -> Option<Self> {
        let follows = |start| {
            (target.strip_prefix(start))
                .is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        if follows("gfx") || target == SPIRV {
            Some(Self::Amd)
        } else {
            (follows("sm_") || follows("compute_")).then_some(Self::Nvidia)
        }
    }
}

impl std::fmt::Display for Family {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::Amd => "AMD",
            Self::Nvidia => "NVIDIA",
        })
    }
}

/// The generic target that an AMD processor such as `gfx942` runs. Any features are ignored.
pub fn generic_target(processor: &str) -> Option<&'static str> {
    let number = processor.split(':').next()?.strip_prefix("gfx")?;
    GENERIC_TARGETS.iter().find(|(_, numbers)| numbers.contains(&number)).map(|(name, _)| *name)
}
