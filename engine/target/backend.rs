//! The table of backends, and a user's choice among them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

use super::{Vendor, error_names};
use crate::diagnostic::{Code, Diagnostic};

/// A runtime that cases can run on. Its name is the one that specs, flags and reports use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(Serialize, Deserialize, Display, EnumString, IntoStaticStr, VariantArray, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum BackendKind {
    Hip,
    Cuda,
    Cpu,
    Offload,
    OffloadHost,
}

/// A backend's row of the table.
pub struct BackendRow {
    /// The text that `--help` shows for it.
    pub help: &'static str,
    /// Whether its devices are GPUs. The others make as many devices as a case asks for.
    pub has_gpus: bool,
    /// How the names of its runtime's functions start.
    pub function_prefixes: &'static [&'static str],
    /// Whether a spec's `call` can call those functions.
    pub takes_calls: bool,
}

impl BackendKind {
    pub const NAMES: &[&str] = <Self as VariantNames>::VARIANTS;
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn row(self) -> BackendRow {
        let (help, has_gpus, function_prefixes, takes_calls): (_, _, &[&str], _) = match self {
            Self::Hip => ("AMD's GPUs", true, &["hip", "__hip"], true),
            Self::Cuda => ("NVIDIA's GPUs", true, &["cu"], true),
            Self::Cpu => ("The CPU device", false, &[], false),
            Self::Offload => ("The GPUs of LLVM's liboffload", true, &["ol"], false),
            Self::OffloadHost => {
                ("liboffload's host device, which runs no kernels", false, &[], false)
            }
        };
        BackendRow { help, has_gpus, function_prefixes, takes_calls }
    }

    /// For each runtime that has names for its errors, their prefix and the rest of each name.
    pub fn error_names() -> impl Iterator<Item = (&'static str, &'static str)> {
        Self::ALL.iter().filter_map(|kind| match kind {
            Self::Hip => Some(("hipError", error_names::HIP)),
            Self::Cuda => Some(("CUDA_ERROR_", error_names::CUDA)),
            Self::Offload => Some(("OL_ERRC_", error_names::OFFLOAD)),
            Self::Cpu | Self::OffloadHost => None,
        })
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The backend of a vendor's own runtime.
    pub fn of(vendor: Vendor) -> Self {
        match vendor {
            Vendor::Amd => Self::Hip,
            Vendor::Nvidia => Self::Cuda,
        }
    }
}

/// What a worker is started with, written as `cuda` or `cpu:warp32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BackendConfig {
    pub kind: BackendKind,
    /// Whether the CPU device has warps of 32, and not 64.
    pub has_warps_of_32: bool,
}

impl From<BackendKind> for BackendConfig {
    fn from(kind: BackendKind) -> Self {
        Self { kind, has_warps_of_32: false }
    }
}

impl std::fmt::Display for BackendConfig {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}{}", self.kind, if self.has_warps_of_32 { ":warp32" } else { "" })
    }
}

impl FromStr for BackendConfig {
    type Err = strum::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let kind = text.strip_suffix(":warp32");
        Ok(Self { kind: kind.unwrap_or(text).parse()?, has_warps_of_32: kind.is_some() })
    }
}

/// The value of `--backend`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BackendChoice {
    #[default]
    Auto,
    Gpu,
    Only(BackendConfig),
}

impl BackendChoice {
    pub const CPU: Self =
        Self::Only(BackendConfig { kind: BackendKind::Cpu, has_warps_of_32: false });

    /// Each choice, with its name and its help.
    pub fn all() -> Vec<(&'static str, &'static str, Self)> {
        let only = |&kind: &BackendKind| (kind.name(), kind.row().help, Self::Only(kind.into()));
        [("auto", "HIP, else CUDA, else the CPU", Self::Auto), ("gpu", "HIP, else CUDA", Self::Gpu)]
            .into_iter()
            .chain(BackendKind::ALL.iter().map(only))
            .collect()
    }

    /// The value of `--backend` that makes this choice, or `None` for the default.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Auto => None,
            Self::Gpu => Some("gpu"),
            Self::Only(config) => Some(config.kind.name()),
        }
    }

    /// The backends to try, in order.
    pub fn candidates(self) -> Vec<BackendConfig> {
        use BackendKind::{Cpu, Cuda, Hip};
        match self {
            Self::Auto => vec![Hip.into(), Cuda.into(), Cpu.into()],
            Self::Gpu => vec![Hip.into(), Cuda.into()],
            Self::Only(config) => vec![config],
        }
    }

    /// Applies `--warp-size`. Only the CPU device has it, so `auto` then means the CPU.
    pub fn with_warp_size(self, size: Option<u32>) -> Result<Self, Diagnostic> {
        let Some(size) = size else { return Ok(self) };
        let config = self.cpu().ok_or_else(|| {
            Diagnostic::error(Code::CommandWarpSize, "`--warp-size` is for the CPU device")
                .help("a GPU has the warps that it has: leave it out, or give `--backend cpu`")
        })?;
        Ok(Self::Only(BackendConfig { has_warps_of_32: size == 32, ..config }))
    }

    /// Applies `--sanitize`. Only the CPU device has it, so `auto` then means the CPU.
    pub fn with_sanitizer(self, sanitize: bool) -> Result<Self, Diagnostic> {
        if !sanitize {
            return Ok(self);
        }
        self.cpu().map(Self::Only).ok_or_else(|| {
            Diagnostic::error(Code::CommandSanitize, "`--sanitize` is for the CPU device").help(
                "give `--backend cpu`, or run a vendor's: `--wrapper compute-sanitizer --no-guards`",
            )
        })
    }

    fn cpu(self) -> Option<BackendConfig> {
        self.candidates().into_iter().find(|config| config.kind == BackendKind::Cpu)
    }
}
