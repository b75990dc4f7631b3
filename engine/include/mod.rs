//! The kernel language: the C++ headers that hipscen gives to compilers, built into the binary.
//!
//! `cpu`, `hip` and `cuda` hold the headers of one backend, and `common` those of several. `bare`
//! is for a clang that has no vendor's headers, and `std` for a compiler with no standard library.

pub mod manifest;
#[cfg(test)]
mod tests;

use include_dir::{Dir, include_dir};

pub use self::manifest::CompilerKind;

static TREE: [(&str, Dir); 6] = [
    ("bare/", include_dir!("$CARGO_MANIFEST_DIR/engine/include/bare")),
    ("common/", include_dir!("$CARGO_MANIFEST_DIR/engine/include/common")),
    ("cpu/", include_dir!("$CARGO_MANIFEST_DIR/engine/include/cpu")),
    ("cuda/", include_dir!("$CARGO_MANIFEST_DIR/engine/include/cuda")),
    ("hip/", include_dir!("$CARGO_MANIFEST_DIR/engine/include/hip")),
    ("std/", include_dir!("$CARGO_MANIFEST_DIR/engine/include/std")),
];

/// The macro that makes our vectors plain structs, as CUDA's are. HIP's have constructors.
pub const CUDA_VECTORS: &str = "HIPSCEN_CUDA_VECTORS";

/// The text of the header at `path`, which comes from the manifest.
pub fn text(path: &str) -> &'static str {
    let file = TREE.iter().find_map(|(top, dir)| dir.get_file(path.strip_prefix(top)?));
    file.and_then(|file| file.contents_utf8()).expect("the manifest names only files in the tree")
}

/// The name and the path of each file that one entry of an include path stands for.
fn expand(&(name, path): &(&str, &str)) -> Vec<(String, String)> {
    let folder = TREE.iter().find_map(|(top, dir)| dir.get_dir(path.strip_prefix(top)?));
    let Some(folder) = folder else { return vec![(name.to_owned(), path.to_owned())] };
    let files = folder.files().filter_map(|file| file.path().file_name()?.to_str());
    files.map(|file| (format!("{name}{file}"), format!("{path}{file}"))).collect()
}

impl CompilerKind {
    /// The headers that the compiler can include: the name and the text of each.
    pub fn headers(self) -> Vec<(String, &'static str)> {
        let files = self.include_path().into_iter().flat_map(|entry| expand(&entry));
        files.map(|(name, path)| (name, text(&path))).collect()
    }

    /// The C++ that the compiler reads before the user's source.
    pub fn prelude(self) -> String {
        self.prelude_files().into_iter().map(text).collect()
    }
}
