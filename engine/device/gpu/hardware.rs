//! Explains why a runtime sees no GPU: none is fitted, the user hid them, or something is wrong.

use std::fs;
use std::path::Path;

use rustix::fs::{Access, access};

use crate::device::Unavailable;
use crate::target::Vendor;

/// What the machine shows of one vendor's GPUs, without its runtime.
#[derive(Debug)]
pub struct Hardware {
    vendor: Vendor,
    is_on_bus: bool,
    node: Node,
    /// The `*_VISIBLE_DEVICES` environment variables that are set, with their values.
    filters: Vec<(&'static str, String)>,
}

/// The state of the kernel driver's device file.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Node {
    Missing,
    Denied,
    Usable,
}

impl Hardware {
    pub fn probe(vendor: Vendor) -> Self {
        let node = match access(node_path(vendor), Access::READ_OK | Access::WRITE_OK) {
            Ok(()) => Node::Usable,
            Err(rustix::io::Errno::NOENT) => Node::Missing,
            Err(_) => Node::Denied,
        };
        let variables: &[_] = match vendor {
            Vendor::Amd => &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
            Vendor::Nvidia => &["CUDA_VISIBLE_DEVICES"],
        };
        let filters =
            variables.iter().filter_map(|&name| Some((name, std::env::var(name).ok()?))).collect();
        let is_on_bus = is_on_bus(vendor, Path::new("/sys/bus/pci/devices"));
        Self { vendor, is_on_bus, node, filters }
    }

    pub fn is_present(&self) -> bool {
        self.is_on_bus || self.node != Node::Missing
    }

    /// Explains that the runtime at `library` found no device, and said `symptom`.
    pub fn explain_no_device(&self, library: &Path, symptom: &str) -> Unavailable {
        let (name, node) = (self.vendor, node_path(self.vendor));
        let hiding = self.filters.iter().find(|(_, value)| matches!(value.trim(), "" | "-1"));
        let (broken, cause, help) = if !self.is_present() {
            let help = format!("run on a machine with an {name} GPU, or use `--backend cpu`");
            (false, "this machine has none".to_owned(), help)
        } else if let Some((variable, _)) = hiding {
            (false, format!("{variable} hides them all"), format!("unset {variable}"))
        } else if self.node == Node::Missing {
            let help = format!("load the kernel driver, or give the container {node}");
            (true, format!("one is fitted, but {node} is missing"), help)
        } else if self.node == Node::Denied {
            let help = format!("join the group that owns {node}, and log in again");
            (true, format!("this user may not open {node}"), help)
        } else if let Some((variable, value)) = self.filters.first() {
            let help = format!("make {variable} name a GPU of this machine, or unset it");
            (true, format!("{variable} is {value:?}"), help)
        } else {
            let help = "check that this runtime supports the GPU and its kernel driver, and that \
                        this process may open the GPU's device files";
            (true, format!("{node} is there"), help.to_owned())
        };
        let reason = format!("{} finds no {name} GPU ({symptom}): {cause}", library.display());
        Unavailable { broken, reason, help }
    }
}

/// The kernel driver's version. NVIDIA's runtime, at `library`, has that version in its file name.
pub fn driver_version(vendor: Vendor, library: &Path) -> Option<String> {
    let read = |path| fs::read_to_string(path).ok().map(|text| text.trim().to_owned());
    match vendor {
        Vendor::Nvidia => read("/sys/module/nvidia/version").or_else(|| {
            let library = library.canonicalize().ok()?;
            let version = library.file_name()?.to_str()?.strip_prefix("libcuda.so.")?;
            version.contains('.').then(|| version.to_owned())
        }),
        // The amdgpu driver that comes with Linux has no version of its own.
        Vendor::Amd => read("/sys/module/amdgpu/version").or_else(|| {
            let linux = read("/proc/sys/kernel/osrelease")?;
            Path::new("/sys/module/amdgpu").exists().then(|| format!("Linux {linux}"))
        }),
    }
}

fn node_path(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Amd => "/dev/kfd",
        Vendor::Nvidia => "/dev/nvidiactl",
    }
}

fn is_on_bus(vendor: Vendor, devices: &Path) -> bool {
    const DISPLAY_CLASS: &str = "0x03";
    const ACCELERATOR_CLASS: &str = "0x12";
    let id = match vendor {
        Vendor::Amd => "0x1002",
        Vendor::Nvidia => "0x10de",
    };
    devices.read_dir().into_iter().flatten().flatten().any(|device| {
        let starts = |file, prefix| {
            fs::read_to_string(device.path().join(file)).is_ok_and(|text| text.starts_with(prefix))
        };
        starts("vendor", id)
            && (starts("class", DISPLAY_CLASS) || starts("class", ACCELERATOR_CLASS))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hardware_that_should_work_is_broken() {
        for (is_on_bus, node, filter, broken, words) in [
            (false, Node::Missing, None, false, "this machine has none"),
            (true, Node::Usable, Some(""), false, "HIP_VISIBLE_DEVICES hides them all"),
            (true, Node::Usable, Some("7"), true, "HIP_VISIBLE_DEVICES is \"7\""),
            (true, Node::Missing, None, true, "/dev/kfd is missing"),
            (false, Node::Denied, None, true, "may not open /dev/kfd"),
            (true, Node::Usable, None, true, "/dev/kfd is there"),
        ] {
            let filters = Vec::from_iter(filter.map(|value| ("HIP_VISIBLE_DEVICES", value.into())));
            let hardware = Hardware { vendor: Vendor::Amd, is_on_bus, node, filters };
            let why = hardware.explain_no_device(Path::new("libamdhip64.so"), "no device");
            assert_eq!(why.broken, broken, "{why}");
            assert!(why.reason.contains(words), "{why}");
        }
    }

    #[test]
    fn a_vendors_other_devices_are_not_gpus() {
        let bus = tempfile::tempdir().unwrap();
        for (slot, vendor, class) in
            [("a", "0x10de\n", "0x040300\n"), ("b", "0x1002\n", "0x120000\n")]
        {
            let device = bus.path().join(slot);
            fs::create_dir(&device).unwrap();
            fs::write(device.join("vendor"), vendor).unwrap();
            fs::write(device.join("class"), class).unwrap();
        }
        assert!(is_on_bus(Vendor::Amd, bus.path()));
        assert!(!is_on_bus(Vendor::Nvidia, bus.path()));
    }
}
