//! Creates all that a case holds on its devices, and fixes the order in which it is destroyed.

use std::collections::BTreeSet;
use std::ops::Range;

use petgraph::graph::NodeIndex;

use super::modules::Modules;
use super::streams::Streams;
use super::timers::Timers;
use super::{Buffers, Devices, Fallible, PlannedCase, contents, device_failure};
use crate::device::{Address, Backend, Device};
use crate::plan::Plan;
use crate::scenario::{Buffer, Scenario, shared_variable_error};

/// All that a case holds on its devices. The fields drop in this order, which a runtime may need.
pub struct Resources<'a, D: Device> {
    pub plan: &'a Plan,
    pub devices: &'a Devices<D>,
    pub buffers: Buffers<'a, D>,
    pub timers: Timers<'a, D>,
    pub streams: Streams<'a, D>,
    pub modules: Modules<'a, D>,
    _peer_links: Vec<D::PeerLink>,
}

impl<'a, D: Device> Resources<'a, D> {
    /// Creates everything before the first step, since a runtime may synchronise to create it.
    pub fn create(
        &PlannedCase { job, plan, images, .. }: &PlannedCase<'a, impl Backend>,
        devices: &'a Devices<D>,
        markers: &[Vec<NodeIndex>],
    ) -> Fallible<Self> {
        // The links are declared first so that they drop last after an error too.
        let mut links = Vec::new();
        let modules = Modules::load(&plan.scenario, images, devices)?;
        let streams = Streams::create(plan, devices, markers)
            .map_err(|error| device_failure(&error, "making streams and events", None))?;
        link_peers(&plan.scenario, devices, &mut links)?;
        let buffers = Buffers::new(&plan.scenario, devices);
        create_buffers(plan, &buffers, &modules)?;
        let timers = Timers::create(plan, devices, job.options.trace)
            .map_err(|error| device_failure(&error, "making timers", None))?;
        Ok(Self { plan, devices, buffers, timers, streams, modules, _peer_links: links })
    }

    pub fn device_of(&self, node: NodeIndex) -> &'a D {
        &self.devices[&self.plan.action(node).device]
    }
}

/// Enables peer access wherever a kernel can reach another device's buffer.
fn link_peers<D: Device>(
    scenario: &Scenario,
    devices: &Devices<D>,
    links: &mut Vec<D::PeerLink>,
) -> Fallible {
    let mut linked = BTreeSet::new();
    for (device, region) in scenario.peer_arguments() {
        let peer = scenario.buffers[region.buffer].device;
        if linked.insert((device, peer)) {
            let failed = |error| device_failure(&error, "enabling peer access", Some(&region.span));
            links.push(devices[&device].link(&devices[&peer]).map_err(failed)?);
        }
    }
    Ok(())
}

/// Creates the buffers that exist before the first step. All get their addresses before any is
/// initialised, since one may hold a pointer to another.
fn create_buffers<D: Device>(plan: &Plan, buffers: &Buffers<D>, modules: &Modules<D>) -> Fallible {
    let all = plan.scenario.buffers.iter().enumerate();
    let mut first = all.filter(|(id, buffer)| plan.from_start[*id] && buffer.parent().is_none());
    let mut variables: Vec<(&Buffer, Range<Address>)> = Vec::new();
    for (id, buffer) in first.clone() {
        let Some(symbol) = buffer.symbol else {
            buffers.allocate(id).map_err(|error| buffers.failure(id, "allocating", &error))?;
            continue;
        };
        let start = modules.variable_address(buffer, symbol)?;
        let end = start + buffer.bytes() as Address;
        // C++ can name one variable in several ways. Two buffers for it are refused, because the
        // planner would not order the steps that use one against those that use the other.
        let mut alike = variables.iter().filter(|(other, _)| other.device == buffer.device);
        if let Some((other, _)) = alike.find(|(_, taken)| taken.start < end && start < taken.end) {
            return Err(shared_variable_error(&buffer.span, &other.span));
        }
        variables.push((buffer, start..end));
        buffers.set_base(id, start);
    }
    first.try_for_each(|(id, _)| contents::initialise(buffers, id))
}
