//! Judges the conditions `all` and `that`, and shows the operands that made one false.

use std::fmt::Write;

use super::diff::SHOWN;
use super::{Reader, Result, stripes};
use crate::diagnostic::{Code, Diagnostic, Spanned, counted};
use crate::expr::Program;
use crate::scenario::{Check, Region};

/// `Ok(Some(_))` reports a false condition, and `Err` one that could not be computed.
type Refutation = Result<Option<Diagnostic>>;

pub fn all(condition: &Spanned<Program>, region: &Region, reader: &mut Reader) -> Refutation {
    let (program, buffers) = (&condition.value, reader.buffers);
    let label = region.label(buffers);
    let (mut count, mut details) = (0, String::new());
    for window in stripes(region.range.clone(), Some(program), false, buffers).concat() {
        let mut holds = vec![0; window.len()];
        reader.with_views(program, window.clone(), |views| -> Result<()> {
            program.run(window.start, &mut holds, views)?;
            for (index, _) in window.zip(&holds).filter(|(_, holds)| **holds == 0) {
                count += 1;
                if count <= SHOWN {
                    let operands = program.operands(index, views).into_iter();
                    let operands = operands.map(|(text, value)| format!("; {text} is {value}"));
                    _ = write!(details, "\n  i is {index}{}", operands.collect::<String>());
                }
            }
            Ok(())
        })??;
    }
    if count == 0 {
        return Ok(None);
    }
    let all = counted(region.range.len(), "element");
    let message = format!("the condition is false for {count} of {all} of `{label}`{details}");
    let help = "the kernel or this condition is wrong; start at the first index";
    Ok(Some(Diagnostic::error(Code::ExpectCondition, message).at(&condition.span).help(help)))
}

pub fn that(condition: &Program, check: &Check, reader: &mut Reader) -> Refutation {
    reader.with_views(condition, 0..1, |views| {
        let mut holds = [0];
        condition.run(0, &mut holds, views)?;
        if holds != [0] {
            return Ok(None);
        }
        let mut message = format!("the condition is false{}", check.place());
        for (text, value) in condition.operands(0, views) {
            _ = write!(message, "\n  {text} is {value}");
        }
        let help = "the steps or this condition are wrong; start from these values";
        Ok(Some(Diagnostic::error(Code::ExpectCondition, message).at(&check.span).help(help)))
    })?
}
