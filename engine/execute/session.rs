//! All that a case holds on its devices, from setting up to the last check.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use petgraph::graph::NodeIndex;

use super::buffers::Buffers;
use super::counters::Counts;
use super::graphs::Graph;
use super::programs::Programs;
use super::progress::Progress;
use super::sanitizer::Shown;
use super::store::Readings;
use super::supervisor_link::Uplink;
use super::timers::Timers;
use super::{Devices, failure, system};
use crate::check::Judge;
use crate::device::{Address, Backend, Device, Error, ErrorKind, StreamKind};
use crate::diagnostic::Code;
use crate::diagnostic::Diagnostic;
use crate::module::Image;
use crate::os::lock;
use crate::plan::{Plan, StreamName};
use crate::protocol::{Blessing, Board, Ending, Job, Message, Sites};
use crate::scenario::{Buffer, BufferId, Making, Symbol, Unit, one_variable};
use crate::worker::Bench;

/// The watcher looks often at first, when a fault is likeliest, and then less and less.
const WATCH_INTERVALS: [Duration; 2] = [Duration::from_micros(50), Duration::from_millis(5)];

const BUFFERED_PRINTF: &str = "printf may have dropped lines: with `-mprintf-kind=buffered` it does \
                               so without an error, so no text can be shown to be absent";

/// Its fields drop in this order.
pub struct Loaded<D: Device> {
    /// By kernel.
    pub functions: Vec<D::Function>,
    pub module: D::Module,
}

pub struct Session<'a, B: Backend> {
    pub job: &'a Job,
    pub plan: &'a Plan,
    pub images: &'a [Arc<Image>],
    pub backend: &'a B,
    pub devices: &'a Devices<B::Device>,
    pub programs: &'a Programs<'a>,
    pub uplink: &'static Uplink,
    pub sites: Sites,
    pub progress: Progress<'a>,
    pub buffers: Buffers<'a, B::Device>,
    pub judge: Judge<'a>,
    /// Whether a device has returned an error, even an expected one.
    pub spent: AtomicBool,
    /// As they were at the last audit.
    counts: Mutex<Counts>,
    pub shown: Mutex<Shown>,
    markers: Vec<Vec<NodeIndex>>,
    /// By batch. They drop before the events and modules that they refer to.
    pub graphs: Vec<OnceLock<Graph<B>>>,
    pub timers: Timers<'a, B::Device>,
    pub events: HashMap<NodeIndex, <B::Device as Device>::Event>,
    pub streams: Vec<<B::Device as Device>::Stream>,
    /// By load. An error is kept for the launches that expect one.
    pub loads: Vec<Result<Loaded<B::Device>, Error>>,
    links: Vec<<B::Device as Device>::PeerLink>,
}

impl<'a, B: Backend> Session<'a, B> {
    /// Makes everything ahead of the steps, since a runtime may synchronise to make any of it.
    pub fn new(
        &Bench { job, backend, uplink, .. }: &Bench<'a, B>,
        plan: &'a Plan,
        images: &'a [Arc<Image>],
        devices: &'a Devices<B::Device>,
        programs: &'a Programs<'a>,
        (sites, site_of): (Sites, Vec<usize>),
    ) -> Result<Self, Diagnostic> {
        let board = Board::new(&uplink.board, plan.order.len()).map_err(|error| system(&error))?;
        let progress = Progress::new(plan, board, site_of);
        let mut session = Self {
            job,
            plan,
            images,
            backend,
            devices,
            programs,
            uplink,
            sites,
            markers: progress.markers(),
            progress,
            buffers: Buffers::new(&plan.scenario, devices),
            judge: Judge::new(plan, &job.variation.suspects),
            spent: AtomicBool::new(false),
            counts: Mutex::default(),
            shown: Mutex::default(),
            graphs: plan.batches.iter().map(|_| OnceLock::new()).collect(),
            timers: Timers::new(plan, devices),
            events: HashMap::new(),
            streams: Vec::new(),
            loads: Vec::new(),
            links: Vec::new(),
        };
        session.load_modules()?;
        session
            .make_queues()
            .map_err(|error| failure(&error, "making streams and events", None))?;
        session.link_peers()?;
        session.make_buffers()?;
        session.make_timers().map_err(|error| failure(&error, "making timers", None))?;
        session.make_graphs();
        Ok(session)
    }

    fn load_modules(&mut self) -> Result<(), Diagnostic> {
        for load in &self.plan.scenario.loads {
            let (device, unit) =
                (&self.devices[&load.device], &self.plan.scenario.units[load.unit]);
            let image = &self.images[load.unit];
            let loaded = device.load(image).and_then(|module| {
                let functions = image.kernels.iter().map(|kernel| device.function(&module, kernel));
                Ok(Loaded { functions: functions.collect::<Result<_, _>>()?, module })
            });
            if let Err(error) = &loaded {
                let is_images_fault =
                    matches!(error.kind, ErrorKind::NoBinary | ErrorKind::InvalidImage)
                        || matches!(unit.making, Making::Binary(_));
                if !(unit.may_not_load && is_images_fault) {
                    return Err(failure(
                        error,
                        &format!("loading `{}`", unit.name),
                        Some(&unit.span),
                    ));
                }
            }
            self.loads.push(loaded);
        }
        Ok(())
    }

    fn make_queues(&mut self) -> Result<(), Error> {
        for stream in &self.plan.streams {
            let kind = match &stream.name {
                StreamName::Named(name) if name == "null" => StreamKind::Null,
                StreamName::Named(name) if name == "per_thread" => StreamKind::PerThread,
                _ => StreamKind::NonBlocking,
            };
            self.streams.push(self.devices[&stream.device].stream(kind)?);
        }
        let signalling = self.plan.order.iter().filter(|&&node| self.plan.graph[node].signals);
        for &node in signalling.chain(self.markers.iter().flatten()).collect::<BTreeSet<_>>() {
            self.events.insert(node, self.device_of(node).event()?);
        }
        Ok(())
    }

    /// All are placed before any is filled, since one may hold another's address.
    fn make_buffers(&self) -> Result<(), Diagnostic> {
        let buffers = self.plan.scenario.buffers.iter().enumerate();
        let first =
            buffers.filter(|(id, buffer)| self.plan.from_start[*id] && buffer.parent().is_none());
        let mut variables: Vec<(&Buffer, Range<Address>)> = Vec::new();
        for (id, buffer) in first.clone() {
            match buffer.symbol {
                Some(symbol) => {
                    let start = self.find_variable(buffer, symbol)?;
                    let bytes = start..start + buffer.bytes() as Address;
                    refuse_alias(buffer, &bytes, &variables)?;
                    variables.push((buffer, bytes));
                    self.buffers.adopt(id, start);
                }
                None => self.buffers.allocate(id).map_err(|error| {
                    failure(&error, &format!("allocating `{}`", buffer.label), Some(&buffer.span))
                })?,
            }
        }
        first.into_iter().try_for_each(|(id, _)| self.buffers.initialise(id))
    }

    fn find_variable(&self, buffer: &Buffer, symbol: Symbol) -> Result<Address, Diagnostic> {
        let variable =
            &self.images[self.plan.scenario.loads[symbol.load].unit].variables[symbol.variable];
        let loaded = self.loads[symbol.load].as_ref().map_err(Error::clone);
        let (address, bytes) = loaded
            .and_then(|loaded| self.devices[&buffer.device].variable(&loaded.module, variable))
            .map_err(|error| {
                failure(&error, &format!("finding `{}`", variable.name), Some(&buffer.span))
            })?;
        if bytes == buffer.bytes() {
            return Ok(address);
        }
        // The planner does not know the size of a binary's variable.
        let message = format!(
            "`{}` has {bytes} bytes, but `{}` has {}",
            variable.name,
            buffer.label,
            buffer.bytes()
        );
        Err(Diagnostic::error(Code::PlanSymbol, message)
            .at(&buffer.span)
            .help("check its length and its type"))
    }

    fn make_timers(&mut self) -> Result<(), Error> {
        self.timers.add_checked()?;
        if self.job.trace { self.timers.add_traced() } else { Ok(()) }
    }

    fn link_peers(&mut self) -> Result<(), Diagnostic> {
        let (scenario, mut linked) = (&self.plan.scenario, BTreeSet::new());
        for (device, region) in scenario.peer_arguments() {
            let peer = scenario.buffers[region.buffer].device;
            if linked.insert((device, peer)) {
                let link = self.devices[&device].link(&self.devices[&peer]);
                self.links.push(
                    link.map_err(|e| failure(&e, "enabling peer access", Some(&region.span)))?,
                );
            }
        }
        Ok(())
    }

    pub fn device_of(&self, node: NodeIndex) -> &'a B::Device {
        &self.devices[&self.plan.action(node).device]
    }

    /// Returns when every step is complete.
    pub fn run(&self) {
        self.uplink.stage("running its steps", None);
        let busy: BTreeSet<usize> = self.plan.scenario.actions.iter().map(|a| a.device).collect();
        let (began, over) = (Instant::now(), AtomicBool::new(false));
        let took = std::thread::scope(|scope| {
            let watcher = (!self.markers.is_empty()).then(|| scope.spawn(|| self.watch(&over)));
            let relay = self.job.sanitize.then(|| scope.spawn(|| self.relay_findings(&over)));
            std::thread::scope(|submitters| {
                for &device in busy.iter().skip(1) {
                    submitters.spawn(move || self.submit_all(device));
                }
                busy.first().inspect(|&&device| self.submit_all(device));
            });
            over.store(true, Relaxed);
            watcher.iter().chain(&relay).for_each(|helper| helper.thread().unpark());
            began.elapsed()
        });
        self.uplink.send(&Message::StepsTook(took));
    }

    /// Takes steps off the board as their markers are reached. Errors are the submitters' to meet.
    fn watch(&self, over: &AtomicBool) {
        let mut pending: Vec<_> =
            self.markers.iter().map(|nodes| nodes.iter().peekable()).collect();
        let is_reached = |&&node: &&NodeIndex| {
            self.progress.is_submitted(node)
                && self.device_of(node).is_reached(&self.events[&node]).unwrap_or(false)
        };
        let [mut interval, longest] = WATCH_INTERVALS;
        while !over.load(Relaxed) {
            for markers in &mut pending {
                while let Some(&node) = markers.next_if(is_reached) {
                    self.progress.note_complete(node);
                }
            }
            std::thread::park_timeout(interval);
            interval = longest.min(interval + interval / 8);
        }
    }

    /// Judges the scenario's check with this index.
    pub fn judge(&self, index: usize, readings: &Readings<B>) {
        let check = &self.plan.scenario.checks[index];
        // A time is no result of memory, and each further reading could be the one slow by chance.
        if self.job.variation.is_repeated && check.is_only_of_time() {
            return;
        }
        let verdict = match (&self.job.variation.blessing, check.snapshot()) {
            (Some(Blessing::Propose), Some(snapshot)) => self.propose(index, snapshot, readings),
            _ => self.judge.check(index, readings),
        };
        self.send_unconfirmed();
        if let Err(finding) = verdict {
            self.uplink.report(finding);
            self.job.evidence.iter().for_each(|folder| self.keep_evidence(folder, check, readings));
        }
    }

    pub fn send_unconfirmed(&self) {
        if let Some(suspects) = self.judge.unwritten.take_unconfirmed() {
            self.uplink.send(&Message::Unconfirmed(suspects));
        }
    }

    /// Judges what no step may change: the buffer's guards, and its contents if it is an input.
    pub fn inspect(&self, buffer: BufferId) {
        let own = &self.plan.scenario.buffers[buffer];
        if !self.buffers.exists(buffer) || own.parent().is_some() {
            return;
        }
        let overruns = self.buffers.check_guards(buffer).into_iter();
        let changed = |member| self.judge.check_input(member, &Readings::new(self)).err();
        (overruns.map(|overrun| self.judge.blame_writer(overrun, buffer)))
            .chain(own.fields().chain([buffer]).filter_map(changed))
            .for_each(|finding| self.uplink.report(finding));
    }

    /// Judges all that a case is held to without asking. The devices must be idle.
    pub fn audit(&self) {
        self.sanitize();
        (0..self.plan.scenario.buffers.len()).for_each(|buffer| self.inspect(buffer));
        self.backend.flush_output();
        self.confirm_output().unwrap_or_else(|finding| self.uplink.abandon(Some(finding)));
        *lock(&self.counts) =
            self.read_counts().unwrap_or_else(|finding| self.uplink.abandon(Some(finding)));
        if self.job.trace {
            self.read_timers();
        }
    }

    /// Hands on what the last audit measured, and gives the counts. It is called once.
    pub fn publish(&self) -> Counts {
        if self.job.trace {
            self.send_timeline();
        }
        let counts = std::mem::take(&mut *lock(&self.counts));
        self.publish_counts(&counts);
        counts
    }

    /// Text cannot be judged if some of it is missing.
    fn confirm_output(&self) -> Result<(), Diagnostic> {
        let scenario = &self.plan.scenario;
        if scenario.checks.iter().all(|check| check.channel().is_none()) {
            return Ok(());
        }
        let mut texts = scenario.checks.iter().filter_map(|check| check.text());
        let forbids_output = texts.any(|text| text.channel().is_some() && text.forbids_text());
        scenario.loads.iter().zip(&self.loads).try_for_each(|(load, loaded)| {
            let Ok(Loaded { module, .. }) = loaded else { return Ok(()) };
            let Unit { span, request, .. } = &scenario.units[load.unit];
            let is_buffered = self.images[load.unit].prints
                && request.options.iter().any(|option| option == "-mprintf-kind=buffered");
            let confirmed = match is_buffered && forbids_output {
                true => Err(Error::new(ErrorKind::OutputLost, BUFFERED_PRINTF)),
                false => self.devices[&load.device].confirm_output(module),
            };
            confirmed.map_err(|error| failure(&error, "capturing the output", Some(span)))
        })
    }

    /// Judges all that is due at the end, and gives back what the case held.
    pub fn conclude(self) -> Ending {
        let scenario = &self.plan.scenario;
        self.uplink.stage("checking its results", None);
        self.audit();
        let readings = Readings::with_counts(&self, self.publish());
        let due = (0..scenario.checks.len()).filter(|&at| scenario.checks[at].after.is_none());
        due.for_each(|check| self.judge(check, &readings));

        self.uplink.stage("releasing its buffers and modules", None);
        // A call at exit may have been given a buffer.
        if scenario.exit_calls().next().is_none()
            && let Err(error) = self.buffers.release()
        {
            self.uplink.abandon(Some(failure(&error, "freeing the buffers", None)));
        }
        Ending::Complete { spent: self.spent.load(Relaxed) }
    }
}

/// C++ has many names for one variable, and the planner orders each name's users apart.
fn refuse_alias(
    buffer: &Buffer,
    bytes: &Range<Address>,
    earlier: &[(&Buffer, Range<Address>)],
) -> Result<(), Diagnostic> {
    let mut alike = earlier.iter().filter(|(other, _)| other.device == buffer.device);
    match alike.find(|(_, taken)| taken.start < bytes.end && bytes.start < taken.end) {
        Some((other, _)) => Err(one_variable(&buffer.span, &other.span)),
        None => Ok(()),
    }
}
