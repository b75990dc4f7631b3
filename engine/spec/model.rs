//! The types that hold a decoded spec, with its expressions and `${}` not yet evaluated.

use std::time::Duration;

use indexmap::IndexMap;

use super::{
    Buffer, Bundle, Channel, CompilerKind, Feature, Field, Formula, Mode, Order, Placement,
    StepOutcome, Text, Tool, Verb,
};
use crate::diagnostic::{Span, Spanned};
use crate::expr::{BufferRef, Sequence, Value};
use crate::target::BackendKind;

/// A table's entries in file order, each with the span of its key.
pub type Named<T> = IndexMap<String, Spanned<T>>;

/// A list, with the span of the whole.
pub type List<T> = Spanned<Vec<T>>;

#[derive(Debug, Default)]
pub struct Spec {
    pub includes: Vec<Text>,
    pub description: Option<Text>,
    pub tags: Option<List<Text>>,
    pub timeout: Option<Field<Duration>>,
    pub isolate: Option<Formula>,
    pub order: Option<Field<Order>>,
    pub mode: Option<Field<Mode>>,
    pub params: Named<Constant>,
    pub matrix: Named<Vec<Spanned<Constant>>>,
    pub lets: Named<Formula>,
    pub requires: Requires,
    /// `None` unsets the variable.
    pub env: Named<Option<Text>>,
    pub limits: Limits,
    pub profile: Profile,
    pub modules: Named<Module>,
    pub buffers: Named<Buffer>,
    pub steps: Vec<Step>,
    pub expectations: Vec<Expectation>,
}

/// The value of a `[params]` key, or one of the values of a `[matrix]` key.
#[derive(Clone, Debug)]
pub enum Constant {
    Scalar(Value),
    Text(Text),
    Array(Vec<Constant>),
    Table(Named<Constant>),
}

#[derive(Debug, Default)]
pub struct Requires {
    pub devices: Option<Formula>,
    pub backends: Option<List<Text>>,
    pub arch: Option<List<Text>>,
    pub features: Option<List<Field<Feature>>>,
    pub tools: Option<List<Field<Tool>>>,
    pub when: Option<Formula>,
}

/// The sizes that `[limits]` sets in the runtime, in bytes.
#[derive(Debug, Default)]
pub struct Limits {
    pub printf_buffer: Option<Formula>,
    pub stack: Option<Formula>,
    pub heap: Option<Formula>,
}

#[derive(Debug, Default)]
pub struct Profile {
    pub coverage: Option<Formula>,
    /// The key `use`.
    pub applied: Option<Text>,
}

/// Lists by backend. The key `None` is `all`.
pub type ByBackend = IndexMap<Option<BackendKind>, List<Text>>;

#[derive(Debug)]
pub struct Module {
    pub code: ModuleCode,
    pub build: Build,
}

/// How source is compiled.
#[derive(Debug, Default)]
pub struct Build {
    pub include_dirs: Vec<Text>,
    pub skip_includes: Vec<Text>,
    pub defines: Named<Text>,
    pub options: ByBackend,
    pub compiler: Option<Field<CompilerKind>>,
    pub targets: ByBackend,
    pub bundle: Option<Field<Bundle>>,
}

impl Build {
    /// The `options` that are listed under one backend, or with `None` under `all`.
    pub fn options_of(&self, backend: Option<BackendKind>) -> Option<&List<Text>> {
        self.options.get(&backend)
    }
}

#[derive(Debug)]
pub enum ModuleCode {
    File(Text),
    Inline { text: Text, first_line: usize },
    Binary(Text),
}

/// The forms of `init` and `equals`.
#[derive(Debug)]
pub enum Data {
    Formula(Formula),
    Array(Vec<Formula>),
    Bits(Vec<Formula>),
    File { path: Text, offset: Option<Formula> },
    Random { bounds: Box<[Formula; 2]>, seed: Option<Formula> },
    Snapshot(Text),
}

#[derive(Debug)]
pub struct Step {
    /// Where the value of the key that says what the step does, such as `launch`, is written.
    pub span: Span,
    pub verb: Verb,
    pub id: Option<Text>,
    pub after: Vec<Text>,
    pub device: Option<Field<Placement>>,
    pub stream: Option<Text>,
    pub when: Option<Formula>,
    pub repeat: Option<Formula>,
    pub loops: Named<Loop>,
    pub error: Option<List<Field<StepOutcome>>>,
}

#[derive(Debug)]
pub enum Loop {
    Written(Field<Sequence>),
    Listed(Vec<Constant>),
}

#[derive(Debug)]
pub struct Expectation {
    /// Where the value of the key that says what is checked, such as `buffer`, is written.
    pub span: Span,
    pub subject: Subject,
    pub device: Option<Field<Placement>>,
    pub when: Option<Formula>,
    pub after: Option<Text>,
}

#[derive(Debug)]
pub enum Subject {
    Equals { buffer: Field<BufferRef>, expected: Spanned<Data>, comparison: Box<Comparison> },
    All { buffer: Field<BufferRef>, condition: Formula },
    That(Formula),
    Text { source: TextSource, checks: Box<TextChecks> },
}

#[derive(Debug)]
pub enum TextSource {
    Output(Field<Channel>),
    File(Text),
    Build { module: Text, fails: Option<Formula> },
    Assembly(Text),
}

#[derive(Debug)]
pub struct Comparison {
    pub abs: Option<Formula>,
    pub rel: Option<Formula>,
    pub ulp: Option<Formula>,
    pub rel_rms: Option<Formula>,
    pub unordered: Option<Formula>,
}

#[derive(Debug)]
pub struct TextChecks {
    pub equals: Option<Text>,
    pub lines: Option<List<(Text, Formula)>>,
    pub others: Option<Formula>,
    pub in_order: Vec<Text>,
    pub absent: Vec<Text>,
}

impl Step {
    /// The steps of a group. Any other step has none.
    pub fn inner_steps(&self) -> &[Step] {
        if let Verb::Group(inner) = &self.verb { inner } else { &[] }
    }

    /// Whether `is_wanted` accepts this step's verb or, for a group, that of any step inside it.
    fn has_verb(&self, is_wanted: &dyn Fn(&Verb) -> bool) -> bool {
        let Verb::Group(inner) = &self.verb else { return is_wanted(&self.verb) };
        inner.iter().any(|step| step.has_verb(is_wanted))
    }
}

/// The lists that apply to `backend`: the one under `all`, and then its own.
pub fn lists_for(lists: &ByBackend, backend: BackendKind) -> impl Iterator<Item = &List<Text>> {
    [None, Some(backend)].into_iter().filter_map(|key| lists.get(&key))
}

impl Spec {
    /// Whether the spec changes the state of its process, so that no other case may share it.
    pub(super) fn needs_own_process(&self) -> bool {
        let is_call = |verb: &Verb| matches!(verb, Verb::Call(_));
        !self.env.is_empty()
            || self.has_limits()
            || self.profile.coverage.is_some()
            || self.profile.applied.is_some()
            || self.steps.iter().any(|step| step.has_verb(&is_call))
    }

    fn has_limits(&self) -> bool {
        let Limits { printf_buffer, stack, heap } = &self.limits;
        [printf_buffer, stack, heap].iter().any(|limit| limit.is_some())
    }

    /// Whether limits must be set, or setup programs run, before a case is planned.
    pub fn has_setup(&self) -> bool {
        self.has_limits() || !self.setup_steps().is_empty()
    }

    /// Whether a step may write a file after the case has been planned.
    pub fn writes_files(&self) -> bool {
        let writes = |verb: &Verb| verb.kind().row().may_write_files;
        self.steps[self.setup_steps().len()..].iter().any(|step| step.has_verb(&writes))
    }

    /// The setup steps: the `exec`s at the spec's start. They run before planning, to make files.
    pub fn setup_steps(&self) -> &[Step] {
        let is_exec = |step: &&Step| !step.has_verb(&|verb| !matches!(verb, Verb::Exec(_)));
        &self.steps[..self.steps.iter().take_while(is_exec).count()]
    }

    /// Merges `later` in: its keys replace these, and its steps and expectations are appended.
    pub(super) fn merge(&mut self, later: Self) {
        fn replace<T>(slot: &mut Option<T>, later: Option<T>) {
            *slot = later.or(slot.take());
        }
        replace(&mut self.description, later.description);
        replace(&mut self.tags, later.tags);
        replace(&mut self.timeout, later.timeout);
        replace(&mut self.isolate, later.isolate);
        replace(&mut self.order, later.order);
        replace(&mut self.mode, later.mode);
        replace(&mut self.profile.coverage, later.profile.coverage);
        replace(&mut self.profile.applied, later.profile.applied);
        replace(&mut self.requires.devices, later.requires.devices);
        replace(&mut self.requires.backends, later.requires.backends);
        replace(&mut self.requires.arch, later.requires.arch);
        replace(&mut self.requires.features, later.requires.features);
        replace(&mut self.requires.tools, later.requires.tools);
        replace(&mut self.requires.when, later.requires.when);
        replace(&mut self.limits.printf_buffer, later.limits.printf_buffer);
        replace(&mut self.limits.stack, later.limits.stack);
        replace(&mut self.limits.heap, later.limits.heap);
        self.params.extend(later.params);
        self.matrix.extend(later.matrix);
        self.lets.extend(later.lets);
        self.env.extend(later.env);
        self.modules.extend(later.modules);
        self.buffers.extend(later.buffers);
        self.steps.extend(later.steps);
        self.expectations.extend(later.expectations);
    }
}

/// Each step, and after a group the steps inside it.
pub fn with_inner_steps(steps: &[Step]) -> Vec<&Step> {
    let mut all = Vec::new();
    for step in steps {
        all.push(step);
        all.extend(with_inner_steps(step.inner_steps()));
    }
    all
}

/// The entries of a list that may be left out.
pub fn entries<T>(list: &Option<List<T>>) -> &[T] {
    list.as_ref().map_or(&[], |list| &list.value)
}
