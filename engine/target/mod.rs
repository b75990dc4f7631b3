//! What a compiler must know about a target from its name alone.

mod gpu;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub use gpu::{Architecture, Family, Reach, SPIRV, amd_target, generic_target, preference};

use crate::module::CompileError;

const NARROW_CPU: &str = "cpu:warp32";

/// The target of a CPU device with warps of 32 or 64.
pub fn cpu_target(warp_size: u32) -> &'static str {
    if warp_size == 32 { NARROW_CPU } else { "cpu" }
}

pub fn is_cpu(target: &str) -> bool {
    matches!(target, "cpu" | NARROW_CPU)
}

/// The threads in a warp of code compiled for `target` with default options.
pub fn warp_size(target: &str) -> Option<u32> {
    if is_cpu(target) {
        return Some(if target == NARROW_CPU { 32 } else { 64 });
    }
    if Family::of_target(target)? == Family::Nvidia {
        return Some(32);
    }
    let name = processor(target).strip_prefix("gfx").filter(|name| name.is_ascii())?;
    // A processor's name ends in one character each for its minor version and stepping.
    let major = match name.split_once('-') {
        Some((major, _)) => major,
        None => name.get(..name.len().checked_sub(2)?)?,
    };
    Some(if major.parse::<u32>().ok()? < 10 { 64 } else { 32 })
}

/// Refuses what is not the name of one target of `family`, before a compiler takes it for more.
pub fn check(family: Family, target: &str) -> Result<(), CompileError> {
    let is_plain = target.chars().all(|c| c.is_ascii_alphanumeric() || "_-+:".contains(c));
    let mut features = HashSet::new();
    let is_consistent =
        target.split(':').all(|part| features.insert(part.trim_end_matches(['+', '-'])));
    if is_plain && is_consistent && Family::of_target(target) == Some(family) {
        return Ok(());
    }
    Err(CompileError::Broken(format!("`{target}` is not an {family} target")))
}

/// Whether the image for `target` is PTX text.
pub fn is_ptx(target: &str) -> bool {
    target.starts_with("compute_")
}

/// Whether `target` is for a family of processors: one of AMD's generic targets, or PTX.
pub fn is_generic(target: &str) -> bool {
    is_ptx(target) || code_object_flag(target).is_some()
}

/// Generic targets came with version 6 of the code object, which is not every compiler's default.
pub fn code_object_flag(target: &str) -> Option<&'static str> {
    processor(target).ends_with("-generic").then_some("-mcode-object-version=6")
}

/// The folder of AMD's device libraries in the installation at `root`.
pub fn device_libraries(root: &Path) -> Option<PathBuf> {
    let clangs = root.join("lib/llvm/lib/clang").read_dir().into_iter().flatten().flatten();
    ([root.to_owned(), root.join("lib")].into_iter())
        .chain(clangs.map(|version| version.path().join("lib")))
        .map(|folder| folder.join("amdgcn/bitcode"))
        .find(|folder| folder.join("ockl.bc").is_file())
}

/// An AMD target without its features.
pub fn processor(target: &str) -> &str {
    target.split_once(':').map_or(target, |(processor, _)| processor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn warps_follow_the_architecture() {
        for (size, targets) in [
            (Some(64), "cpu gfx803 gfx90a gfx942:sramecc+:xnack- gfx9-generic gfx9-4-generic"),
            (
                Some(32),
                "cpu:warp32 gfx1030 gfx1201 gfx10-3-generic gfx12-generic sm_90a compute_75",
            ),
            (None, "amdgcnspirv gfx9 gfx9é x86_64"),
        ] {
            for target in targets.split(' ') {
                assert_eq!(warp_size(target), size, "{target}");
            }
        }
    }

    #[test]
    fn a_list_or_another_vendors_target_is_refused() {
        assert!(check(Family::Amd, "gfx942:xnack-").is_ok());
        assert!(check(Family::Amd, "gfx942,gfx90a").is_err());
        assert!(check(Family::Amd, "gfx942:xnack+:xnack-").is_err());
        assert!(check(Family::Amd, "sm_90").is_err());
    }
}
