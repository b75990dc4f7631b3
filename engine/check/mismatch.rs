//! Writes the message for an `equals` that failed.

use std::fmt::Write;

use super::compare::Rule;
use super::tally::{Mismatch, Tally};
use crate::diagnostic::Code;
use crate::diagnostic::{Diagnostic, counted};
use crate::element::ElementType;
use crate::scenario::Region;

/// The error for the differences in `region`, which is called `label`. `None` if it matches.
pub fn explain(
    tally: &Tally,
    rule: Rule,
    region: &Region,
    label: &str,
    sorted: bool,
) -> Option<Diagnostic> {
    let error = |message: String| Diagnostic::error(Code::ExpectMismatch, message);
    if tally.count == 0 {
        let rms = tally.rel_rms();
        let most = rule.tolerance.rel_rms.filter(|&most| rms > most || rms.is_nan())?;
        let message = format!("`{label}` has a relative RMS error of {rms:e}, above {most:e}");
        let help = "compare with `abs` or `rel` to see which elements are furthest out";
        return Some(error(message).help(help));
    }
    let order = if sorted { ", when sorted," } else { "" };
    let all = counted(region.range.len(), "element");
    let mut message = format!("`{label}`{order} differs in {} of {all}", tally.count);
    let mut help = "the kernel or this expectation is wrong; start at the first index";
    if tally.never_written > 0 {
        _ = write!(message, "; {} never written", tally.never_written);
        help = "check that the grid, and the kernel's bounds, cover every element";
    }
    Some(error(message + &list(tally, rule)).help(help))
}

/// The first mismatches and the largest, each on a new line.
pub fn list(tally: &Tally, rule: Rule) -> String {
    let show = |bits| match rule.element {
        ElementType::Bool if bits > 1 => format!("the byte {bits:#x}"),
        element => element.decode(bits).to_string(),
    };
    let mut text = String::new();
    for &Mismatch { index, expected, actual, is_poison } in &tally.first {
        let found = if is_poison { "poison (never written)".to_owned() } else { show(actual) };
        _ = write!(text, "\n  [{index}] expected {}, got {found}", show(expected));
    }
    if tally.count > tally.first.len() {
        _ = write!(text, "\n  and {} more", tally.count - tally.first.len());
    }
    if let Some((error, Mismatch { index, expected, actual, .. })) = tally.largest {
        let steps = rule.steps(expected, actual);
        _ = match rule.element.is_float() {
            true => write!(text, "\nlargest error: {error:.3e} ({steps} ulp) at [{index}]"),
            false => write!(text, "\nlargest error: {steps} at [{index}]"),
        };
    }
    text
}
