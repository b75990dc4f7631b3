//! Finds the features that a scenario uses, which it requires even if `[requires]` omits them.

use std::sync::Arc;

use super::{Action, Assignment, Op, Scenario, Unit, UnitKind};
use crate::diagnostic::{Span, Spanned};
use crate::module::Image;
use crate::spec::{Feature, Memory};

impl Assignment<'_> {
    /// The first feature that `scenario` uses on a device that lacks it. `images` holds the code of
    /// each unit (a module as built for one kind of device), and is empty before compiling.
    pub fn lacks(&self, scenario: &Scenario, images: &[Arc<Image>]) -> Option<Spanned<Feature>> {
        let mut uses: Vec<(usize, Feature, &Span)> = Vec::new();
        for load in &scenario.loads {
            let unit = &scenario.units[load.unit];
            let prints = images.get(load.unit).is_some_and(|image| image.prints);
            let needed = [
                (Feature::Kernels, true),
                (Feature::GenericTargets, is_generic(unit)),
                (Feature::Printf, prints),
            ];
            let needed = needed.into_iter().filter(|(_, is_used)| *is_used);
            uses.extend(needed.map(|(feature, _)| (load.device, feature, &unit.span)));
        }
        let managed = scenario.buffers.iter().filter(|buffer| buffer.memory == Memory::Managed);
        uses.extend(managed.map(|buffer| (buffer.device, Feature::ManagedMemory, &buffer.span)));
        let is_cooperative = |it: &&Action| matches!(&it.op, Op::Launch(it) if it.cooperative);
        let cooperative = scenario.actions.iter().filter(is_cooperative);
        uses.extend(cooperative.map(|it| (it.device, Feature::CooperativeLaunch, &it.span)));
        if let Some(span) = &scenario.graph_mode {
            let queued = scenario.actions.iter().filter(|action| scenario.needs_stream(&action.op));
            uses.extend(queued.map(|action| (action.device, Feature::Graphs, span)));
        }
        let lacking = uses.into_iter().find(|&(device, feature, _)| !self.has(device, feature));
        let unreachable = || {
            (scenario.peer_arguments())
                .find(|(device, region)| {
                    !self.can_reach(*device, scenario.buffers[region.buffer].device)
                })
                .map(|(device, region)| (device, Feature::PeerAccess, &region.span))
        };
        lacking.or_else(unreachable).map(|(_, feature, span)| Spanned::new(feature, span.clone()))
    }
}

/// Whether the unit has a target such as `gfx11-generic`, and no step expects its load to fail.
fn is_generic(unit: &Unit) -> bool {
    let UnitKind::Compiled { targets, .. } = &unit.kind else { return false };
    !unit.may_not_load && targets.iter().any(|target| target.is_generic())
}
