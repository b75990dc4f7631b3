//! Why a built suite (precompiled modules) cannot be written, or be used in place of a compile.

use std::io;
use std::path::{Path, PathBuf};

/// A failure. It names a user's file relative to the spec's folder, and a suite's file by its path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BuiltError {
    #[error("{} is not a suite that `hipscen build` made", .0.display())]
    NotASuite(PathBuf),
    #[error("{} holds other files, and is not a suite that `hipscen build` made", .0.display())]
    Occupied(PathBuf),
    #[error("{} has version {version} of the format, which is newer than this hipscen", .path.display())]
    NewerFormat { path: PathBuf, version: u64 },
    #[error("{} is damaged: {why}", .path.display())]
    Damaged { path: PathBuf, why: String },
    #[error("cannot use {}: {why}", .path.display())]
    Io { path: PathBuf, why: String },
    #[error("the files that {file} reads cannot be known for sure: {why}")]
    UnknownHeaders { file: String, why: String },
    #[error("no module from {0} was built")]
    NotBuilt(String),
    #[error("{0} has changed since the build")]
    Changed(String),
    #[error("{0} was read by the build, and is no longer there")]
    Removed(String),
    #[error("{0} would now be included, and was not there for the build")]
    Added(String),
    #[error("{file} was built with {setting} = {built}, not {wanted}")]
    OtherSetting { file: String, setting: &'static str, built: String, wanted: String },
    #[error("{0} was not built with the profile that is now asked for, or the lack of one")]
    OtherProfile(String),
    #[error("{file} was built for {}, and not for {wanted}", .built.join(", "))]
    OtherTargets { file: String, built: Vec<String>, wanted: String },
    #[error("the kernel {kernel} of {file} was not built")]
    KernelNotBuilt { file: String, kernel: String },
    #[error("{0} did not compile for the build, which asked for other kernels")]
    RejectedWithOtherKernels(String),
    #[error("the assembly of {0} with just these kernels was not built")]
    NoAssembly(String),
    #[error("{file} was built by hipscen {version}, whose code this one cannot run here")]
    Incompatible { file: String, version: String },
}

impl BuiltError {
    /// The next step for the user.
    pub fn help(&self) -> String {
        match self {
            Self::NotASuite(_) => "name the folder that `hipscen build` wrote".into(),
            Self::Occupied(_) => "build into a new or empty folder".into(),
            Self::NewerFormat { .. } => "upgrade hipscen, or build into a new folder".into(),
            Self::Damaged { .. } => "copy the suite again, or build into a new folder".into(),
            Self::Io { .. } => "check the folder's permissions and the disk's space".into(),
            Self::UnknownHeaders { .. } => {
                "write out each header's name and folder, or compile this module where it runs"
                    .into()
            }
            Self::OtherTargets { wanted, .. } => {
                format!("run `hipscen build` again with `--target {wanted}`")
            }
            Self::OtherSetting { setting: "coverage", .. } => {
                "give `--coverage` to both `hipscen build` and the run, or to neither".into()
            }
            Self::Incompatible { .. } => "run `hipscen build` again with this hipscen".into(),
            _ => "run `hipscen build` again on these specs".into(),
        }
    }

    pub fn io(path: &Path, error: io::Error) -> Self {
        Self::Io { path: path.to_owned(), why: error.to_string() }
    }

    pub fn damaged(path: &Path, why: impl ToString) -> Self {
        Self::Damaged { path: path.to_owned(), why: why.to_string() }
    }
}
