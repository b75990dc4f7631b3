//! The outcomes that a step's `error` can name.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use super::Parse;
use crate::diagnostic::{Code, Diagnostic, Origin, did_you_mean, nearest};
use crate::target::BackendKind;

/// One entry of a step's `error`: a portable name, or a vendor's own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepOutcome {
    Portable(PortableOutcome),
    Vendor(String),
}

/// How a step can end, under a name that means the same on every backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum PortableOutcome {
    OutOfMemory,
    InvalidLaunch,
    InvalidValue,
    InvalidImage,
    NoBinary,
    NotSupported,
    MemoryFault,
    Assert,
    Success,
}

impl PortableOutcome {
    /// Whether a kernel has died, which leaves the device unusable and so ends the case.
    pub fn is_fault(self) -> bool {
        match self {
            Self::MemoryFault | Self::Assert => true,
            Self::OutOfMemory | Self::InvalidLaunch | Self::InvalidValue | Self::Success => false,
            Self::InvalidImage | Self::NoBinary | Self::NotSupported => false,
        }
    }

    /// Whether a launch ends this way when the runtime refuses to load its module.
    pub fn may_refuse_module(self) -> bool {
        match self {
            Self::InvalidImage | Self::NoBinary => true,
            Self::OutOfMemory | Self::InvalidLaunch | Self::InvalidValue | Self::Success => false,
            Self::NotSupported | Self::MemoryFault | Self::Assert => false,
        }
    }
}

impl StepOutcome {
    pub fn name(&self) -> &str {
        match self {
            Self::Portable(outcome) => outcome.into(),
            Self::Vendor(name) => name,
        }
    }

    pub fn portable(&self) -> Option<PortableOutcome> {
        match self {
            Self::Portable(outcome) => Some(*outcome),
            Self::Vendor(_) => None,
        }
    }
}

impl Parse for StepOutcome {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        let vendor = BackendKind::error_names().find_map(|(prefix, names)| {
            Some((prefix, text.strip_prefix(prefix)?, names.split_whitespace()))
        });
        let help = match vendor {
            None if let Ok(portable) = text.parse() => return Ok(Self::Portable(portable)),
            None => {
                let examples = &["hipErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE"];
                did_you_mean(text, PortableOutcome::VARIANTS.iter().chain(examples))
            }
            Some((_, rest, names)) if names.clone().any(|name| name == rest) => {
                return Ok(Self::Vendor(text.to_owned()));
            }
            Some((prefix, rest, names)) => match nearest(rest, names) {
                Some(name) => format!("did you mean `{prefix}{name}`?"),
                None => "copy the name from the vendor's header, or use a portable one".to_owned(),
            },
        };
        let error = Diagnostic::error(Code::SpecValue, format!("unknown error `{text}`"));
        Err(error.at(origin.whole()).help(help))
    }
}
