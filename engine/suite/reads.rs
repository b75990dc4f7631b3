//! Records the files that a command and its cases read, so that no output overwrites one of them.
//!
//! They are taken from the specs before any case runs, since the case that writes a file may come
//! before the one that reads it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Entry, Suite};
use crate::diagnostic::{Code, Diagnostic, Span};
use crate::expr::{Binding, BufferInfo, Scope, Value};
use crate::os::{lock, real_path};
use crate::protocol::scripts;
use crate::scenario::{MAX_DEVICES, Machine, MachineScope};
use crate::spec::{
    Case, Data, Formula, Initial, ModuleCode, Names, Spec, Step, Subject, Text, TextSource, Verb,
};

/// Stands in for `${tmp}`. No other case can touch the files there, so they are not tracked.
const NOWHERE: &str = "/dev/null";

#[derive(Default)]
pub struct Reads(Mutex<State>);

#[derive(Default)]
struct State {
    /// For each real path and role, the first case or command that reads the file.
    readers: HashMap<(PathBuf, Role), String>,
    /// The paths as they were spelt, so that each is looked up on the disk once.
    spellings: HashSet<(PathBuf, Role)>,
    /// The scripts that have already been searched for paths.
    scripts: HashSet<(PathBuf, Role)>,
    /// The cases with a path that cannot be worked out until the machine is known.
    waiting: Vec<(Case, Arc<Spec>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Input,
    /// `--bless` may replace the file, and nothing else may.
    Snapshot,
    /// The file may not be an input: the case reads it only under a `when` that is false here, or
    /// has a `save` that may write it. So a `save` may replace the file, and nothing else may.
    Possible,
}

impl Reads {
    pub fn of(suite: &Suite) -> Self {
        let mut state = State::default();
        for entry in &suite.entries {
            let reader = || format!("`{}`", entry.id());
            state.add(entry.path(), Role::Input, reader);
            let Entry::Case(case, spec) = entry else { continue };
            case.files.iter().for_each(|file| state.add(&file.path, Role::Input, reader));
            if !state.add_case(case, spec, Facts(None)) {
                state.waiting.push((Case::clone(case), Arc::clone(spec)));
            }
        }
        Self(Mutex::new(state))
    }

    /// Adds a file that the command itself reads.
    pub fn add(&self, path: &Path) {
        lock(&self.0).add(path, Role::Input, || "this command".to_owned());
    }

    /// Adds the files whose paths use `backend`, `dev` and the like. `devices` is `--devices`.
    pub fn add_on(&self, machine: &Machine, devices: Option<usize>) {
        let mut state = lock(&self.0);
        for (case, spec) in std::mem::take(&mut state.waiting) {
            let names = Names::constant(&spec, &case.constants);
            let least = spec.requires.devices.as_ref().and_then(|count| count.count(&names).ok());
            // The CPU device makes two devices unless a case asks for more.
            let usual = if machine.is_cpu() { 2 } else { machine.devices.len() };
            let count = devices.unwrap_or(least.unwrap_or(0).clamp(usual, MAX_DEVICES));
            for scope in MachineScope::for_each(machine, Some(count)) {
                (0..count)
                    .for_each(|dev| _ = state.add_case(&case, &spec, Facts(Some((&scope, dev)))));
            }
        }
    }

    /// The case or command that reads the file, in words for a message.
    pub fn reader_of(&self, path: &Path) -> Option<String> {
        self.find(path, &[Role::Input, Role::Snapshot, Role::Possible])
    }

    /// The reader, if any, that keeps `--bless` from replacing the file.
    pub fn reader_against_bless(&self, path: &Path) -> Option<String> {
        self.find(path, &[Role::Input, Role::Possible])
    }

    /// The reader, if any, that keeps a `save` from replacing the file.
    pub fn reader_against_save(&self, path: &Path) -> Option<String> {
        self.find(path, &[Role::Input, Role::Snapshot])
    }

    fn find(&self, path: &Path, roles: &[Role]) -> Option<String> {
        let (path, state) = (real_path(path), lock(&self.0));
        roles.iter().find_map(|&role| state.readers.get(&(path.clone(), role)).cloned())
    }
}

impl State {
    fn add(&mut self, path: &Path, role: Role, reader: impl FnOnce() -> String) {
        if !path.starts_with(NOWHERE) && self.spellings.insert((path.to_owned(), role)) {
            self.readers.entry((real_path(path), role)).or_insert_with(reader);
        }
    }

    /// Adds the files that a case reads. Says whether `facts` were enough to work out every path.
    fn add_case(&mut self, case: &Case, spec: &Spec, facts: Facts) -> bool {
        let names = Names::new(spec, &case.constants, facts);
        let (reader, mut is_complete) = (|| format!("`{}`", case.id), true);
        let verbs = verbs(&spec.steps, true, &names);
        // A case with a `save` may itself write a file that it checks as text or gives a program.
        let saves =
            verbs.iter().any(|(verb, may_run)| *may_run && matches!(verb, Verb::Save { .. }));
        let of_texts = if saves { Role::Possible } else { Role::Input };
        for (text, role, when) in declared(spec, of_texts) {
            let holds = when.map_or(Some(true), |when| when.holds(&names).ok());
            is_complete &= holds.is_some();
            match (text.path(&names), holds) {
                (Ok(path), Some(true)) => self.add(&path, role, reader),
                (Ok(_), _) if role == Role::Snapshot => {}
                (Ok(path), _) => self.add(&path, Role::Possible, reader),
                (Err(_), _) => is_complete = false,
            }
        }
        for (verb, may_run) in verbs {
            let Verb::Exec(exec) = verb else { continue };
            let role = if may_run { of_texts } else { Role::Possible };
            let values =
                exec.env.values().chain(spec.env.values()).filter_map(|it| it.value.as_ref());
            for (at, text) in exec.command.iter().chain(values).enumerate() {
                // Even if a `${}` cannot be worked out yet, the rest of the text may hold a path.
                let known = text.render(&names).unwrap_or_else(|_| {
                    is_complete = false;
                    text.render_known(&names)
                });
                // Only the program's own path starts at the spec's folder.
                if at == 0 && known.contains('/') {
                    self.add_named(&text.span.file.with_file_name("").join(known), role, &reader);
                } else {
                    self.add_words(&known, None, role, &reader);
                }
            }
        }
        is_complete
    }

    /// Adds the paths in a program's argument, or in a script that is in the folder `beside`.
    /// Programs run in `${tmp}`, so a relative path counts only in a folder that the text names.
    fn add_words(
        &mut self,
        text: &str,
        beside: Option<&Path>,
        role: Role,
        reader: &dyn Fn() -> String,
    ) {
        let words = scripts::words(text);
        let (absolute, relative): (Vec<_>, Vec<_>) =
            words.iter().map(Path::new).partition(|word| word.is_absolute());
        for path in absolute.into_iter().filter(|path| path.parent().is_some()) {
            // A script names its neighbour as `$(dirname "$0")/name`, of which `/name` is a word.
            let neighbour =
                beside.zip(path.strip_prefix("/").ok()).map(|(folder, name)| folder.join(name));
            let within = if path.is_dir() { &relative[..] } else { &[] };
            let within = within.iter().map(|name| path.join(name));
            for path in within.chain(neighbour).chain([path.to_owned()]) {
                self.add_named(&path, role, reader);
            }
        }
    }

    /// Adds a file that a program is given. If it is a script, also adds the files that it names.
    fn add_named(&mut self, path: &Path, role: Role, reader: &dyn Fn() -> String) {
        self.add(path, role, reader);
        if path.is_file()
            && self.scripts.insert((real_path(path), role))
            && let Some(text) = scripts::text_of(path)
        {
            self.add_words(&text, path.parent(), role, reader);
        }
    }
}

/// The verb of each step, within groups too, with whether the step may run.
fn verbs<'a>(steps: &'a [Step], may_run: bool, scope: &dyn Scope) -> Vec<(&'a Verb, bool)> {
    let within = |step: &'a Step| {
        let may_run =
            may_run && step.when.as_ref().is_none_or(|it| it.holds(scope).unwrap_or(true));
        std::iter::once((&step.verb, may_run)).chain(verbs(step.inner_steps(), may_run, scope))
    };
    steps.iter().flat_map(within).collect()
}

/// Each path that a spec reads, with its role and the condition on which it is read. `of_texts` is
/// the role for a file that is checked as text.
fn declared(spec: &Spec, of_texts: Role) -> impl Iterator<Item = (&Text, Role, Option<&Formula>)> {
    fn file(data: &Data) -> Option<(&Text, Role)> {
        match data {
            Data::File { path, .. } => Some((path, Role::Input)),
            Data::Snapshot(path) => Some((path, Role::Snapshot)),
            _ => None,
        }
    }
    let modules = spec.modules.values().filter_map(|module| match &module.value.code {
        ModuleCode::File(path) | ModuleCode::Binary(path) => Some(path),
        ModuleCode::Inline { .. } => None,
    });
    let members = spec.buffers.values().flat_map(|buffer| buffer.value.members(&buffer.span));
    let inits = members.filter_map(|(_, member, _)| match &member.init {
        Some(Initial::Data(data)) => Some(file(&data.value)?.0),
        _ => None,
    });
    let checks = spec.expectations.iter().filter_map(move |expectation| {
        let (path, role) = match &expectation.subject {
            Subject::Equals { expected, .. } => file(&expected.value)?,
            Subject::Text { source: TextSource::File(path), .. } => (path, of_texts),
            _ => return None,
        };
        Some((path, role, expectation.when.as_ref()))
    });
    let always = modules.chain(inits).chain(&spec.profile.applied);
    always.map(|path| (path, Role::Input, None)).chain(checks)
}

/// The names that paths may use: `tmp` and, once the machine is known, `backend`, `dev` and so on.
struct Facts<'a>(Option<(&'a MachineScope, usize)>);

impl Scope for Facts<'_> {
    fn lookup(&self, name: &str, span: &Span) -> Result<Option<Binding>, Diagnostic> {
        match (name, self.0) {
            ("tmp", _) => Ok(Some(Binding::Value(Value::Text(NOWHERE.into())))),
            ("dev", Some((_, dev))) => Ok(Some(Binding::Value(Value::Int(dev as i64)))),
            (_, Some((machine, _))) => machine.lookup(name, span),
            (_, None) => Ok(None),
        }
    }

    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    fn buffer(&self, name: &str, _: Option<i64>, span: &Span) -> Result<BufferInfo, Diagnostic> {
        Err(Diagnostic::error(Code::SpecName, format!("`{name}` is not known here")).at(span))
    }
}
