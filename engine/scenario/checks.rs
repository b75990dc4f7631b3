//! A case's expectations, with every name replaced by its value.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Buffer, Pattern, Region, Values, current_inputs};
use crate::diagnostic::{Span, Spanned};
use crate::element::DataFile;
use crate::expr::{Input, Measurement, Program, Quantity};
use crate::spec::Channel;

#[derive(Debug)]
pub struct Check {
    pub kind: CheckKind,
    /// Where the spec says what is checked, such as a buffer or a condition.
    pub span: Span,
    pub device: usize,
    /// Whether the same expectation is also checked on other devices.
    pub has_copies: bool,
    /// The id of the step after which it is judged, or `None` for the end of the case.
    pub after: Option<Spanned<String>>,
}

#[derive(Debug)]
pub enum CheckKind {
    Equals { region: Region, expected: Spanned<Expected>, tolerance: Tolerance, unordered: bool },
    All { region: Region, condition: Spanned<Program> },
    That(Program),
    Text(TextCheck),
}

#[derive(Debug)]
pub enum Expected {
    Values(Values),
    /// A file that a step may write, so it is read only when the check is judged.
    File(DataFile),
    /// A file that `--bless` may write.
    Snapshot(DataFile),
}

/// Error bounds, which must all hold. `abs` and `rel` form one bound: `abs + rel * abs(expected)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub abs: Option<f64>,
    pub rel: Option<f64>,
    pub ulp: Option<u64>,
    pub rel_rms: Option<f64>,
}

/// Distinct lines, and how often each must occur.
pub type CountedLines = Spanned<Vec<Spanned<(String, usize)>>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TextSource {
    Output(Channel),
    File(PathBuf),
    /// The compiler's messages for the module with this index in `Scenario::units`.
    Build(usize),
    Assembly(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextCheck {
    pub source: Spanned<TextSource>,
    pub equals: Option<Spanned<String>>,
    pub lines: Option<CountedLines>,
    pub others: bool,
    pub in_order: Vec<Pattern>,
    pub absent: Vec<Pattern>,
}

impl TextCheck {
    pub fn asks_nothing(&self) -> bool {
        self.equals.is_none()
            && self.lines.is_none()
            && self.in_order.is_empty()
            && self.absent.is_empty()
    }

    /// Whether the check requires some text to be absent, so that lost output could make it pass.
    pub fn forbids_text(&self) -> bool {
        let mut counts = self.lines.iter().flat_map(|lines| &lines.value).map(|line| line.value.1);
        !self.absent.is_empty() || counts.any(|count| count == 0)
    }

    pub fn channel(&self) -> Option<Channel> {
        if let TextSource::Output(channel) = self.source.value { Some(channel) } else { None }
    }
}

impl Check {
    pub fn subject(&self) -> Option<&Region> {
        match &self.kind {
            CheckKind::Equals { region, .. } | CheckKind::All { region, .. } => Some(region),
            CheckKind::That(_) | CheckKind::Text(_) => None,
        }
    }

    pub fn snapshot(&self) -> Option<(&Region, &DataFile)> {
        let CheckKind::Equals { region, expected, .. } = &self.kind else { return None };
        if let Expected::Snapshot(file) = &expected.value { Some((region, file)) } else { None }
    }

    pub fn program(&self) -> Option<&Program> {
        match &self.kind {
            CheckKind::Equals { expected, .. } => match &expected.value {
                Expected::Values(Values::Computed(program)) => Some(program),
                _ => None,
            },
            CheckKind::All { condition, .. } => Some(&condition.value),
            CheckKind::That(program) => Some(program),
            CheckKind::Text(_) => None,
        }
    }

    /// The buffers that the check's expression reads.
    pub fn inputs(&self) -> &[Input] {
        self.program().map_or(&[], Program::inputs)
    }

    pub fn measurements(&self) -> &[Measurement] {
        self.program().map_or(&[], Program::measurements)
    }

    /// Whether the spec wrote `nan` in its expected values, or in the `init` that they come from.
    pub fn mentions_nan(&self, buffers: &[Buffer]) -> bool {
        let CheckKind::Equals { region, expected, .. } = &self.kind else { return false };
        let element = buffers[region.buffer].element;
        matches!(&expected.value, Expected::Values(values) if values.mentions_nan(element, buffers))
    }

    /// Whether the check reads `seconds()` and no buffer.
    pub fn checks_only_times(&self) -> bool {
        let is_time =
            |measurement: &Measurement| matches!(measurement.quantity, Quantity::Seconds(_));
        self.subject().is_none()
            && self.inputs().is_empty()
            && self.measurements().iter().any(is_time)
    }

    /// The memory that is read when the check is judged.
    pub fn reads(&self, buffers: &[Buffer]) -> Vec<Region> {
        let current = current_inputs(self.inputs(), buffers, &self.span);
        self.subject().cloned().into_iter().chain(current).collect()
    }

    /// ` on device 1` for a message, or nothing if the check is on only one device.
    pub fn place(&self) -> String {
        if self.has_copies { format!(" on device {}", self.device) } else { String::new() }
    }

    pub fn channel(&self) -> Option<Channel> {
        self.text()?.channel()
    }

    /// Whether the check reads a file, text, a time or a counter, which any step may affect.
    pub fn reads_more_than_buffers(&self) -> bool {
        let reads_a_file = matches!(&self.kind, CheckKind::Equals { expected, .. }
            if matches!(expected.value, Expected::File(_)));
        reads_a_file || self.text().is_some() || !self.measurements().is_empty()
    }

    pub fn text(&self) -> Option<&TextCheck> {
        if let CheckKind::Text(text) = &self.kind { Some(text) } else { None }
    }
}
