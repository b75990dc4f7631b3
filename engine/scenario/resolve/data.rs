//! Resolves each form of `init` and `equals` to [`Values`].

use std::ops::Range;

use super::{EntryScope, Result};
use crate::diagnostic::{Code, Diagnostic, Span, Spanned, counted};
use crate::element::{DataFile, ElementType};
use crate::expr::{Program, Value};
use crate::scenario::{Random, Values, mix};
use crate::spec::{Data, Formula, Text};

/// The elements that an `init` or an `equals` gives values for.
pub struct DataTarget<'a> {
    /// The buffer's name, without its device.
    pub name: &'a str,
    pub element: ElementType,
    /// The elements' indices, or `None` if the data itself gives the buffer's length.
    pub range: Option<Range<usize>>,
}

pub fn values(data: &Spanned<Data>, target: &DataTarget, scope: &EntryScope) -> Result<Values> {
    let DataTarget { name, element, .. } = *target;
    let bytes = match &data.value {
        Data::Random { bounds, seed } => return random(bounds, seed, target, scope, &data.span),
        // A formula that is no constant uses `i` or a buffer, or has an error that compiling finds.
        Data::Formula(formula) => match formula.value(scope) {
            Ok(Value::Array(_)) => listed(data, target, scope)?,
            Ok(value) => return encode(element, &value, formula.span()).map(Values::Constant),
            Err(_) => {
                return Program::elements(&formula.expr(scope)?, scope, element)
                    .map(Values::Computed);
            }
        },
        _ => listed(data, target, scope)?,
    };
    let (bytes, range) = (bytes.unwrap_or_default(), target.range.clone().unwrap_or_default());
    let len = bytes.len() / element.size();
    if len != range.len() {
        let (given, wanted) = (counted(len, "element"), range.len());
        let message = format!("this has {given}, but `{name}` takes {wanted} here");
        let error = Diagnostic::error(Code::PlanLength, message).at(&data.span);
        return Err(error.help("make the lengths agree"));
    }
    Ok(Values::Listed { first: range.start, bytes })
}

/// The elements' bytes, if the data is an array, bits or a file.
pub fn listed(
    data: &Spanned<Data>,
    target: &DataTarget,
    scope: &EntryScope,
) -> Result<Option<Vec<u8>>> {
    let element = target.element;
    let words: Result<Vec<u64>> = match &data.value {
        Data::Random { .. } => return Ok(None),
        Data::Snapshot(path) => {
            let error = Diagnostic::error(Code::SpecValue, "only `equals` takes a `snapshot`");
            return Err(error.at(&path.span).help("to start from a file, write `file`"));
        }
        Data::File { path, offset } => {
            let file = file(path, offset, target, scope)?;
            return file.decode(scope.context().environment.read(&file.path)).map(Some);
        }
        Data::Formula(formula) => match formula.value(scope) {
            Ok(Value::Array(values)) => {
                values.iter().map(|value| encode(element, value, formula.span())).collect()
            }
            _ => return Ok(None),
        },
        Data::Array(entries) => entries
            .iter()
            .map(|entry| encode(element, &entry.value(scope)?, entry.span()))
            .collect(),
        Data::Bits(entries) => entries.iter().map(|entry| bits(element, entry, scope)).collect(),
    };
    let little_endian = |word: u64| word.to_le_bytes().into_iter().take(element.size());
    Ok(Some(words?.into_iter().flat_map(little_endian).collect()))
}

pub fn file(
    path: &Text,
    offset: &Option<Formula>,
    target: &DataTarget,
    scope: &EntryScope,
) -> Result<DataFile> {
    let file = DataFile {
        path: path.path(scope)?,
        span: path.span.clone(),
        offset: offset.as_ref().map(|offset| offset.count(scope)).transpose()?,
        element: target.element,
        len: target.range.as_ref().map(Range::len),
    };
    file.check_format().map(|()| file)
}

/// A snapshot's file. It must be named .npy, so that `--bless` overwrites no other kind of file.
pub fn snapshot(path: &Text, target: &DataTarget, scope: &EntryScope) -> Result<DataFile> {
    if path.path(scope)?.extension().is_none_or(|extension| extension != "npy") {
        let error = Diagnostic::error(Code::SpecValue, "a snapshot is a .npy file");
        return Err(error.at(&path.span).help("end its name with `.npy`"));
    }
    file(path, &None, target, scope)
}

pub fn encode(element: ElementType, value: &Value, span: &Span) -> Result<u64> {
    element.encode(value).map_err(|error| {
        let help = format!("use a value that {element} can hold, or cast it with `{element}(...)`");
        Diagnostic::error(Code::PlanConversion, error.to_string()).at(span).help(help)
    })
}

fn bits(element: ElementType, entry: &Formula, scope: &EntryScope) -> Result<u64> {
    let (bits, width) = (entry.integer(scope)?, 8 * element.size());
    if bits < 0 || bits >> width != 0 {
        let message = format!("{bits} is not a pattern of {width} bits, as {element} needs");
        let help = format!("write a number from 0 to {:#x}", u64::MAX >> (64 - width));
        return Err(Diagnostic::error(Code::PlanConversion, message).at(entry.span()).help(help));
    }
    Ok(bits as u64)
}

fn random(
    [low, high]: &[Formula; 2],
    seed: &Option<Formula>,
    target: &DataTarget,
    scope: &EntryScope,
    span: &Span,
) -> Result<Values> {
    let element = target.element;
    let seed = match seed {
        Some(seed) => seed.integer(scope)? as u64,
        // Seed from the buffer's name: with one seed for all, swapping two inputs would go unseen.
        None => target.name.bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte))),
    };
    let random = match element.is_float() {
        true => Random::floats(element, low.number(scope)?, high.number(scope)?, seed),
        false => Random::integers(element, low.integer(scope)?, high.integer(scope)?, seed),
    };
    random.map(Values::Random).ok_or_else(|| {
        Diagnostic::error(Code::PlanConversion, format!("these bounds are no range of {element}"))
            .at(span)
            .help("`low` must be below `high`, which is excluded, and both within the type")
    })
}

/// Like [`values`], for `equals`: constants must fit the type, and all-NaN data must say `nan`.
pub fn expected(data: &Spanned<Data>, target: &DataTarget, scope: &EntryScope) -> Result<Values> {
    let element = target.element;
    let constants = match &data.value {
        // A formula that is no constant uses `i` or a buffer, or has an error that compiling finds.
        Data::Formula(formula) if formula.value(scope).is_err() => {
            return Program::expected(&formula.expr(scope)?, scope, element).map(Values::Computed);
        }
        Data::Formula(formula) => std::slice::from_ref(formula),
        Data::Array(entries) => entries,
        Data::File { .. } => &[],
        _ => return values(data, target, scope),
    };
    let values = values(data, target, scope)?;
    let mut mentions_nan = false;
    for constant in constants {
        mentions_nan |= match constant {
            Formula::Written(field) => field.get(scope)?.check_expected(scope, element)?,
            Formula::Literal(value, span) => {
                element.require_fit(value, span)?;
                value.has_nan()
            }
        };
    }
    if !mentions_nan && is_all_nan(&values, element) {
        let message = "this is NaN for every element, but the spec never wrote `nan`";
        let help = "mend the expected values, or write `nan` if that is the right result";
        return Err(Diagnostic::error(Code::PlanChecksNothing, message).at(&data.span).help(help));
    }
    Ok(values)
}

fn is_all_nan(values: &Values, element: ElementType) -> bool {
    let is_nan = |bits| element.to_f64(bits).is_nan();
    match values {
        Values::Constant(bits) => is_nan(*bits),
        Values::Listed { bytes, .. } => element.each_in(bytes).all(is_nan),
        Values::Random(_) | Values::Computed(_) => false,
    }
}
