//! A case to its plan: choose devices, resolve, compile, order.

use std::sync::Arc;

use super::Uplink;
use super::compile::compile;
use super::outside::ThisMachine;
use crate::device::Backend;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::kernel::{Cache, Image};
use crate::plan::{self, Allotment, Machine, Plan, Scenario};
use crate::run::protocol::Job;
use crate::spec::{Feature, Spec};

/// The plan, with an image for each of its units.
pub fn plan<B: Backend>(
    job: &Job,
    backend: &B,
    machine: &Machine,
    cache: &Cache,
    uplink: &Uplink,
) -> Result<(Plan, Vec<Arc<Image>>), Vec<Diagnostic>> {
    let spec = Spec::from_files(&job.case.files)?;
    // What a case uses shows only once it has devices. If they lack it, it chooses again.
    let mut used = Vec::new();
    loop {
        uplink.stage("planning", None);
        let allotment = plan::select(&spec, &job.case, machine, job.devices, &used, &ThisMachine)?;
        let scenario = plan::resolve(&spec, &job.case, &allotment, &ThisMachine)?;
        let images = compile(&scenario.units, backend, cache, uplink)?;
        let lacking = lacking(&scenario, &images, &allotment);
        uplink.stage("planning", None);
        let plan = Plan::new(scenario, &images)?;
        match lacking {
            Some(feature) if !used.contains(&feature) => used.push(feature),
            _ => return Ok((plan, images)),
        }
    }
}

/// A feature that the scenario plainly uses, on a device that does not have it.
fn lacking(
    scenario: &Scenario,
    images: &[Arc<Image>],
    allotment: &Allotment,
) -> Option<Spanned<Feature>> {
    let silenced = (scenario.loads.iter())
        .find(|load| images[load.unit].prints && !allotment.has(load.device, Feature::Printf))
        .map(|load| Spanned::new(Feature::Printf, scenario.units[load.unit].span.clone()));
    let unreachable = (scenario.peer_arguments())
        .find(|(device, region)| {
            !allotment.can_reach(*device, scenario.buffers[region.buffer].device)
        })
        .map(|(_, region)| Spanned::new(Feature::PeerAccess, region.span.clone()));
    silenced.or(unreachable)
}
