//! Finds AMD's device libraries in a ROCm installation, for both hiprtc and the offline compiler.

use std::path::{Path, PathBuf};

/// The folder of AMD's device libraries in the installation at `root`.
pub fn device_libraries(root: &Path) -> Option<PathBuf> {
    let clangs = root.join("lib/llvm/lib/clang").read_dir().into_iter().flatten().flatten();
    ([root.to_owned(), root.join("lib")].into_iter())
        .chain(clangs.map(|version| version.path().join("lib")))
        .map(|folder| folder.join("amdgcn/bitcode"))
        .find(|folder| folder.join("ockl.bc").is_file())
}
