//! Writes a run's timeline for `--trace`, as Chrome's JSON trace events, which Perfetto opens.

mod layout;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::time::Duration;

use serde_json::{Map, Value, json};

use self::layout::{Extent, lay_out, microseconds};
use super::Reporter;
use super::sources::Sources;
use crate::diagnostic::Status;
use crate::protocol::{Arrow, Timeline, Track, now};
use crate::supervisor::{CaseResult, Event};

pub struct TraceReport {
    origin: Duration,
    cases: Vec<Case>,
}

struct Case {
    id: String,
    status: Status,
    worker: usize,
    timeline: Timeline,
    /// Each slice's `file:line`.
    places: Vec<Option<String>>,
}

/// A row of the trace, which Perfetto calls a thread. Cases that run at once get different rows.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row<'a> {
    track: &'a Track,
    worker: usize,
    lane: usize,
}

impl Reporter for TraceReport {
    fn observe(&mut self, event: &Event) {
        if let Event::CaseFinished(case) = event {
            self.cases.push(Case::of(case));
        }
    }
}

impl TraceReport {
    pub fn new() -> Self {
        Self { origin: now(), cases: Vec::new() }
    }

    /// Writes the trace without its closing brace, since `crate::output` appends a checksum field.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let slices = self.cases.iter();
        let slices =
            slices.flat_map(|it| it.timeline.slices.iter().map(|slice| (it.worker, slice)));
        let slices = Vec::from_iter(slices);
        let extents = lay_out(&slices, self.origin);
        let rows = slices.iter().zip(&extents).map(|(&(worker, slice), extent)| Row {
            track: &slice.track,
            worker,
            lane: extent.lane,
        });
        let mut threads: BTreeMap<Row, usize> = rows.map(|row| (row, 0)).collect();
        // Thread ids start above the process ids: Perfetto takes `tid == pid` for a main thread.
        let first = threads.keys().map(Row::process).max().unwrap_or(0) + 1;
        threads.values_mut().zip(first..).for_each(|(thread, number)| *thread = number);

        write!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        let mut events = Events { out, count: 0 };
        events.name_rows(&threads)?;
        let mut rest = &extents[..];
        for case in &self.cases {
            let own;
            (own, rest) = rest.split_at(case.timeline.slices.len());
            events.draw(case, own, &threads)?;
        }
        write!(events.out, "\n]")
    }
}

impl Case {
    fn of(case: &CaseResult) -> Self {
        let mut known = HashMap::new();
        let places = case.report_data.timeline.slices.iter().map(|slice| {
            let span = slice.span.as_ref()?;
            Some(known.entry(span).or_insert_with(|| Sources(&case.info.files).place(span)).clone())
        });
        Self {
            id: case.info.id.clone(),
            status: case.status(),
            worker: case.slot,
            timeline: case.report_data.timeline.clone(),
            places: places.collect(),
        }
    }
}

impl Row<'_> {
    fn device(&self) -> Option<usize> {
        match *self.track {
            Track::Worker => None,
            Track::Host { device } | Track::Stream { device, .. } => Some(device),
        }
    }

    fn process(&self) -> usize {
        self.device().map_or(1, |device| device + 2)
    }

    fn name(&self, has_many_workers: bool) -> String {
        let mut name = match self.track {
            Track::Worker => format!("worker {}", self.worker),
            Track::Host { .. } => "host".to_owned(),
            Track::Stream { name, .. } => name.clone(),
        };
        if self.lane > 0 {
            name += &format!(", lane {}", self.lane + 1);
        }
        if has_many_workers && *self.track != Track::Worker {
            name.insert_str(0, &format!("worker {}: ", self.worker));
        }
        name
    }
}

struct Events<'a> {
    out: &'a mut dyn Write,
    count: usize,
}

impl Events<'_> {
    fn add(&mut self, (process, thread): (usize, usize), mut event: Value) -> io::Result<()> {
        (event["pid"], event["tid"]) = (process.into(), thread.into());
        self.count += 1;
        write!(self.out, "{}\n{event}", if self.count > 1 { "," } else { "" })
    }

    fn name_rows(&mut self, threads: &BTreeMap<Row, usize>) -> io::Result<()> {
        // Brackets set each name apart from the number that Perfetto shows after it.
        let label = |kind, name: String| json!({"ph": "M", "name": kind, "args": {"name": format!("[{name}]")}});
        let devices: BTreeMap<_, _> =
            threads.keys().map(|row| (row.process(), row.device())).collect();
        for (process, device) in devices {
            let name = device.map_or("cases".to_owned(), |device| format!("device {device}"));
            self.add((process, process), label("process_name", name))?;
        }
        let has_many_workers = threads.keys().any(|row| row.worker > 0);
        threads.iter().try_for_each(|(row, &thread)| {
            self.add((row.process(), thread), label("thread_name", row.name(has_many_workers)))
        })
    }

    fn draw(
        &mut self,
        case: &Case,
        extents: &[Extent],
        threads: &BTreeMap<Row, usize>,
    ) -> io::Result<()> {
        let Timeline { slices, arrows } = &case.timeline;
        let thread_of = |at: usize| {
            let row = Row { track: &slices[at].track, worker: case.worker, lane: extents[at].lane };
            (row.process(), threads[&row])
        };
        // Perfetto drops an arrow's own arguments, so the slice at its head keeps the reason.
        let mut waits = vec![Vec::new(); slices.len()];
        for Arrow { from, to, reason } in arrows {
            waits[*to].push(format!("{}: {reason}", slices[*from].name));
        }
        for (at, (slice, waits)) in slices.iter().zip(waits).enumerate() {
            let mut args = Map::new();
            args.insert("case".to_owned(), json!(case.id));
            args.insert("status".to_owned(), json!(case.status));
            args.extend(case.places[at].iter().map(|place| ("source".to_owned(), json!(place))));
            args.extend((!waits.is_empty()).then(|| ("after".to_owned(), json!(waits))));
            let Extent { start, end, .. } = extents[at];
            let (start, length) = (microseconds(start), microseconds(end - start));
            let category = if slice.track == Track::Worker { "case" } else { "step" };
            let event = json!({
                "ph": "X", "cat": category, "name": slice.name, "ts": start, "dur": length, "args": args,
            });
            self.add(thread_of(at), event)?;
        }
        for Arrow { from, to, reason } in arrows {
            let Some([tail, head]) = extents[*from].anchors(&extents[*to]) else { continue };
            let id = self.count;
            for (phase, at, time) in [("s", *from, tail), ("f", *to, head)] {
                let event = json!({
                    "ph": phase, "cat": "edge", "name": reason, "id": id, "bp": "e", "ts": microseconds(time),
                });
                self.add(thread_of(at), event)?;
            }
        }
        Ok(())
    }
}
