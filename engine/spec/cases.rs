//! Expands a spec to its cases: one for each combination of values of its axes (`[matrix]` keys).

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Constant, Constants, Named, Names, Result, Setting, SourceFile, Spec, Text, entries};
use crate::diagnostic::{Code, Diagnostic, Findings, Span, Spanned};
use crate::expr::{Scope, Value};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_CASES: usize = 100_000;
/// The most memory for one spec's cases, each of which has its own id, description, tags and names.
const MAX_BYTES: usize = 1 << 30;
/// The bytes that a param or an axis takes in each case, beside the letters of its name.
const NAME_BYTES: usize = 64;
const SPLIT: &str = "split the spec, or loop inside a case with `for`";

/// One run of a spec. It holds all that a worker needs, and nothing that depends on a device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    /// The spec's id, with which the case's id starts.
    pub stem: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub timeout: Duration,
    /// Whether the case needs a process of its own.
    pub isolate: bool,
    pub constants: Constants,
    pub path: Arc<Path>,
    pub files: Arc<[SourceFile]>,
}

impl Case {
    /// The start of the spec's file, where an error about the whole spec points.
    pub fn start(&self) -> Span {
        Span::new(&self.path, 0..0)
    }

    /// What the spec says at `span`.
    pub fn quote(&self, span: &Span) -> &str {
        let file = self.files.iter().find(|file| file.path == span.file);
        file.and_then(|file| file.text.get(span.range.clone())).unwrap_or_default()
    }

    pub fn environment(&self, spec: &Spec) -> Result<Environment> {
        environment(&spec.env, &Names::constant(spec, &self.constants))
    }

    /// Whether `word` is anywhere in the text of the spec or of the files that it includes.
    pub fn mentions(&self, word: &str) -> bool {
        self.files.iter().any(|file| file.text.contains(word))
    }
}

/// Environment variables to set, or with `None` to unset.
pub type Environment = Vec<(String, Option<String>)>;

pub fn environment(written: &Named<Option<Text>>, scope: &dyn Scope) -> Result<Environment> {
    let value =
        |text: &Option<Text>| text.as_ref().map(|text| text.render_for_c(scope)).transpose();
    written.iter().map(|(name, entry)| Ok((name.clone(), value(&entry.value)?))).collect()
}

/// Makes all the cases of a spec. `stem` is the spec's id, with which each case's id starts.
pub fn expand(
    spec: &Spec,
    path: &Path,
    stem: &str,
    files: Vec<SourceFile>,
    settings: &[Setting],
) -> Result<Vec<Case>, Vec<Diagnostic>> {
    let mut errors = Findings::default();
    let params = Constants::of_params(spec, path, settings, &mut errors);
    errors.into_result()?;
    let (path, files) = (Arc::from(path), Arc::from(files));
    let mut bytes_used = estimate_bytes(spec, settings)?;
    let mut cases = Vec::new();
    for constants in combinations(spec, params, settings)? {
        let case = case(spec, &path, stem, &files, constants)?;
        let texts = case.tags.iter().chain(&case.description).chain([&case.id]);
        bytes_used += texts.map(|text| text.len() + size_of::<String>()).sum::<usize>();
        require_within_memory(bytes_used, &case.start())?;
        cases.push(case);
    }
    Ok(cases)
}

/// Estimates the bytes of all the cases' names, so that a huge matrix is refused before it expands.
fn estimate_bytes(spec: &Spec, settings: &[Setting]) -> Result<usize> {
    let names = spec.params.keys().chain(spec.matrix.keys());
    let each: usize = names.map(|name| name.len() + NAME_BYTES).sum();
    let mut count = 1_usize;
    for (_, axis) in spec.matrix.iter().filter(|(name, _)| Setting::find(settings, name).is_none())
    {
        count = count.saturating_mul(axis.value.len());
        if count > MAX_CASES {
            let message = format!("the matrix has more than {MAX_CASES} cases");
            return Err(Diagnostic::error(Code::SpecLimit, message).at(&axis.span).help(SPLIT));
        }
        require_within_memory(count * each, &axis.span)?;
    }
    Ok(count * each)
}

fn require_within_memory(bytes: usize, span: &Span) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("this spec's cases would take over {} MiB of memory", MAX_BYTES >> 20);
    Err(Diagnostic::error(Code::SpecLimit, message).at(span).help(SPLIT))
}

fn combinations(spec: &Spec, params: Constants, settings: &[Setting]) -> Result<Vec<Constants>> {
    let (mut combinations, mut text_bytes) = (vec![params], 0);
    for (name, axis) in &spec.matrix {
        let mut longer = Vec::new();
        for constants in &combinations {
            let mut values = axis_values(spec, constants, name, &axis.value, &mut text_bytes)?;
            if let Some(setting) = Setting::find(settings, name) {
                values = vec![pin(setting, values, axis)?];
            }
            longer.extend(values.into_iter().map(|value| {
                let mut constants = constants.clone();
                constants.values.insert(name.clone(), value);
                constants
            }));
        }
        combinations = longer;
    }
    Ok(combinations)
}

fn axis_values(
    spec: &Spec,
    constants: &Constants,
    name: &str,
    written: &[Spanned<Constant>],
    text_bytes: &mut usize,
) -> Result<Vec<Value>> {
    let names = Names::constant(spec, constants);
    let mut values = indexmap::IndexMap::new();
    for entry in written {
        let value = entry.value.value_after(text_bytes, &names)?;
        if let Some(twin) = values.insert(value.to_string(), value) {
            let message = format!("the axis `{name}` has the value {twin} twice");
            let help = "remove one, so that each case has an id of its own";
            return Err(Diagnostic::error(Code::SpecValue, message).at(&entry.span).help(help));
        }
    }
    Ok(values.into_values().collect())
}

/// The value that `--set` gives an axis: the listed one with that text, or else a new one.
fn pin(
    setting: &Setting,
    values: Vec<Value>,
    axis: &Spanned<Vec<Spanned<Constant>>>,
) -> Result<Value> {
    match values.into_iter().find(|value| value.to_string() == setting.text) {
        Some(value) => Ok(value),
        // Indexing cannot fail: the decoder refuses an empty axis.
        None => setting.value_like(&axis.value[0].value, &axis.span),
    }
}

fn case(
    spec: &Spec,
    path: &Arc<Path>,
    stem: &str,
    files: &Arc<[SourceFile]>,
    constants: Constants,
) -> Result<Case, Vec<Diagnostic>> {
    let mut errors = Findings::default();
    let names = Names::constant(spec, &constants);
    let axes: Vec<String> =
        spec.matrix.keys().map(|name| format!("{name}={}", constants.values[name])).collect();
    let isolate = spec.isolate.as_ref().and_then(|flag| errors.keep(flag.holds(&names)));
    let timeout = spec.timeout.as_ref().and_then(|timeout| errors.keep(timeout.get(&names)));
    let tags = entries(&spec.tags).iter();
    let case = Case {
        id: if axes.is_empty() { stem.to_owned() } else { format!("{stem}:{}", axes.join(",")) },
        stem: stem.to_owned(),
        description: spec.description.as_ref().and_then(|text| errors.keep(text.render(&names))),
        tags: tags.filter_map(|tag| errors.keep(tag.render(&names))).collect(),
        timeout: timeout.map_or(DEFAULT_TIMEOUT, |timeout| *timeout),
        isolate: isolate.unwrap_or(false) || spec.needs_own_process(),
        path: Arc::clone(path),
        files: Arc::clone(files),
        constants,
    };
    errors.into_result().map(|()| case)
}
