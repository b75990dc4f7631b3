//! A planned case to its program.

use super::compile::Products;
use super::job::Bench;
use crate::device::Backend;
use crate::diagnostic::Diagnostic;
use crate::export::{Language, Subject, export};
use crate::module::Request;
use crate::plan::Plan;
use crate::protocol::Message;
use crate::scenario;
use crate::scenario::{Making, Unit};
use crate::spec::Spec;

impl<B: Backend> Bench<'_, B> {
    pub fn export(
        &self,
        spec: &Spec,
        (plan, products): (&Plan, &Products),
        language: Option<Language>,
    ) -> Result<(), Vec<Diagnostic>> {
        let (case, machine) = (&self.job.case, &self.machine()?);
        let limits =
            &scenario::opening(spec, case, &self.select(spec, machine, &[])?, self)?.limits;
        let assembly = &|unit: &Unit, request: &Request| {
            let offline = matches!(unit.making, Making::Compiled { offline: true, .. });
            self.verdict(unit, request, offline, None).ok()?.ok()?.assembly.clone()
        };
        let images = &products.images;
        let subject = Subject { spec, case, plan, images, machine, limits, language, assembly };
        let (program, warnings) = export(&subject)?;
        warnings.into_iter().for_each(|warning| self.uplink.report(warning));
        self.uplink.send(&Message::Exported(program));
        Ok(())
    }
}
