//! The devices that a worker has, those that a case is given, and their names in expressions.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::device::{DeviceFacts, Property, RuntimeFacts};
use crate::diagnostic::{Cause, Code, Diagnostic, Span};
use crate::expr::{Binding, BufferInfo, Scope, Value, version_number};
use crate::spec::{Feature, Word};

pub(super) const DEFAULT_CPU_DEVICES: usize = 2;

/// A backend's runtime and physical devices, which a worker reports when it starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub runtime: RuntimeFacts,
    pub devices: Vec<DeviceFacts>,
    /// Whether this is only a target of `hipscen build`, with no facts but `arch` and `warp_size`.
    pub is_build_target: bool,
    /// How far a case's list of GPUs is rotated, so that concurrent cases start on different GPUs.
    pub rotation: usize,
}

impl Machine {
    /// Whether the backend has no GPUs, and so makes as many devices as a case asks for.
    pub fn is_cpu(&self) -> bool {
        !self.runtime.backend.row().has_gpus
    }

    /// Whether a kernel on the physical device `from` can use the memory of `to`.
    pub(super) fn can_reach(&self, from: usize, to: usize) -> bool {
        from == to || self.devices[from].peers.contains(&to)
    }
}

/// The physical devices that are assigned to a case's logical devices.
#[derive(Clone, Debug)]
pub struct Assignment<'a> {
    pub machine: &'a Machine,
    /// The least number of devices that the spec asks for.
    pub least: usize,
    /// The physical device under each logical one.
    pub ordinals: Vec<usize>,
}

impl Assignment<'_> {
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
            Feature::Kernels => facts.kernels,
            Feature::GenericTargets => facts.generic_targets,
            Feature::Printf => facts.printf,
            Feature::PeerAccess => count > 1 && (0..count).all(|to| self.can_reach(device, to)),
            Feature::ManagedMemory => facts.managed_memory,
            Feature::CooperativeLaunch => facts.cooperative_launch,
            Feature::HostNativeAtomics => facts.host_native_atomics,
            Feature::Graphs => facts.graphs,
            Feature::Coverage => facts.kernels,
        }
    }

    /// The value of `runtime` in an expression.
    pub(super) fn runtime_value(&self) -> Value {
        let version = Value::Int(version_number(self.machine.runtime.version));
        table((!self.machine.is_build_target).then_some(("version", version)))
    }

    /// The value of `device` in an expression.
    pub(super) fn device_value(&self, device: usize) -> Value {
        let properties = self.facts(device).all_properties();
        let values = properties
            .iter()
            .filter_map(|(name, property)| Some((name.as_str(), value_of(property)?)));
        if self.machine.is_build_target {
            return table(values.filter(|(name, _)| matches!(*name, "arch" | "warp_size")));
        }
        let features = (Feature::VARIANTS.iter())
            .map(|&feature| (feature.name(), Value::Bool(self.has(device, feature))));
        let supported = (properties.iter()).map(|(name, property)| {
            (name.as_str(), Value::Bool(*property != Property::Unsupported))
        });
        table(values.chain(features).chain([("supports", table(supported))]))
    }
}

impl Machine {
    /// Turns the error of reading an unsupported property into a skip. Other findings are kept.
    pub fn excuse(&self, finding: Diagnostic) -> Diagnostic {
        let is_unsupported = |name: &&str| {
            let mut properties = self.devices.iter().filter_map(|d| d.properties.get(*name));
            properties.any(|property| *property == Property::Unsupported)
        };
        let Some(Cause::UnknownField { table, field }) = &finding.cause else { return finding };
        let name = Some(field.as_str()).filter(|name| table == "device" && is_unsupported(name));
        let (Some(name), Some(span)) = (name, &finding.span) else { return finding };
        let message = format!("needs `device.{name}`, which is unsupported here");
        Diagnostic::skip(Code::SkipProperty, message, span)
            .help(format!("to run the rest, give this entry `when = \"device.supports.{name}\"`"))
    }
}

fn value_of(property: &Property) -> Option<Value> {
    Some(match property {
        Property::Flag(flag) => Value::Bool(*flag),
        Property::Number(number) => i64::try_from(*number).map_or(Value::Uint(*number), Value::Int),
        Property::Triple(sizes) => Value::Array(sizes.map(|size| Value::Int(size.into())).into()),
        Property::Text(text) => Value::Text(text.as_str().into()),
        Property::Unsupported => return None,
    })
}

fn table<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value));
    Value::Table(Arc::new(fields.collect()))
}

/// The names `backend`, `runtime`, `device` and `devices`, for expressions outside any case.
pub struct MachineScope([(&'static str, Value); 4]);

impl MachineScope {
    /// One scope for each physical device in use. `count` is the value of `--devices`.
    pub fn for_each(machine: &Machine, count: Option<usize>) -> Vec<Self> {
        let physical = machine.devices.len();
        let count = count.unwrap_or(if machine.is_cpu() { DEFAULT_CPU_DEVICES } else { physical });
        let ordinals = (0..physical).cycle().take(count).collect();
        let assignment = Assignment { machine, least: 1, ordinals };
        let scope = |device| {
            Self([
                ("backend", Value::Text(machine.runtime.backend.name().into())),
                ("runtime", assignment.runtime_value()),
                ("device", assignment.device_value(device)),
                ("devices", Value::Int(count as i64)),
            ])
        };
        (0..physical.min(count)).map(scope).collect()
    }
}

impl Scope for MachineScope {
    fn lookup(&self, name: &str, _: &Span) -> Result<Option<Binding>, Diagnostic> {
        let found = self.0.iter().find(|(own, _)| *own == name);
        Ok(found.map(|(_, value)| Binding::Value(value.clone())))
    }

    fn names(&self) -> Vec<String> {
        self.0.iter().map(|(name, _)| (*name).to_owned()).collect()
    }

    fn buffer(&self, name: &str, _: Option<i64>, span: &Span) -> Result<BufferInfo, Diagnostic> {
        let error = Diagnostic::error(Code::SpecName, format!("`{name}` is not known here"));
        Err(error.at(span).help("use `backend`, `runtime`, `device` and `devices`"))
    }
}
