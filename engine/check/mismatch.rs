//! Writes the message for an `equals` that failed.

use std::fmt::Write;

use super::compare::Rule;
use super::diff::{Diff, Mismatch};
use crate::diagnostic::{Code, Diagnostic, counted};
use crate::element::ElementKind;

/// The error for the differences in the region called `label`. `None` if the region matches.
pub fn explain(diff: &Diff, rule: Rule, label: &str, sorted: bool) -> Option<Diagnostic> {
    let error = |message: String| Diagnostic::error(Code::ExpectMismatch, message);
    if diff.count == 0 {
        let rms = diff.rel_rms();
        let most = rule.tolerance.rel_rms.filter(|&most| rms > most || rms.is_nan())?;
        let message = format!("`{label}` has a relative RMS error of {rms:e}, above {most:e}");
        let help = "compare with `abs` or `rel` to see which elements are furthest out";
        return Some(error(message).help(help));
    }
    let order = if sorted { ", when sorted," } else { "" };
    let all = counted(diff.compared, "element");
    let mut message = format!("`{label}`{order} differs in {} of {all}", diff.count);
    let mut help = "the kernel or this expectation is wrong; start at the first index";
    if diff.never_written > 0 {
        _ = write!(message, "; {} never written", diff.never_written);
        help = "check that the grid, and the kernel's bounds, cover every element";
    }
    Some(error(message + &list(diff, rule)).help(help))
}

/// The first mismatches and the largest, each on a new line.
pub fn list(diff: &Diff, rule: Rule) -> String {
    let show = |bits| match rule.element.kind() == ElementKind::Bool && bits > 1 {
        true => format!("the byte {bits:#x}"),
        false => rule.element.decode(bits).to_string(),
    };
    let mut text = String::new();
    for &Mismatch { index, expected, actual, is_poison } in &diff.first {
        let found = if is_poison { "poison (never written)".to_owned() } else { show(actual) };
        _ = write!(text, "\n  [{index}] expected {}, got {found}", show(expected));
    }
    if diff.count > diff.first.len() {
        _ = write!(text, "\n  and {} more", diff.count - diff.first.len());
    }
    if let Some((error, Mismatch { index, expected, actual, .. })) = diff.largest {
        let distance = rule.distance(expected, actual);
        _ = match rule.element.is_float() {
            true => write!(text, "\nlargest error: {error:.3e} ({distance} ulp) at [{index}]"),
            false => write!(text, "\nlargest error: {distance} at [{index}]"),
        };
    }
    text
}
