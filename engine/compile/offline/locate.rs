//! Finds an offline compiler (hipcc, nvcc or clang), and the headers and libraries that go with it.

use std::collections::BTreeSet;
use std::env::split_paths;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::compile::host::toolchain::{Toolchain, newest_clang};
use crate::compile::installation::device_libraries;
use crate::include::CompilerKind;
use crate::target::Vendor;

pub type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoCompiler {
    #[error("{variable} is `{value}`, which is not a program that can be run")]
    Misnamed { variable: &'static str, value: String },
    #[error(
        "none of hipcc, amdclang++ and clang++ was found: install ROCm's hipcc, or the packages \
         clang-22 and lld-22, or name a compiler in HIPSCEN_HIPCC"
    )]
    NoneForAmd,
    #[error(
        "neither nvcc nor clang++ was found: install the package cuda-nvcc and set CUDA_HOME, or \
         name a compiler in HIPSCEN_NVCC"
    )]
    NoneForNvidia,
}

/// The kind of command line that a compiler takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Clang,
    /// Takes clang's options, but finds ROCm for itself.
    Hipcc,
    Nvcc,
}

impl Driver {
    /// The exit statuses that mean a compile error. nvcc passes on those of the programs it runs.
    pub fn error_codes(self) -> &'static [i32] {
        match self {
            Self::Clang | Self::Hipcc => &[1],
            Self::Nvcc => &[1, 2, 255],
        }
    }
}

#[derive(Debug)]
pub struct Installation {
    pub vendor: Vendor,
    pub driver: Driver,
    pub toolchain: Toolchain,
    /// The ROCm installation that has HIP's headers, if there is one.
    pub hip_root: Option<PathBuf>,
    /// The folder of AMD's device libraries, if there is one.
    pub device_libraries: Option<PathBuf>,
}

impl Installation {
    pub fn find(vendor: Vendor, environment: Environment) -> Result<Self, NoCompiler> {
        let set = |name: &str| environment(name).filter(|value| !value.is_empty());
        let (variable, root_variables, usual_root) = match vendor {
            Vendor::Amd => ("HIPSCEN_HIPCC", ["ROCM_PATH", "HIP_PATH"], "/opt/rocm"),
            Vendor::Nvidia => ("HIPSCEN_NVCC", ["CUDA_HOME", "CUDA_PATH"], "/usr/local/cuda"),
        };
        let chosen = Vec::from_iter(root_variables.into_iter().filter_map(set).map(PathBuf::from));
        let toolchain = match set(variable) {
            Some(value) => Toolchain::named(&value).ok_or_else(|| NoCompiler::Misnamed {
                variable,
                value: value.to_string_lossy().into_owned(),
            })?,
            None => {
                let mut folders = Vec::from_iter(chosen.iter().map(|root| root.join("bin")));
                folders.extend(set("PATH").iter().flat_map(split_paths));
                folders.push(Path::new(usual_root).join("bin"));
                Toolchain { program: search(vendor, &folders)?, arguments: Vec::new() }
            }
        };

        let is_named = |name: &str| {
            let arguments = toolchain.arguments.iter().map(Path::new);
            (arguments.chain([toolchain.program.as_path()]).filter_map(Path::file_name))
                .any(|file| file.to_string_lossy().contains(name))
        };
        let driver = match vendor {
            Vendor::Amd if is_named("hipcc") => Driver::Hipcc,
            Vendor::Nvidia if !is_named("clang") => Driver::Nvcc,
            Vendor::Amd | Vendor::Nvidia => Driver::Clang,
        };
        // The folders above the compiler may be ROCm's root. `/usr` is left out, since a Linux
        // distribution's HIP works only with the clang that its hipcc runs.
        let program = toolchain.program.canonicalize().unwrap_or_default();
        let own = program.ancestors().skip(2).take(3).filter(|root| root.iter().count() > 2);
        let mut roots = chosen;
        roots.extend(own.map(Path::to_owned));
        roots.extend((driver == Driver::Clang).then(|| usual_root.into()));
        roots.retain(|_| vendor == Vendor::Amd);
        let has_headers = |root: &&PathBuf| root.join("include/hip/hip_runtime.h").is_file();
        let hip_root = roots.iter().find(has_headers).cloned();
        let device_libraries = roots.iter().find_map(|root| device_libraries(root));
        Ok(Self { vendor, driver, toolchain, hip_root, device_libraries })
    }

    /// Whether the compiler is a clang with none of the vendor's headers.
    pub fn is_bare(&self) -> bool {
        self.driver == Driver::Clang && self.hip_root.is_none()
    }

    pub fn kind(&self) -> CompilerKind {
        (if self.is_bare() { CompilerKind::Bare } else { CompilerKind::Offline })(self.vendor)
    }

    /// The compiler, and the programs and libraries that it uses. Changing one causes cache misses.
    pub fn files(&self) -> Vec<PathBuf> {
        let program = self.toolchain.program.canonicalize().unwrap_or_default();
        let tools = ["ptxas", "cudafe++", "nvcc.profile", "lld"];
        let nvvm = ["../nvvm/bin/cicc", "../nvvm/libdevice/libdevice.10.bc"];
        let mut files =
            Vec::from_iter(tools.iter().chain(&nvvm).map(|it| program.with_file_name(it)));
        files.extend(self.toolchain.files());
        if self.driver != Driver::Nvcc {
            // hipcc and amdclang++ are wrappers, so the compiler proper has to be asked for.
            let target = "--offload-arch=gfx900";
            let hint = if self.driver == Driver::Hipcc { &[target][..] } else { &[] };
            let parts = ["clang", "lld", "ptxas"].map(|name| self.toolchain.subprogram(name, hint));
            let files_of = |program| Toolchain { program, arguments: Vec::new() }.files();
            files.extend(parts.into_iter().flatten().flat_map(files_of));
        }
        let libraries = self.device_libraries.iter().filter_map(|folder| folder.read_dir().ok());
        files.extend(libraries.flatten().flatten().map(|entry| entry.path()));
        let files = BTreeSet::from_iter(files.iter().filter_map(|file| file.canonicalize().ok()));
        files.into_iter().collect()
    }
}

fn search(vendor: Vendor, folders: &[PathBuf]) -> Result<PathBuf, NoCompiler> {
    let runnable = |name: &str| folders.iter().find_map(|at| which::which(at.join(name)).ok());
    let (vendors, none): (&[_], _) = match vendor {
        Vendor::Amd => (&["hipcc", "amdclang++"], NoCompiler::NoneForAmd),
        Vendor::Nvidia => (&["nvcc"], NoCompiler::NoneForNvidia),
    };
    vendors.iter().find_map(|name| runnable(name)).or_else(|| newest_clang(folders)).ok_or(none)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn the_vendors_compiler_comes_before_the_newest_clang() {
        let folder = tempfile::tempdir().unwrap();
        let folders = [folder.path().to_owned()];
        assert_eq!(search(Vendor::Amd, &folders), Err(NoCompiler::NoneForAmd));
        for name in ["clang++", "clang++-9", "clang++-22", "amdclang++", "hipcc"] {
            let path = folder.path().join(name);
            fs::write(&path, "").unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
            assert_eq!(search(Vendor::Amd, &folders), Ok(path));
        }
        assert!(search(Vendor::Nvidia, &folders).unwrap().ends_with("clang++-22"));
    }

    #[test]
    fn a_misnamed_compiler_is_not_replaced_by_another() {
        let environment = |name: &str| (name == "HIPSCEN_NVCC").then(|| "missing-compiler".into());
        let error = Installation::find(Vendor::Nvidia, &environment).unwrap_err();
        assert!(matches!(error, NoCompiler::Misnamed { variable: "HIPSCEN_NVCC", .. }));
    }
}
