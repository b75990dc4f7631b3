//! Finds and starts a liboffload of the one release whose interface hipscen knows.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::api::{Api, DeviceHandle, Plugin};
use super::sys::OL_DEVICE_INFO_DRIVER_VERSION;
use crate::device::Unavailable;
use crate::device::gpu::{OpenLibrary, Search, SearchError, open_library};

const STEM: &str = "libLLVMOffload";
const VARIABLE: &str = "HIPSCEN_OFFLOAD_LIBRARY";
const INSTALL: &str = "install LLVM 22's liboffload (`liboffload-22` on Debian)";

/// The LLVM release that `sys` was generated from. Other releases change signatures and constants
/// under the same names, and the library's own version, 0.0.1, does not tell them apart.
const CHECKED: [u32; 2] = [22, 1];
/// The major versions that are searched for if 22 is absent, only to say why they are refused.
const OTHER_MAJORS: RangeInclusive<u32> = 20..=39;

pub struct Runtime {
    pub api: &'static Api,
    /// LLVM's version.
    pub version: [u32; 3],
    pub host: DeviceHandle,
    pub gpus: Vec<(Plugin, DeviceHandle)>,
    path: PathBuf,
}

impl Runtime {
    pub fn start() -> Result<Self, Unavailable> {
        let OpenLibrary { library, path } = find()?;
        let path = path.canonicalize().unwrap_or(path);
        // Even `olInit` differs between releases, so the file's name is checked before any call.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let suffix = name.strip_prefix(STEM).and_then(|rest| rest.strip_prefix(".so."));
        checked_version(&path, suffix)?;

        let failed = |error| broken(&path, error);
        // SAFETY: the file's name shows it to be the release that `sys` was generated from.
        let api = &*Box::leak(Box::new(unsafe { Api::start(library) }.map_err(failed)?));
        let (mut host, mut gpus) = (None, Vec::new());
        for device in api.devices().map_err(failed)? {
            match api.plugin(device).map_err(failed)? {
                Some(plugin) => gpus.push((plugin, device)),
                None => host = Some(device),
            }
        }
        let host = host.ok_or_else(|| broken(&path, "it lists no host device"))?;
        let version = api.text(host, OL_DEVICE_INFO_DRIVER_VERSION).map_err(failed)?;
        Ok(Self { api, version: checked_version(&path, Some(&version))?, host, gpus, path })
    }

    pub fn broken(&self, symptom: impl Display) -> Unavailable {
        broken(&self.path, symptom)
    }

    pub fn no_gpu(&self) -> Unavailable {
        Unavailable {
            broken: false,
            reason: format!("{} lists no GPU", self.path.display()),
            help: "its plugins need the loader to find `libcuda.so` or `libhsa-runtime64.so`; \
                   `--backend offload-host` needs no GPU"
                .to_owned(),
        }
    }
}

fn find() -> Result<OpenLibrary, Unavailable> {
    let search = |majors| Search {
        stem: STEM,
        variable: VARIABLE,
        install: INSTALL,
        root_variables: &[],
        usual_roots: &["/usr/lib/llvm-22", "/usr/lib64/llvm22", "/usr/local", "/usr"],
        majors,
    };
    let checked = search(CHECKED[0]..=CHECKED[0]);
    let found = match checked.open(None) {
        Err(SearchError::Absent) => by_soname().or_else(|| search(OTHER_MAJORS).open(None).ok()),
        Err(error) => return Err(checked.explain(error, true)),
        Ok(found) => Some(found),
    };
    found.ok_or_else(|| checked.explain(SearchError::Absent, true))
}

/// Opens the library by its soname, which has a minor version that `Search` does not try.
fn by_soname() -> Option<OpenLibrary> {
    let [major, minor] = CHECKED;
    open_library(Path::new(&format!("{STEM}.so.{major}.{minor}"))).ok()
}

fn checked_version(path: &Path, version: Option<&str>) -> Result<[u32; 3], Unavailable> {
    let leading_number =
        |part: &str| part.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let mut parts = version.unwrap_or_default().split('.').map(leading_number);
    let [major, minor, patch] = std::array::from_fn(|_| parts.next().flatten());
    let [checked_major, checked_minor] = CHECKED;
    if [major, minor] == CHECKED.map(Some) {
        return Ok([checked_major, checked_minor, patch.unwrap_or(0)]);
    }
    let finding = match version {
        Some(version) => format!("is from LLVM {version}"),
        None => format!("is not named {STEM}.so.VERSION, so its version is unknown"),
    };
    Err(Unavailable {
        broken: true,
        reason: format!(
            "{} {finding}; liboffload's interface changes between releases, and hipscen knows \
             only that of LLVM {checked_major}.{checked_minor}",
            path.display()
        ),
        help: format!("{INSTALL}, or name it in {VARIABLE}"),
    })
}

fn broken(path: &Path, symptom: impl Display) -> Unavailable {
    Unavailable {
        broken: true,
        reason: format!("{} does not start: {symptom}", path.display()),
        help: format!("check the GPU's driver, or name another library in {VARIABLE}"),
    }
}

#[test]
fn only_the_checked_release_is_accepted() {
    let version = |text| checked_version(Path::new("library"), text).ok();
    assert_eq!(version(Some("22.1")), Some([22, 1, 0]));
    assert_eq!(version(Some("22.1.8-rc2")), Some([22, 1, 8]));
    for other in ["21.1", "22.0git", "22.10", "22", "23.1", "", "22.x"] {
        assert_eq!(version(Some(other)), None, "{other}");
    }
    assert_eq!(version(None), None);
}
