//! Writes each `[[expect]]` entry of an exported case as calls of the C++ helpers in `support/`.

use std::fmt::Write;

use super::buffers::{formula, listed};
use super::case::Writer;
use super::literal::{number, string, string_view};
use super::pattern::pattern;
use super::{Result, refusal};
use crate::check::recorded;
use crate::diagnostic::Span;
use crate::expr::Value;
use crate::os::input;
use crate::scenario::{CheckKind, Expected, Region, TextCheck, TextSource, Tolerance};
use crate::spec::Channel;

/// A spec that has one of these words depends on the machine that it is planned for.
const FACTS: [&str; 2] = ["device.", "runtime."];

/// The optional last argument of `check_equals`, with its leading comma.
fn tolerance(most: &Tolerance, unordered: bool, mentions_nan: bool) -> String {
    let Tolerance { abs, rel, ulp, rel_rms } = *most;
    let real = |name, most: Option<f64>| {
        most.map(|most| format!(".{name}({})", number(&Value::F64(most))))
    };
    let parts = [
        real("abs", abs),
        real("rel", rel),
        ulp.map(|most| format!(".ulp({most}u)")),
        real("rel_rms", rel_rms),
        unordered.then(|| ".unordered()".to_owned()),
        mentions_nan.then(|| ".nan_is_meant()".to_owned()),
    ];
    let parts: String = parts.into_iter().flatten().collect();
    if parts.is_empty() { parts } else { format!(", Tolerance(){parts}") }
}

impl Writer<'_> {
    pub fn reads_facts(&self) -> bool {
        FACTS.iter().any(|word| self.case.mentions(word))
    }

    /// The calls that judge the scenario's check with this index.
    pub fn check(&mut self, index: usize) -> Result<String> {
        let check = &self.plan.scenario.checks[index];
        let buffers = &self.plan.scenario.buffers;
        let place = |span: &Span| string(self.place(span) + &check.place());
        let elements = |region: &Region| {
            format!("{}, {}, {}", self.buffers[region.buffer], region.range.start, region.range.end)
        };
        let place_of_check = place(&check.span);
        let call = match &check.kind {
            CheckKind::Equals { region, expected, tolerance: most, unordered } => {
                let start = format!("check_equals({}, {}", place(&expected.span), elements(region));
                let element = buffers[region.buffer].element;
                let values = match &expected.value {
                    Expected::Values(values) => self.values(values, element, false)?,
                    Expected::File(file) | Expected::Snapshot(file) => {
                        let contents = input::read_plain(&file.path, input::MAX_DATA_BYTES);
                        let bytes = recorded(file, &expected.value, contents)?;
                        listed(element, region.range.start, &bytes)
                    }
                };
                let tolerance = tolerance(most, *unordered, check.mentions_nan(buffers));
                format!("{start}, {values}{tolerance});\n")
            }
            CheckKind::All { region, condition } => {
                let start = format!("check_all({}, {}", place(&condition.span), elements(region));
                format!("{start}, {});\n", formula("", &self.expression(&condition.value, false)?))
            }
            CheckKind::That(program) => {
                let is_constant = program.inputs().is_empty() && program.measurements().is_empty();
                if is_constant && (self.reads_facts() || self.case.mentions("env(")) {
                    let what = "a check of a device's properties or of `env`, whose answer would be built in";
                    return Err(refusal(what, &check.span));
                }
                let condition = self.expression(program, false)?;
                format!("check_that({place_of_check}, [&] {{\n  return {condition};\n}});\n")
            }
            CheckKind::Text(text) => self.text_check(text)?,
        };
        let trusted = self.trusted_inputs[index]
            .iter()
            .map(|&id| format!("check_unchanged({place_of_check}, {});\n", self.buffers[id]));
        // Only the first run judges a time. Reruns just vary unwritten memory, and may be slow.
        let guard = if check.checks_only_times() { "if (run_number == 0)\n  " } else { "" };
        Ok(format!("{guard}{call}{}", String::from_iter(trusted)))
    }

    fn text_check(&self, check: &TextCheck) -> Result<String> {
        let refused = |what| Err(refusal(what, &check.source.span));
        let channel = match check.source.value {
            TextSource::Output(Channel::Stdout) => "STDOUT",
            TextSource::Output(Channel::Stderr) => "STDERR",
            TextSource::Output(Channel::Both) => "BOTH",
            TextSource::File(_) => return refused("a check of a `file`"),
            TextSource::Build(_) => return refused("a check of a `build`"),
            TextSource::Assembly(_) => return refused("a check of `assembly`"),
        };
        let start = |span: &Span| format!("{}, {channel}", string(self.place(span)));
        let mut text = String::new();
        if let Some(bytes) = self.printf_buffer.filter(|_| check.forbids_text()) {
            _ = writeln!(text, "need_whole_output(/*printf_buffer*/ {bytes});");
        }
        if let Some(expected) = &check.equals {
            let (start, expected) = (start(&expected.span), string_view(&expected.value));
            _ = writeln!(text, "check_text({start}, {expected});");
        }
        if let Some(lines) = &check.lines {
            let (start, others) = (start(&lines.span), check.others);
            _ = writeln!(text, "check_lines({start}, /*allows_others*/ {others}, {{");
            for (line, count) in lines.value.iter().map(|line| &line.value) {
                _ = writeln!(text, "  {{{}, {count}}},", string_view(line));
            }
            text += "});\n";
        }
        if let Some(first) = check.in_order.first() {
            _ = writeln!(text, "check_in_order({}, {{", start(&first.span));
            for each in &check.in_order {
                _ = writeln!(text, "  {},", pattern(each)?);
            }
            text += "});\n";
        }
        for each in &check.absent {
            _ = writeln!(text, "check_absent({}, {});", start(&each.span), pattern(each)?);
        }
        Ok(text)
    }
}
