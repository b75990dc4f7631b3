//! The devices that a worker has, and those that a case is given.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::device::{DeviceFacts, RuntimeFacts};
use crate::expr::{Value, version_number};
use crate::spec::{Feature, Word};

/// What a worker announces at its start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub runtime: RuntimeFacts,
    pub devices: Vec<DeviceFacts>,
}

impl Machine {
    /// The CPU makes as many devices as are asked of it.
    pub fn is_cpu(&self) -> bool {
        self.runtime.backend == "cpu"
    }

    /// Logical devices on one physical device always can.
    pub(super) fn can_reach(&self, from: usize, to: usize) -> bool {
        from == to || self.devices[from].peers.contains(&to)
    }
}

/// A case's logical devices.
#[derive(Clone, Debug)]
pub struct Allotment<'a> {
    pub machine: &'a Machine,
    /// The physical device under each.
    pub ordinals: Vec<usize>,
}

impl Allotment<'_> {
    pub fn facts(&self, device: usize) -> &DeviceFacts {
        &self.machine.devices[self.ordinals[device]]
    }

    pub fn can_reach(&self, from: usize, to: usize) -> bool {
        self.machine.can_reach(self.ordinals[from], self.ordinals[to])
    }

    pub fn has(&self, device: usize, feature: Feature) -> bool {
        let facts = self.facts(device);
        let count = self.ordinals.len();
        match feature {
            Feature::Kernels => true,
            Feature::Printf => facts.printf,
            Feature::PeerAccess => count > 1 && (0..count).all(|to| self.can_reach(device, to)),
            Feature::ManagedMemory => facts.managed_memory,
            Feature::CooperativeLaunch => facts.cooperative_launch,
            Feature::HostNativeAtomics => facts.host_native_atomics,
            // No backend offers these, whatever its hardware could do.
            Feature::Graphs | Feature::GenericTargets | Feature::Coverage => false,
        }
    }

    /// What `runtime` is in an expression.
    pub(super) fn runtime_value(&self) -> Value {
        table([("version", Value::Int(version_number(self.machine.runtime.version)))])
    }

    /// What `device` is in an expression.
    pub(super) fn device_value(&self, device: usize) -> Value {
        let facts = self.facts(device);
        let number = |value: u32| Value::Int(value.into());
        let bytes = |value: u64| Value::Int(value.cast_signed());
        let properties = [
            ("name", Value::Text(facts.name.as_str().into())),
            ("arch", Value::Text(facts.arch.as_str().into())),
            ("total_global_mem", bytes(facts.total_global_mem)),
            ("shared_mem_per_block", bytes(facts.shared_mem_per_block)),
            ("multi_processor_count", number(facts.multi_processor_count)),
            ("clock_rate", number(facts.clock_rate)),
            ("warp_size", number(facts.warp_size)),
            ("max_threads_per_block", number(facts.max_threads_per_block)),
            ("max_threads_dim", Value::Array(facts.max_threads_dim.map(number).into())),
            ("max_grid_size", Value::Array(facts.max_grid_size.map(number).into())),
        ];
        let features = (Feature::NAMES.iter())
            .map(|&(name, feature)| (name, Value::Bool(self.has(device, feature))));
        table(properties.into_iter().chain(features))
    }
}

fn table<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::Table(Arc::new(
        fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
    ))
}
