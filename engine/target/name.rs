//! A target's name, such as `gfx942:xnack-` or `sm_90`, and all that follows from it.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Architecture, amd};

/// The maker of a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Vendor {
    Amd,
    Nvidia,
}

/// What code is compiled for. The name is kept as it was written, so that a GPU that is newer than
/// this program works too. No other module looks inside the name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Target(String);

const CPU: &str = "cpu";
const CPU_WITH_WARPS_OF_32: &str = "cpu:warp32";

impl Target {
    /// The CPU device, with warps of 32 or 64.
    pub fn cpu(warp_size: u32) -> Self {
        if warp_size == 32 { CPU_WITH_WARPS_OF_32 } else { CPU }.into()
    }

    /// The target in a bundle's `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`, or in a triple.
    pub fn in_amd_id(id: &str) -> Option<Self> {
        let dash = id.find("-gfx").or_else(|| id.find("-amdgcnspirv"))?;
        Some(id[dash + 1..].into())
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// The name without its features: the `gfx90a` of `gfx90a:xnack-`.
    pub fn processor(&self) -> &str {
        self.0.split_once(':').map_or(&self.0, |(processor, _)| processor)
    }

    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.0.split(':').skip(1)
    }

    /// The maker of this target's GPUs. `None` for the CPU device, and for a name that is no GPU's.
    pub fn vendor(&self) -> Option<Vendor> {
        let is_numbered = |start| {
            (self.0.strip_prefix(start))
                .is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        if is_numbered("gfx") || self.is_spirv() {
            Some(Vendor::Amd)
        } else {
            (is_numbered("sm_") || is_numbered("compute_")).then_some(Vendor::Nvidia)
        }
    }

    /// Whether this is one target of `vendor`'s, and not a list, which a compiler would accept.
    pub fn is_one_of(&self, vendor: Vendor) -> bool {
        let is_plain = self.0.chars().all(|c| c.is_ascii_alphanumeric() || "_-+:".contains(c));
        let mut seen = HashSet::new();
        let mut parts = self.0.split(':').map(|part| part.trim_end_matches(['+', '-']));
        is_plain && parts.all(|part| seen.insert(part)) && self.vendor() == Some(vendor)
    }

    pub fn is_cpu(&self) -> bool {
        matches!(self.name(), CPU | CPU_WITH_WARPS_OF_32)
    }

    /// Whether this is written `cpu`, which a spec and `--target` use for warps of either size.
    pub fn is_plain_cpu(&self) -> bool {
        self.0 == CPU
    }

    pub fn is_spirv(&self) -> bool {
        self.0 == amd::SPIRV
    }

    /// Whether its image is PTX text.
    pub fn is_ptx(&self) -> bool {
        self.0.starts_with("compute_")
    }

    pub fn is_cubin(&self) -> bool {
        self.0.starts_with("sm_")
    }

    /// Whether its code runs on a family of processors: one of AMD's generic targets, or PTX.
    pub fn is_generic(&self) -> bool {
        self.is_ptx() || self.code_object_flag().is_some()
    }

    /// Whether one of AMD's generic targets runs on this processor.
    pub fn runs_generic_code(&self) -> bool {
        amd::generic_for(self.processor()).is_some()
    }

    /// The flag that AMD's generic targets need: not every compiler defaults to code object v6.
    pub fn code_object_flag(&self) -> Option<&'static str> {
        self.processor().ends_with("-generic").then_some("-mcode-object-version=6")
    }

    pub fn architecture(&self) -> Option<Architecture> {
        Architecture::parse(&self.0)
    }

    /// `compute_90` for `sm_90`. Other vendors' targets stay as they are.
    pub fn as_ptx(&self) -> Self {
        Self(self.0.replace("sm_", "compute_"))
    }

    /// `sm_90` for `compute_90`. Other vendors' targets stay as they are.
    pub fn as_cubin(&self) -> Self {
        Self(self.0.replace("compute_", "sm_"))
    }

    /// The threads in a warp of code that is compiled with default options.
    pub fn warp_size(&self) -> Option<u32> {
        match self.vendor() {
            Some(Vendor::Amd) => amd::warp_size(self.processor()),
            Some(Vendor::Nvidia) => Some(32),
            None => self.is_cpu().then(|| if self.is_plain_cpu() { 64 } else { 32 }),
        }
    }

    /// How much a runtime prefers this target's code on `device`, or `None` if it cannot run there.
    pub fn preference_on(&self, device: &Self) -> Option<[u32; 3]> {
        match device.vendor()? {
            Vendor::Amd => amd::preference(self, device),
            Vendor::Nvidia => self.architecture()?.preference_on(device.architecture()?),
        }
    }
}

impl From<&str> for Target {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl From<Architecture> for Target {
    fn from(architecture: Architecture) -> Self {
        Self(architecture.to_string())
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warp_size_follows_from_the_name() {
        for (size, targets) in [
            (Some(64), "cpu gfx803 gfx90a gfx942:sramecc+:xnack- gfx9-generic gfx9-4-generic"),
            (
                Some(32),
                "cpu:warp32 gfx1030 gfx1201 gfx10-3-generic gfx12-generic sm_90a compute_75",
            ),
            (None, "amdgcnspirv gfx9 gfx9é x86_64"),
        ] {
            for target in targets.split(' ') {
                assert_eq!(Target::from(target).warp_size(), size, "{target}");
            }
        }
    }

    #[test]
    fn a_list_or_another_vendors_target_is_refused() {
        assert!(Target::from("gfx942:xnack-").is_one_of(Vendor::Amd));
        assert!(!Target::from("gfx942,gfx90a").is_one_of(Vendor::Amd));
        assert!(!Target::from("gfx942:xnack+:xnack-").is_one_of(Vendor::Amd));
        assert!(!Target::from("sm_90").is_one_of(Vendor::Amd));
    }
}
