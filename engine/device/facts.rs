//! The facts that a backend reports: its runtime's version, and each device's properties.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::target::{BackendKind, Target};

/// The keys of every device's [`DeviceFacts::properties`].
pub const PROPERTY_NAMES: [&str; 18] = [
    "major",
    "minor",
    "gcn_arch_name",
    "shared_mem_per_multiprocessor",
    "regs_per_block",
    "memory_clock_rate",
    "memory_bus_width",
    "total_const_mem",
    "l2_cache_size",
    "max_threads_per_multi_processor",
    "concurrent_kernels",
    "cooperative_multi_device_launch",
    "pageable_memory_access",
    "concurrent_managed_access",
    "pci_domain_id",
    "pci_bus_id",
    "pci_device_id",
    "is_multi_gpu_board",
];

/// The keys of [`super::Backend::settings`]. Reading these needs a context on the device.
pub const SETTING_NAMES: [&str; 6] = [
    "flags",
    "cache_config",
    "shared_mem_config",
    "limit_stack_size",
    "limit_printf_fifo_size",
    "limit_malloc_heap_size",
];

pub type Properties = IndexMap<String, Property>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Property {
    Flag(bool),
    Number(u64),
    Triple([u32; 3]),
    Text(String),
    /// The device has no such thing, or its runtime will not say.
    Unsupported,
}

/// A property for each of `names`, in that order. Names that `known` lacks are unsupported.
pub fn in_order(
    names: &[&str],
    known: impl IntoIterator<Item = (&'static str, Property)>,
) -> Properties {
    let mut all: Properties =
        names.iter().map(|&name| (name.into(), Property::Unsupported)).collect();
    all.extend(known.into_iter().map(|(name, value)| (name.to_owned(), value)));
    debug_assert_eq!(all.len(), names.len(), "a property's name is not listed");
    all
}

/// The host's page size. rustix's `page_size` is avoided, since it crashes under valgrind.
pub static PAGE_BYTES: LazyLock<usize> = LazyLock::new(|| sysconf(libc::_SC_PAGESIZE));

/// The host's physical memory, which is the capacity of a device that is not a GPU.
pub fn host_memory_bytes() -> usize {
    sysconf(libc::_SC_PHYS_PAGES).saturating_mul(*PAGE_BYTES)
}

fn sysconf(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` takes no pointer, and only reads a setting.
    usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or_default()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuntimeFacts {
    pub backend: BackendKind,
    /// Major, minor and patch.
    pub version: [u32; 3],
    /// The kernel driver's version, where there is one and it can be told.
    pub driver: Option<String>,
}

/// One physical device. Properties have HIP's names, in bytes and kHz.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceFacts {
    pub name: String,
    /// The bare processor: `gfx942`, `sm_90`, `cpu`.
    pub arch: String,
    /// What to compile for: the processor with its features, as in `gfx942:sramecc+:xnack-`.
    pub target: Target,
    pub total_global_mem: u64,
    pub shared_mem_per_block: u64,
    pub multi_processor_count: u32,
    pub clock_rate: u32,
    pub warp_size: u32,
    pub max_threads_per_block: u32,
    pub max_threads_dim: [u32; 3],
    pub max_grid_size: [u32; 3],
    /// Whether the device runs kernels at all.
    pub kernels: bool,
    /// Whether the device loads code built for a family of processors: `gfx9-4-generic`, or PTX.
    pub generic_targets: bool,
    pub printf: bool,
    pub managed_memory: bool,
    pub cooperative_launch: bool,
    pub host_native_atomics: bool,
    #[serde(default)]
    pub graphs: bool,
    /// The other devices whose memory its kernels can use, by ordinal.
    pub peers: Vec<usize>,
    /// Each of [`PROPERTY_NAMES`], and then the settings if they have been asked for.
    pub properties: Properties,
}

impl DeviceFacts {
    /// The fields and then the properties, named as in a spec's `device.*` and `hipscen devices`.
    pub fn all_properties(&self) -> Properties {
        use Property::{Flag, Number, Text, Triple};
        let fields = [
            ("name", Text(self.name.clone())),
            ("arch", Text(self.arch.clone())),
            ("total_global_mem", Number(self.total_global_mem)),
            ("shared_mem_per_block", Number(self.shared_mem_per_block)),
            ("multi_processor_count", Number(self.multi_processor_count.into())),
            ("clock_rate", Number(self.clock_rate.into())),
            ("warp_size", Number(self.warp_size.into())),
            ("max_threads_per_block", Number(self.max_threads_per_block.into())),
            ("max_threads_dim", Triple(self.max_threads_dim)),
            ("max_grid_size", Triple(self.max_grid_size)),
            ("kernels", Flag(self.kernels)),
            ("generic_targets", Flag(self.generic_targets)),
            ("printf", Flag(self.printf)),
            ("managed_memory", Flag(self.managed_memory)),
            ("cooperative_launch", Flag(self.cooperative_launch)),
            ("host_native_atomics", Flag(self.host_native_atomics)),
        ];
        let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value));
        fields.chain(self.properties.clone()).collect()
    }
}
