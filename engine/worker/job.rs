//! The context that every task works in, and the spec that is kept from one job to the next.

use std::sync::Arc;

use super::environment::RealEnvironment;
use crate::compile::Cache;
use crate::device::{Backend, SETTING_NAMES};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::execute::{Fallible, SupervisorLink, device_failure};
use crate::protocol::{CaseOptions, Job};
use crate::scenario::{self, Assignment, Machine, Overrides};
use crate::spec::{Feature, SourceFile, Spec};

pub struct JobContext<'a, B> {
    pub job: &'a Job,
    pub spec: &'a Spec,
    pub backend: &'a B,
    pub cache: &'a Cache,
    pub link: &'static SupervisorLink,
    pub environment: &'a RealEnvironment<'a, B>,
}

impl<B: Backend> JobContext<'_, B> {
    /// Describes the devices. Reading their settings creates a GPU context on each, so that is done
    /// only if the spec's text may name a setting.
    pub fn machine(&self) -> Fallible<Machine> {
        let mut fields = SETTING_NAMES.iter().chain(&["${"]);
        if !fields.any(|field| self.job.case.mentions(&format!(".{field}"))) {
            return Ok(super::machine(self.backend));
        }
        super::machine_with_settings(self.backend, &[])
            .map_err(|error| device_failure(&error, "reading a device's settings", None))
    }

    /// Chooses devices that have what the spec requires, and the `used` features too.
    pub fn select<'m>(
        &self,
        machine: &'m Machine,
        used: &[Spanned<Feature>],
    ) -> Fallible<Assignment<'m>> {
        let Job { case, options, .. } = self.job;
        scenario::select(self.spec, case, machine, options.devices, used, self.environment)
    }

    pub fn overrides(&self) -> Overrides {
        let CaseOptions { mode, coverage: covers_all, no_guards, sanitize, .. } = self.job.options;
        let filler = self.job.variation.filler;
        Overrides { mode, covers_all, drops_guards: no_guards, filler, sanitizes: sanitize }
    }
}

/// Caches the previous job's spec: its cases come in a row, and a long matrix is slow to decode.
#[derive(Default)]
pub struct LastSpec(Option<(Arc<[SourceFile]>, Spec)>);

impl LastSpec {
    pub fn decode(&mut self, files: &Arc<[SourceFile]>) -> Result<&Spec, Vec<Diagnostic>> {
        let same = self.0.take().filter(|(known, _)| known == files);
        let spec = same.map_or_else(|| Spec::from_files(files), |(_, spec)| Ok(spec))?;
        Ok(&self.0.insert((Arc::clone(files), spec)).1)
    }
}
