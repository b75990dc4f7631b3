//! Applies `[requires]`: chooses a case's devices, or says why it is skipped.

use globset::{Glob, GlobMatcher};

use super::resolve::{BufferTable, CaseDevices, Context};
use super::{Assignment, DEFAULT_CPU_DEVICES, Machine, PlanEnvironment};
use crate::diagnostic::{Code, Diagnostic, Spanned, counted, did_you_mean, one_of};
use crate::expr::Scope;
use crate::spec::{Case, Feature, Formula, Spec, Word, entries};
use crate::target::BackendKind;

/// A request for more logical devices than this is taken for a mistake.
pub const MAX_DEVICES: usize = 1024;

/// Chooses the devices that a case sees: `count` of them, which may share GPUs, or else one per
/// GPU that qualifies. `used` holds unlisted features. The `Err` is a spec's error, or a skip.
pub fn select<'a>(
    spec: &Spec,
    case: &Case,
    machine: &'a Machine,
    count: Option<usize>,
    used: &[Spanned<Feature>],
    environment: &dyn PlanEnvironment,
) -> Result<Assignment<'a>, Diagnostic> {
    let mut selection = Selection {
        spec,
        case,
        machine,
        environment,
        count,
        least: 1,
        qualified: (0..machine.devices.len()).collect(),
    };
    // These requirements are all read before any is judged, so that a skip hides no mistake there.
    let required = selection.with_scope(0, |scope| Requirements::read(spec, scope))?;
    selection.least = required.devices.as_ref().map_or(1, |least| least.value);
    selection.check_backend(&required)?;
    selection.keep_arch(&required)?;
    if machine.is_build_target {
        // The other requirements can be judged only on the machine that runs the case.
        selection.count = Some(count.unwrap_or(1).max(selection.least));
        return Ok(selection.assignment());
    }
    selection.check_tools()?;
    let features = || required.features.iter().chain(used);
    for feature in features().filter(|feature| feature.value != Feature::PeerAccess) {
        selection.keep_feature(feature)?;
    }
    let peer_access = features().find(|feature| feature.value == Feature::PeerAccess);
    if peer_access.is_some() {
        selection.keep_peers();
    }
    if let Some(when) = &spec.requires.when {
        selection.keep_where(when)?;
    }
    let assignment = selection.assignment();
    if let (Some(feature), count @ ..2) = (peer_access, assignment.ordinals.len()) {
        let has = counted(count, "device");
        let reason = format!("needs `peer_access` between two devices, and has {has}");
        return Err(Diagnostic::skip(Code::SkipFeature, reason, &feature.span));
    }
    match required.devices {
        Some(least) if assignment.ordinals.len() < least.value => {
            let has = assignment.ordinals.len();
            let reason = format!("needs {} devices, and has {has}", least.value);
            let help = format!("`--devices {}` shares the GPUs that there are", least.value);
            Err(Diagnostic::skip(Code::SkipDevices, reason, &least.span).help(help))
        }
        _ => Ok(assignment),
    }
}

/// The keys of `[requires]`, evaluated.
#[derive(Default)]
struct Requirements {
    devices: Option<Spanned<usize>>,
    /// `None` stands for `gpu`, which is any backend that has GPUs.
    backends: Vec<Option<BackendKind>>,
    arch: Vec<GlobMatcher>,
    features: Vec<Spanned<Feature>>,
}

impl Requirements {
    fn read(spec: &Spec, scope: &dyn Scope) -> Result<Self, Diagnostic> {
        let invalid = |message: String, span| Diagnostic::error(Code::SpecValue, message).at(span);
        let mut required = Self::default();
        if let Some(devices) = &spec.requires.devices {
            let least = devices.count(scope)?;
            if !(1..=MAX_DEVICES).contains(&least) {
                let error = invalid(format!("a case cannot have {least} devices"), devices.span());
                return Err(error.help(format!("ask for 1 to {MAX_DEVICES}")));
            }
            required.devices = Some(Spanned::new(least, devices.span().clone()));
        }
        for text in entries(&spec.requires.backends) {
            let backend = text.render(scope)?;
            let kind = backend.parse().ok();
            if kind.is_none() && backend != "gpu" {
                let help = did_you_mean(&backend, BackendKind::NAMES.iter().chain(&["gpu"]));
                return Err(invalid(format!("unknown backend `{backend}`"), &text.span).help(help));
            }
            required.backends.push(kind);
        }
        for text in entries(&spec.requires.arch) {
            let glob = Glob::new(&text.render(scope)?).map_err(|error| {
                invalid(error.to_string(), &text.span).help("write a glob such as \"gfx9*\"")
            })?;
            required.arch.push(glob.compile_matcher());
        }
        for feature in entries(&spec.requires.features) {
            required.features.push(Spanned::new(*feature.get(scope)?, feature.span.clone()));
        }
        Ok(required)
    }
}

struct Selection<'a, 'm> {
    spec: &'a Spec,
    case: &'a Case,
    machine: &'m Machine,
    environment: &'a dyn PlanEnvironment,
    count: Option<usize>,
    least: usize,
    /// The physical devices that have met every requirement so far. Never empty.
    qualified: Vec<usize>,
}

impl<'m> Selection<'_, 'm> {
    fn assignment(&self) -> Assignment<'m> {
        let count = self.count.unwrap_or(match self.machine.is_cpu() {
            true => self.least.max(DEFAULT_CPU_DEVICES),
            false => self.qualified.len(),
        });
        let mut ordinals: Vec<_> = self.qualified.iter().copied().cycle().take(count).collect();
        ordinals.rotate_left(self.machine.rotation % count.max(1));
        Assignment { machine: self.machine, least: self.least, ordinals }
    }

    fn with_scope<T>(&self, device: usize, read: impl FnOnce(&dyn Scope) -> T) -> T {
        let assignment = self.assignment();
        let (facts, buffers) = (CaseDevices::new(&assignment), BufferTable::default());
        let (spec, case, environment) = (self.spec, self.case, self.environment);
        let context = Context { spec, case, environment, facts: &facts, buffers: &buffers };
        read(&context.scope(&[], Some(device)))
    }

    /// Keeps the devices that pass, or fails with `skip` if none does.
    fn keep(&mut self, passes: impl Fn(usize) -> bool, skip: Diagnostic) -> Result<(), Diagnostic> {
        self.qualified.retain(|&ordinal| passes(ordinal));
        if self.qualified.is_empty() { Err(skip) } else { Ok(()) }
    }

    fn check_backend(&self, required: &Requirements) -> Result<(), Diagnostic> {
        let backend = self.machine.runtime.backend;
        let fits = |kind: &Option<_>| kind.map_or(backend.row().has_gpus, |kind| backend == kind);
        let Some(list) = &self.spec.requires.backends else { return Ok(()) };
        if required.backends.iter().any(fits) {
            return Ok(());
        }
        let wanted = one_of(required.backends.iter().map(|it| it.map_or("gpu", BackendKind::name)));
        let reason = format!("needs {wanted}, and runs on `{backend}`");
        Err(Diagnostic::skip(Code::SkipBackend, reason, &list.span))
    }

    fn check_tools(&self) -> Result<(), Diagnostic> {
        let dotted = |parts: &[u64]| parts.iter().map(u64::to_string).collect::<Vec<_>>().join(".");
        for field in entries(&self.spec.requires.tools) {
            let tool = self.with_scope(0, |scope| field.get(scope))?;
            let (program, least) = (&tool.program, &tool.least_version);
            let reason = if !self.environment.has_tool(program) {
                format!("needs `{program}`, which is not on PATH")
            } else if least.is_empty() {
                continue;
            } else {
                let padded = |found: &[u64]| [found, &vec![0; least.len()]].concat();
                let found = match self.environment.tool_version(program) {
                    Some(found) if padded(&found) >= *least => continue,
                    Some(found) => format!("it is {}", dotted(&found)),
                    None => "`--version` gives none".to_owned(),
                };
                format!("needs `{program}` {} or later, and {found}", dotted(least))
            };
            return Err(Diagnostic::skip(Code::SkipTool, reason, &field.span));
        }
        Ok(())
    }

    fn keep_arch(&mut self, required: &Requirements) -> Result<(), Diagnostic> {
        let Some(list) = &self.spec.requires.arch else { return Ok(()) };
        let devices = &self.machine.devices;
        let passes = |at: usize| required.arch.iter().any(|glob| glob.is_match(&devices[at].arch));
        let wanted = one_of(required.arch.iter().map(|glob| glob.glob().glob()));
        let found: indexmap::IndexSet<_> = devices.iter().map(|facts| &facts.arch).collect();
        let message = format!("needs {wanted}, and has only {}", one_of(found));
        self.keep(passes, Diagnostic::skip(Code::SkipArch, message, &list.span))
    }

    fn keep_feature(&mut self, feature: &Spanned<Feature>) -> Result<(), Diagnostic> {
        let machine = self.machine;
        let (name, backend) = (feature.value.name(), &machine.runtime.backend);
        let message = format!("needs `{name}`, which {backend} lacks here");
        let lacking = Diagnostic::skip(Code::SkipFeature, message, &feature.span);
        let alone = |ordinal| Assignment { machine, least: 1, ordinals: vec![ordinal] };
        self.keep(|ordinal| alone(ordinal).has(0, feature.value), lacking)
    }

    /// Keeps the largest group of mutual peers that a greedy search from each device finds.
    fn keep_peers(&mut self) {
        let groups = self.qualified.iter().rev().map(|&seed| self.peers_of(seed));
        self.qualified = groups.max_by_key(Vec::len).unwrap_or_default();
    }

    /// Qualified devices that can all reach each other, `seed` among them.
    fn peers_of(&self, seed: usize) -> Vec<usize> {
        let mut group = vec![seed];
        for &other in self.qualified.iter().filter(|&&other| other != seed) {
            let mutual = |&member: &usize| {
                self.machine.can_reach(member, other) && self.machine.can_reach(other, member)
            };
            if group.iter().all(mutual) {
                group.push(other);
            }
        }
        group.sort_unstable();
        group
    }

    /// Keeps the devices where `when` holds. It repeats, since `when` may read the device count.
    fn keep_where(&mut self, when: &Formula) -> Result<(), Diagnostic> {
        loop {
            let mut failed = Vec::new();
            for (device, &ordinal) in self.assignment().ordinals.iter().enumerate() {
                if !self.with_scope(device, |scope| when.holds(scope))? {
                    failed.push(ordinal);
                }
            }
            if failed.is_empty() {
                return Ok(());
            }
            let message = format!("needs {}, which is false", self.case.quote(when.span()));
            let skip = Diagnostic::skip(Code::SkipWhen, message, when.span());
            self.keep(|ordinal| !failed.contains(&ordinal), skip)?;
        }
    }
}
