//! NVIDIA's targets, and which GPUs can run the code for each.

/// One of NVIDIA's targets: `sm_90`, `sm_100f`, `compute_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Architecture {
    pub is_ptx: bool,
    /// Ten times the major version plus the minor: the 86 of `sm_86`.
    pub number: u32,
    pub reach: Reach,
}

/// Which later GPUs can run some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    /// A cubin runs on later minor versions, and PTX on all later GPUs.
    Usual,
    /// The suffix `f`: the code runs on later minor versions only.
    Family,
    /// The suffix `a`: the code runs on no later GPU.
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

    /// The driver's rank for this code on `device`: a cubin before PTX, and then the newest.
    pub(super) fn preference_on(self, device: Self) -> Option<[u32; 3]> {
        let rank = [u32::from(!self.is_ptx), self.number, self.reach as u32];
        self.runs_on(device.number).then_some(rank)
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
