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

/// One of NVIDIA's targets: `sm_90`, `sm_100f`, `compute_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    pub is_ptx: bool,
    /// Ten times the major version, and the minor.
    pub number: u32,
    pub reach: Reach,
}

/// Which later GPUs can run some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// A cubin runs on later minor versions, and PTX on all later GPUs.
    Usual,
    /// `f`: only later minor versions.
    Family,
    /// `a`: none.
    Exact,
}

impl Architecture {
    pub fn parse(target: &str) -> Option<Self> {
        let (kind, version) = target.split_once('_')?;
        let is_ptx = match kind {
            "sm" => false,
            "compute" => true,
            _ => return None,
        };
        let (digits, reach) = [("a", Reach::Exact), ("f", Reach::Family), ("", Reach::Usual)]
            .into_iter()
            .find_map(|(suffix, reach)| Some((version.strip_suffix(suffix)?, reach)))?;
        Some(Self { is_ptx, number: digits.parse().ok()?, reach })
    }

    fn runs_on(self, device: u32) -> bool {
        let is_same_major = self.number / 10 == device / 10;
        match self.reach {
            Reach::Exact => self.number == device,
            Reach::Usual if self.is_ptx => self.number <= device,
            Reach::Usual | Reach::Family => self.number <= device && is_same_major,
        }
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let kind = if self.is_ptx { "compute" } else { "sm" };
        let suffix = match self.reach {
            Reach::Usual => "",
            Reach::Family => "f",
            Reach::Exact => "a",
        };
        write!(formatter, "{kind}_{}{suffix}", self.number)
    }
}

/// How much a runtime prefers code for `target` on `device`, or `None` if it cannot run there.
pub fn preference(target: &str, device: &str) -> Option<[u32; 3]> {
    match Family::of_target(device)? {
        Family::Amd => amd_preference(target, device),
        Family::Nvidia => {
            let code = Architecture::parse(target)?;
            let rank = [u32::from(!code.is_ptx), code.number, code.reach as u32];
            code.runs_on(Architecture::parse(device)?.number).then_some(rank)
        }
    }
}

/// The processor's own code, then generic code, then SPIR-V. A feature that both sides state must
/// agree.
fn amd_preference(target: &str, device: &str) -> Option<[u32; 3]> {
    let mut parts = target.split(':');
    let processor = parts.next()?;
    let candidates = [Some(SPIRV), generic_target(device), device.split(':').next()];
    let closeness = candidates.iter().position(|&candidate| candidate == Some(processor))?;
    let conflicts = |feature: &str| {
        let name = feature.trim_end_matches(['+', '-']);
        (device.split(':').skip(1))
            .any(|stated| stated.trim_end_matches(['+', '-']) == name && stated != feature)
    };
    (!parts.any(conflicts)).then_some([closeness as u32, 0, 0])
}

/// The `gfx90a:xnack-` of `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`, or of a code object's triple.
pub fn amd_target(id: &str) -> Option<&str> {
    let dash = id.find("-gfx").or_else(|| id.find("-amdgcnspirv"))?;
    Some(&id[dash + 1..])
}
