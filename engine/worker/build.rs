//! `hipscen build`: compiles a case's modules ahead of time, for targets on other machines.

use super::compile::compile_all;
use super::{JobContext, setup};
use crate::device::Backend;
use crate::diagnostic::Diagnostic;
use crate::scenario::{self, Machine, UnitKind};
use crate::target::{BackendKind, Target};

/// Builds for each target. A skip is reported only if the case was built for none of them.
pub fn build(context: &JobContext<impl Backend>) -> Result<(), Vec<Diagnostic>> {
    let targets = &context.job.options.targets;
    let failures = Vec::from_iter(targets.iter().filter_map(|it| build_for(context, it).err()));
    let built_some = failures.len() < targets.len();
    let excuse = |finding| setup::excuse_missing_file(finding, context.spec);
    let findings = failures.into_iter().flatten().map(excuse);
    let findings = Vec::from_iter(findings.filter(|finding| finding.is_error() || !built_some));
    if findings.is_empty() { Ok(()) } else { Err(findings) }
}

fn build_for(context: &JobContext<impl Backend>, target: &Target) -> Result<(), Vec<Diagnostic>> {
    let JobContext { job, spec, backend, environment, .. } = *context;
    let machine = machine_for(target, backend);
    let (devices, overrides) = (context.select(&machine, &[])?, context.overrides());
    let mut units = scenario::units_to_build(spec, &job.case, &devices, overrides, environment)?;
    units.retain(|unit| matches!(unit.kind, UnitKind::Compiled { .. }));
    compile_all(context, &units).map(drop)
}

/// Describes a machine whose devices have this target. The other fields come from the CPU backend,
/// on which a build runs, and a spec may not read them during a build.
fn machine_for(target: &Target, backend: &impl Backend) -> Machine {
    let mut machine = Machine { is_build_target: true, ..super::machine(backend) };
    if let Some(vendor) = target.vendor() {
        machine.runtime.backend = BackendKind::of(vendor);
    }
    for device in &mut machine.devices {
        device.arch = target.processor().to_owned();
        device.target = target.to_owned();
        device.warp_size = target.warp_size().unwrap_or(device.warp_size);
    }
    machine
}
