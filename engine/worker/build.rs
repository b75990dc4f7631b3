//! `hipscen build`: a case's modules, for machines that are not this one.

use super::job::Bench;
use super::machine;
use crate::device::Backend;
use crate::diagnostic::Diagnostic;
use crate::scenario;
use crate::scenario::{Machine, Making};
use crate::spec::Spec;
use crate::target::BackendKind;
use crate::target::Target;

impl<B: Backend> Bench<'_, B> {
    /// A case is skipped only if it is for none of the targets.
    pub fn build(&self, spec: &Spec) -> Result<(), Vec<Diagnostic>> {
        let results = self.job.targets.iter().map(|target| self.build_for(spec, target));
        let failures: Vec<Vec<Diagnostic>> = results.filter_map(Result::err).collect();
        let built_some = failures.len() < self.job.targets.len();
        let findings =
            failures.into_iter().flatten().map(|finding| self.unless_made_later(finding, spec));
        let findings: Vec<_> =
            findings.filter(|finding| finding.is_error() || !built_some).collect();
        if findings.is_empty() { Ok(()) } else { Err(findings) }
    }

    fn build_for(&self, spec: &Spec, target: &Target) -> Result<(), Vec<Diagnostic>> {
        let machine = self.imagine(target);
        let allotment = self.select(spec, &machine, &[])?;
        let mut units =
            scenario::units_ahead(spec, &self.job.case, &allotment, self.overrides(), self)?;
        units.retain(|unit| matches!(unit.making, Making::Compiled { .. }));
        self.compile(&units).map(drop)
    }

    /// A build's worker has the CPU device, whose facts stand for those that no one may read.
    fn imagine(&self, target: &Target) -> Machine {
        let mut machine = Machine { is_imagined: true, ..machine(self.backend) };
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
}
