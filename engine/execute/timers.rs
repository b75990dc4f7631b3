//! Times steps for checks and traces: with events on a stream, or else by the host's clock.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;
use std::time::Duration;

use petgraph::graph::NodeIndex;

use super::Devices;
use crate::device::{Device, Error, ErrorKind, StreamKind};
use crate::plan::{Plan, Timing};
use crate::protocol::now;

/// The most steps of one case that a trace holds, since each costs two events.
pub const MAX_TRACED: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Interval {
    /// On the host's clock, [`now`].
    pub start: Duration,
    pub length: Duration,
}

/// A case's timers, which are events that record a time. Only a check or a trace creates any.
pub struct Timers<'a, D: Device> {
    plan: &'a Plan,
    devices: &'a Devices<D>,
    /// For each device, a timer reached before the steps, and the host's time at that moment.
    origins: HashMap<usize, (D::Event, Duration)>,
    /// A start timer and an end timer for each step. A graph's replays share them.
    pairs: Vec<[D::Event; 2]>,
    pair_of: HashMap<NodeIndex, usize>,
    intervals: HashMap<NodeIndex, OnceLock<Interval>>,
}

impl<'a, D: Device> Timers<'a, D> {
    pub fn create(plan: &'a Plan, devices: &'a Devices<D>, trace: bool) -> Result<Self, Error> {
        let (origins, pairs, pair_of, intervals) = Default::default();
        let mut timers = Self { plan, devices, origins, pairs, pair_of, intervals };
        let checked = plan.measurements.timings.values().flat_map(Timing::actions);
        timers.add(checked.map(NodeIndex::new).collect())?;
        if trace {
            timers.add_traced()?;
        }
        Ok(timers)
    }

    /// Times the steps for `--trace`. A backend with no timers traces only the host's steps.
    fn add_traced(&mut self) -> Result<(), Error> {
        // Only a graph's last replay is traced: reading the others would add waits to the case.
        let traced = self.plan.order.iter().copied().take(MAX_TRACED);
        let traced = traced.filter(|&node| !self.plan.is_replayed_again(node));
        let (queued, on_host): (BTreeSet<_>, _) = traced.partition(|&node| {
            self.plan.graph[node].stream.is_some() && self.plan.action(node).outcomes.is_none()
        });
        self.intervals.extend(on_host.into_iter().map(|node| (node, OnceLock::new())));
        self.add(queued)
            .or_else(|error| if error.kind == ErrorKind::Lacking { Ok(()) } else { Err(error) })
    }

    fn add(&mut self, nodes: BTreeSet<NodeIndex>) -> Result<(), Error> {
        for node in nodes {
            let index = self.plan.action(node).device;
            let device = &self.devices[&index];
            if let Entry::Vacant(slot) = self.origins.entry(index) {
                slot.insert(origin(device)?);
            }
            let first = self.plan.first_replay_of(node);
            if !self.pair_of.contains_key(&first) {
                self.pairs.push([device.timer()?, device.timer()?]);
                self.pair_of.insert(first, self.pairs.len() - 1);
            }
            self.pair_of.insert(node, self.pair_of[&first]);
            self.intervals.insert(node, OnceLock::new());
        }
        Ok(())
    }

    pub fn is_wanted(&self, node: NodeIndex) -> bool {
        self.intervals.contains_key(&node)
    }

    /// The timers to record before and after the step.
    pub fn of(&self, node: NodeIndex) -> Option<&[D::Event; 2]> {
        self.pair_of.get(&node).map(|&pair| &self.pairs[pair])
    }

    /// Performs a step. If its time is wanted, timers or else the host's clock measure it.
    pub fn around(
        &self,
        node: NodeIndex,
        stream: Option<&D::Stream>,
        perform: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(interval) = self.intervals.get(&node) else { return perform() };
        let device = &self.devices[&self.plan.action(node).device];
        if let (Some([start, end]), Some(stream)) = (self.of(node), stream) {
            device.record(start, stream)?;
            perform()?;
            return device.record(end, stream);
        }
        let start = now();
        let performed = perform();
        _ = interval.set(Interval { start, length: now().saturating_sub(start) });
        performed
    }

    /// Reads the timers of a step that is complete, unless they have been read before.
    pub fn read(&self, node: NodeIndex) -> Result<(), Error> {
        let (Some([start, end]), None) = (self.of(node), self.interval(node)) else {
            return Ok(());
        };
        let index = self.plan.action(node).device;
        let (device, (origin, epoch)) = (&self.devices[&index], &self.origins[&index]);
        let between = |from, to| {
            let seconds = device.seconds_between(from, to)?;
            Ok::<_, Error>(Duration::try_from_secs_f64(seconds).unwrap_or_default())
        };
        let interval =
            Interval { start: *epoch + between(origin, start)?, length: between(start, end)? };
        _ = self.intervals.get(&node).map(|slot| slot.set(interval));
        Ok(())
    }

    /// When a step ran, or `None` until that has been read.
    pub fn interval(&self, node: NodeIndex) -> Option<Interval> {
        self.intervals.get(&node)?.get().copied()
    }

    /// The time that a check asks for, of steps that are complete. A `repeat` gives its median.
    pub fn length_of(&self, timing: &Timing) -> Result<Duration, Error> {
        match timing {
            Timing::Span(actions) => {
                let nodes = || actions.iter().copied().map(NodeIndex::new);
                nodes().try_for_each(|node| self.read(node))?;
                let intervals = || nodes().filter_map(|node| self.interval(node));
                let start = intervals().map(|interval| interval.start).min().unwrap_or_default();
                let end = intervals().map(|own| own.start + own.length).max().unwrap_or_default();
                Ok(end - start)
            }
            Timing::Repeats(repeats) => (repeats.iter())
                .map(|iterations| iterations.iter().map(|it| self.length_of(it)).collect())
                .map(|lengths: Result<_, _>| lengths.map(median))
                .sum(),
        }
    }
}

fn origin<D: Device>(device: &D) -> Result<(D::Event, Duration), Error> {
    let (timer, stream) = (device.timer()?, device.stream(StreamKind::NonBlocking)?);
    device.record(&timer, &stream)?;
    device.synchronize_event(&timer)?;
    Ok((timer, now()))
}

/// Panics if `lengths` is empty.
fn median(mut lengths: Vec<Duration>) -> Duration {
    lengths.sort_unstable();
    (lengths[(lengths.len() - 1) / 2] + lengths[lengths.len() / 2]) / 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_one_or_halfway_between_the_middle_two() {
        let of = |all: &[u64]| median(all.iter().copied().map(Duration::from_millis).collect());
        assert_eq!(of(&[7]).as_millis(), 7);
        assert_eq!(of(&[900, 2, 3]).as_millis(), 3);
        assert_eq!(of(&[900, 2, 4, 1]).as_millis(), 3);
    }
}
