//! Finds typos in expressions: unknown names and fields, and comparisons like `backend == 'hpi'`.

use indexmap::IndexSet;

use super::NameChecker;
use crate::device::SETTING_NAMES;
use crate::diagnostic::{Code, Diagnostic, Spanned, did_you_mean, nearest};
use crate::expr::{Expr, Mention, Scope, Side, Value, unknown_name};
use crate::spec::{Constant, Contents, FACTS, Feature, Formula, Loop, Names, Text, Word};
use crate::target::BackendKind;

/// A name, and then the fields that are read through it.
type Path = [Spanned<String>];

/// The machine's facts whose value is one of a few words, with those words.
const WORDS: [(&str, &[&str]); 3] = [
    ("backend", BackendKind::NAMES),
    ("device.cache_config", &["prefer_none", "prefer_shared", "prefer_l1", "prefer_equal"]),
    ("device.shared_mem_config", &["default", "four_byte", "eight_byte"]),
];

fn dotted(path: &Path) -> String {
    Vec::from_iter(path.iter().map(|part| part.value.as_str())).join(".")
}

impl<'a> NameChecker<'a> {
    pub(super) fn expressions<'e>(&mut self, expressions: impl IntoIterator<Item = &'e Expr>) {
        let mut pending = Vec::from_iter(expressions.into_iter().cloned());
        pending.reverse();
        while let Some(expr) = pending.pop().filter(|_| !self.errors.is_full()) {
            let mentions = expr.mentions(&|name| self.definition(name));
            for mention in &mentions {
                match mention {
                    Mention::Path(path) => match &path[..] {
                        [name] => pending.extend(self.name(name)),
                        [base @ .., field] => self.field(base, field),
                        [] => {}
                    },
                    Mention::Comparison(left, right) => {
                        self.comparison(left, right, &mentions);
                        self.comparison(right, left, &mentions);
                    }
                    Mention::Timed(id) => self.step_id(&id.value, &id.span),
                    Mention::BadCall(error) => self.errors.add(error.clone()),
                }
            }
        }
    }

    /// Checks one name. At a `[let]` name's first use, returns the expressions in its `${...}`.
    fn name(&mut self, Spanned { value: name, span }: &Spanned<String>) -> Vec<Expr> {
        let spec = self.spec;
        if let Some((name, formula)) = spec.lets.get_key_value(name) {
            return match &formula.value {
                Formula::Written(field) if self.seen_lets.insert(name) => {
                    field.holes().cloned().collect()
                }
                _ => Vec::new(),
            };
        }
        let position = self.has_position.then_some("i");
        let others = (self.loops.iter().map(|(name, _)| *name))
            .chain(FACTS.iter().copied().chain(position).chain(["here", "tmp"]));
        let is_known = self.constants.values.contains_key(name)
            || spec.buffers.contains_key(name)
            || others.clone().any(|other| other == name);
        if !is_known && !self.errors.is_full() {
            let others = spec.buffers.keys().cloned().chain(others.map(str::to_owned));
            let known = Names::constant(spec, self.constants).names().into_iter().chain(others);
            let error =
                unknown_name(name, IndexSet::<String>::from_iter(known).into_iter().collect());
            self.errors.extend(Vec::from_iter(error.map(|error| error.at(span))));
        }
        Vec::new()
    }

    pub(super) fn field(&mut self, base: &Path, field: &Spanned<String>) {
        let name = &field.value;
        let is_own =
            |value: &Value| matches!(value, Value::Table(fields) if fields.contains_key(name));
        if self.own_value(base).is_some_and(is_own) {
            return;
        }
        if let Some(fields) = self.fields_of(base).filter(|fields| !fields.contains(name)) {
            let message = format!("`{}` has no field `{name}`", dotted(base));
            let error = Diagnostic::error(Code::ExprUnknownField, message).at(&field.span);
            self.errors.add(error.help(did_you_mean(name, fields)));
        }
    }

    /// Every field that `base` has on any machine and in any case, if that is known.
    fn fields_of(&self, base: &Path) -> Option<IndexSet<String>> {
        let owned = |name: &&str| (*name).to_owned();
        let properties = || {
            let own = self.machine.devices.first()?.all_properties().into_keys();
            Some(own.chain(SETTING_NAMES.iter().map(owned)))
        };
        if let ([_], Some(buffer)) = (base, self.spec.buffers.get(&base[0].value)) {
            let members = match &buffer.value.contents {
                Contents::Structs(members) => Some(members.keys().cloned()),
                Contents::Scalars(_) => None,
            };
            return Some(members.into_iter().flatten().chain(["init".to_owned()]).collect());
        }
        Some(match dotted(base).as_str() {
            "runtime" => ["version".to_owned()].into(),
            "device.supports" => properties()?.collect(),
            "device" => {
                let others = [Feature::names(), vec!["supports"]].concat();
                properties()?.chain(others.iter().map(owned)).collect()
            }
            _ => {
                let tables = self.listed(base).filter_map(|value| match value {
                    Constant::Table(fields) => Some(fields.keys().cloned()),
                    _ => None,
                });
                Some(IndexSet::from_iter(tables.flatten())).filter(|all| !all.is_empty())?
            }
        })
    }

    /// Reports `other` if it is text that `side` can never equal. `around` is the whole expression.
    fn comparison(&mut self, side: &Side, other: &Side, around: &[Mention]) {
        let Side::Path(path) = side else { return };
        let name = dotted(path);
        let words = WORDS.iter().find(|(own, _)| *own == name).map(|(_, words)| *words);
        let error = match (words, other) {
            (Some(words), Side::Text(text)) => {
                (!words.contains(&&*text.value)).then(|| never(&name, text, words))
            }
            (Some(words), Side::Path(other)) => {
                let listed = self.listed(other).filter_map(|it| Some(&**text_of(it)?.as_fixed()?));
                let texts = self.own_text(other).map_or_else(|| listed.collect(), |own| vec![own]);
                let is_typo =
                    |text: &&str| !words.contains(text) && !is_tested(other, text, around);
                texts.into_iter().find(is_typo).map(|text| {
                    never(&name, &Spanned::new(text.to_owned(), other[0].span.clone()), words)
                })
            }
            (None, Side::Text(text)) if !self.spec.params.contains_key(&path[0].value) => {
                self.unlisted(path, text)
            }
            (None, _) => None,
        };
        self.errors.extend(Vec::from_iter(error));
    }

    /// The error if `text` is none of the values of the `[matrix]` axis or `for` list at `path`.
    fn unlisted(&self, path: &Path, text: &Spanned<String>) -> Option<Diagnostic> {
        let texts = || self.listed(path).filter_map(text_of);
        let is_listed = |wanted: &str| texts().any(|listed| listed.may_be(wanted));
        let fixed = || texts().filter_map(|listed| listed.as_fixed().map(String::as_str));
        let own = self.own_text(path);
        if own == Some(&text.value) || texts().next().is_none() {
            return None;
        }
        if !is_listed(&text.value) {
            return Some(never(&dotted(path), text, &Vec::from_iter(fixed())));
        }
        // `--set` may give an axis a new value, but a typo there could make this `when` false.
        let pinned = own.filter(|own| self.is_in_when && !is_listed(own))?;
        let (name, meant) = (dotted(path), nearest(pinned, fixed())?);
        let message = format!("`--set` makes `{name}` '{pinned}', which is not one of its values");
        let help = format!("did you mean `{meant}`? If not, add it to the axis");
        Some(Diagnostic::error(Code::SpecValue, message).at(&text.span).help(help))
    }

    /// The values that the spec lists for a param, an axis or a `for` name, or for a field of one.
    fn listed(&self, path: &Path) -> impl Iterator<Item = &'a Constant> {
        let (name, fields) = (&path[0].value, &path[1..]);
        let looped =
            self.loops.iter().filter(move |(own, _)| own == name).flat_map(|(_, written)| {
                if let Loop::Listed(values) = written { &values[..] } else { &[] }
            });
        let axis = self.spec.matrix.get(name).into_iter().flat_map(|axis| &axis.value);
        let roots = axis.chain(self.spec.params.get(name)).map(|it| &it.value).chain(looped);
        roots.filter_map(move |root| {
            fields.iter().try_fold(root, |value, field| match value {
                Constant::Table(table) => Some(&table.get(&field.value)?.value),
                _ => None,
            })
        })
    }

    /// The value in this case of a param or an axis, or of a field of one.
    fn own_value(&self, path: &Path) -> Option<&'a Value> {
        let root = self.constants.values.get(&path[0].value)?;
        path[1..].iter().try_fold(root, |value, field| match value {
            Value::Table(table) => table.get(&field.value),
            _ => None,
        })
    }

    fn own_text(&self, path: &Path) -> Option<&'a str> {
        let value = match self.own_value(path)? {
            Value::Table(table) => table.get("name")?,
            value => value,
        };
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

/// Whether the expression also compares `path` with `text`, which shows that `text` is intended.
/// In `only == 'any' || backend == only`, `any` is no misspelt backend.
fn is_tested(path: &Path, text: &str, mentions: &[Mention]) -> bool {
    mentions.iter().any(|mention| match mention {
        Mention::Comparison(Side::Path(tested), Side::Text(with))
        | Mention::Comparison(Side::Text(with), Side::Path(tested)) => {
            dotted(tested) == dotted(path) && with.value == text
        }
        _ => false,
    })
}

/// The text that a constant is compared as. For a table, that is its `name`.
fn text_of(value: &Constant) -> Option<&Text> {
    let value = match value {
        Constant::Table(table) => &table.get("name")?.value,
        value => value,
    };
    if let Constant::Text(text) = value { Some(text) } else { None }
}

fn never(name: &str, text: &Spanned<String>, values: &[&str]) -> Diagnostic {
    let help = match (name, text.value.as_str()) {
        ("backend", "gpu") => "only [requires] takes `gpu`: compare with each backend".to_owned(),
        (_, text) => did_you_mean(text, values),
    };
    let message = format!("`{name}` is never '{}'", text.value);
    Diagnostic::error(Code::ExprUnknownValue, message).at(&text.span).help(help)
}
