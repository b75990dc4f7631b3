//! When steps ran, by their devices' own clocks.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;
use std::time::Duration;

use petgraph::graph::NodeIndex;

use super::Devices;
use crate::device::{Device, Error, ErrorKind, StreamKind};
use crate::plan::{Plan, Timing};
use crate::protocol::now;

/// A trace holds no more of one case's steps. Each costs two events.
pub const MAX_TRACED: usize = 20_000;

#[derive(Clone, Copy)]
pub struct Interval {
    /// On the clock of [`now`].
    pub start: Duration,
    pub length: Duration,
}

/// It is empty, and costs nothing, unless a check or a trace wants a time.
pub struct Timers<'a, D: Device> {
    plan: &'a Plan,
    devices: &'a Devices<D>,
    /// By device: a timer from before the steps, and the host's time at that moment.
    origins: HashMap<usize, (D::Event, Duration)>,
    /// A start and an end for each step. The replays of a graph's step share theirs.
    pairs: Vec<[D::Event; 2]>,
    pair_of: HashMap<NodeIndex, usize>,
    intervals: HashMap<NodeIndex, OnceLock<Interval>>,
}

impl<'a, D: Device> Timers<'a, D> {
    pub fn new(plan: &'a Plan, devices: &'a Devices<D>) -> Self {
        let (origins, pairs, pair_of, intervals) = Default::default();
        Self { plan, devices, origins, pairs, pair_of, intervals }
    }

    /// Times the steps that a check asks about.
    pub fn add_checked(&mut self) -> Result<(), Error> {
        let checked = self.plan.gauges.timings.values().flat_map(Timing::actions);
        self.add(checked.map(NodeIndex::new).collect())
    }

    /// On a backend with no timers, a trace has only what the host does.
    pub fn add_traced(&mut self) -> Result<(), Error> {
        // To read each replay's timers, the host would wait where the spec does not.
        let traced = self.plan.order.iter().copied().take(MAX_TRACED);
        let traced = traced.filter(|&node| !self.plan.is_replayed_again(node));
        let (queued, direct): (BTreeSet<_>, _) = traced.partition(|&node| {
            self.plan.graph[node].stream.is_some() && self.plan.action(node).outcomes.is_none()
        });
        self.intervals.extend(direct.into_iter().map(|node| (node, OnceLock::new())));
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
            let model = self.plan.first_replay_of(node);
            if !self.pair_of.contains_key(&model) {
                self.pairs.push([device.timer()?, device.timer()?]);
                self.pair_of.insert(model, self.pairs.len() - 1);
            }
            self.pair_of.insert(node, self.pair_of[&model]);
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

    /// Does a step, between its timers or else by the host's clock, if its time is wanted.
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

    /// Takes the time of a step that is complete.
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

    /// `None` until it has been read.
    pub fn interval(&self, node: NodeIndex) -> Option<Interval> {
        self.intervals.get(&node)?.get().copied()
    }

    /// Its steps are all complete.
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
                .map(|turns| turns.iter().map(|turn| self.length_of(turn)).collect())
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

/// There is one at least.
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
