//! Writes the C++ that declares, allocates and initialises buffers, and checks their guards.

use std::collections::HashSet;
use std::fmt::Write;

use super::case::Writer;
use super::literal::{self, string, tag, wide};
use super::{Result, refusal};
use crate::check::{checked_buffers, poison_pattern};
use crate::element::ElementType;
use crate::expr::Value;
use crate::scenario::{Bounds, Buffer, BufferId, Layout, Random, Region, Values, owner};
use crate::source::identifiers;
use crate::spec::Memory;
use crate::target::Vendor;

/// The most elements that are written as numbers. More become a string, which compiles faster.
const MOST_NUMBERS: usize = 4096;
const BYTES_IN_A_LINE: usize = 22;

fn hexadecimal(pattern: [u8; 4]) -> String {
    format!("{:#x}", u32::from_le_bytes(pattern))
}

/// A C++ lambda of the index `i`, which runs `statements` and returns `result`.
pub fn formula(statements: &str, result: &str) -> String {
    let index = if identifiers(result).contains("i") { " i" } else { "" };
    match statements.is_empty() && result.len() < 50 {
        true => format!("[&](int64_t{index}) {{ return {result}; }}"),
        false => format!("[&](int64_t{index}) {{\n{statements}  return {result};\n}}"),
    }
}

/// A lambda that returns the elements in `bytes`, the first of which has the index `first`.
pub fn listed(element: ElementType, first: usize, bytes: &[u8]) -> String {
    let (size, index) =
        (element.size(), if first == 0 { "i".into() } else { format!("i - {first}") });
    let is_short = (1..=MOST_NUMBERS).contains(&(bytes.len() / size));
    let numbers = element.each_in(bytes).map(|bits| literal::element(element, bits));
    if let Some(numbers) = is_short.then(|| numbers.collect::<Option<Vec<_>>>()).flatten() {
        let (kind, numbers) = (wide(element), literal::list(numbers, "      "));
        let array = format!("  static const {kind} listed[] = {{{numbers}}};\n");
        return formula(&array, &format!("listed[{index}]"));
    }
    if is_short {
        let words = element.each_in(bytes).map(|bits| format!("{bits:#x}"));
        let array =
            format!("  static const uint64_t listed[] = {{{}}};\n", literal::list(words, "      "));
        return formula(&array, &format!("Bits{{listed[{index}]}}"));
    }
    let mut array = "  static const char listed[] = \"\"".to_owned();
    bytes.chunks(BYTES_IN_A_LINE).for_each(|line| _ = write!(array, "\n      {}", string(line)));
    formula(&(array + ";\n"), &format!("Bits{{word_at(listed + {size} * ({index}), {size})}}"))
}

fn random(&Random { seed, element, bounds }: &Random) -> String {
    match bounds {
        Bounds::Integers { low, count } => {
            let bound = |bound: i128| {
                literal::number(&i64::try_from(bound).map_or(Value::Uint(bound as u64), Value::Int))
            };
            let (low, high) = (bound(low), bound(low + count.cast_signed() - 1));
            format!("random_integer({seed:#x}, {low}, {high}, i)")
        }
        Bounds::Floats { low, high, .. } => {
            format!("random_float({}, {seed:#x}, {low:?}, {high:?}, i)", tag(element))
        }
    }
}

impl Writer<'_> {
    /// The C++ for the address of the region's first element.
    pub fn address(&self, region: &Region) -> String {
        format!("{}.at({})", self.buffers[region.buffer], region.range.start)
    }

    pub fn values(
        &mut self,
        values: &Values,
        element: ElementType,
        is_init: bool,
    ) -> Result<String> {
        let result = match values {
            Values::Listed { first, bytes } => return Ok(listed(element, *first, bytes)),
            Values::Constant(bits) => {
                literal::element(element, *bits).unwrap_or_else(|| format!("Bits{{{bits:#x}}}"))
            }
            Values::Random(values) => random(values),
            Values::Computed(program) => self.expression(program, is_init)?,
        };
        Ok(formula("", &result))
    }

    /// Declares all buffers before it sets any up, since an `init` may read any other buffer.
    pub fn declare_buffers(&mut self) -> String {
        let buffers = &self.plan.scenario.buffers;
        let mut text = String::new();
        for (buffer, name) in buffers.iter().zip(&self.buffers) {
            let memory = match buffer.memory {
                Memory::Device => "DEVICE",
                Memory::Pinned => "PINNED",
                Memory::Managed => "MANAGED",
                Memory::Host => "PAGEABLE",
            };
            let (kind, label) = (tag(buffer.element), string(&buffer.label));
            let Buffer { len, device, .. } = buffer;
            let operands = format!("{label}, {len}, {memory}, /*device*/ {device}");
            _ = writeln!(text, "Buffer<{kind}> {name}({operands});");
        }
        let checked = checked_buffers(&self.plan.scenario);
        let written: HashSet<_> = self.plan.writes().map(|(buffer, _)| buffer).collect();
        for id in 0..buffers.len() {
            let is_input = checked.contains(&id) && !written.contains(&owner(buffers, id));
            let statements = self.set_up(id, checked.contains(&id), is_input);
            text.extend(self.errors.keep(statements));
        }
        text
    }

    fn set_up(&mut self, id: BufferId, is_checked: bool, is_input: bool) -> Result<String> {
        let (buffer, name) = (&self.plan.scenario.buffers[id], self.buffers[id].clone());
        let mut settings = Vec::new();
        match buffer.layout {
            Layout::Structs { stride, .. } => settings.push(format!("stride = {stride}")),
            Layout::Field { parent, offset } => {
                settings
                    .push(format!("be_field_of({}, /*offset*/ {offset})", self.buffers[parent]));
            }
            Layout::Scalars => {}
        }
        if !buffer.guarded && buffer.symbol.is_none() && buffer.parent().is_none() {
            settings.push("guard_bytes = 0".to_owned());
        }
        if buffer.coherent == Some(false) && self.toolkit.vendor == Vendor::Nvidia {
            return Err(refusal("`coherent = false`, which CUDA lacks", &buffer.span));
        }
        settings.extend(buffer.coherent.map(|coherent| format!("coherent = {coherent}")));
        if let Some(targets) = &buffer.targets {
            let address = |target: &Option<Region>| {
                target.as_ref().map_or("nullptr".to_owned(), |region| self.address(region))
            };
            let all = literal::list(targets.iter().map(address), "      ");
            let array = format!("  const void *listed[] = {{{all}}};\n");
            settings.push(format!("init({})", formula(&array, "uint64_t(listed[i])")));
        } else if let Some(init) = &buffer.init {
            settings.push(format!("init({})", self.values(init, buffer.element, true)?));
            settings.extend(is_input.then(|| "is_input = true".to_owned()));
        } else if buffer.starts_unwritten() {
            settings.push(format!("poison({})", hexadecimal(poison_pattern(id, buffer))));
        }
        let poisons = self.poison.patterns(id);
        if is_checked && !poisons.is_empty() {
            let all = literal::list(poisons.iter().copied().map(hexadecimal), "    ");
            settings.push(format!("poisons = {{{all}}}"));
        }
        Ok(settings.iter().map(|setting| format!("{name}.{setting};\n")).collect())
    }

    fn allocations(&self) -> impl Iterator<Item = (BufferId, &Buffer)> {
        self.plan.scenario.buffers.iter().enumerate().filter(|(_, it)| it.parent().is_none())
    }

    /// Allocates the buffers that exist from the start, and only then fills them, since one may
    /// hold another's address.
    pub fn make_buffers(&self) -> String {
        let first = || self.allocations().filter(|(id, _)| self.plan.from_start[*id]);
        let placed = first().map(|(id, buffer)| match buffer.symbol {
            Some(symbol) => {
                let unit = self.plan.scenario.loads[symbol.load].unit;
                let variable = &self.modules.variables[unit][symbol.variable];
                format!("{}.be_variable({variable}());\n", self.buffers[id])
            }
            None => format!("{}.allocate();\n", self.buffers[id]),
        });
        let filled = first().map(|(id, _)| format!("{}.initialise();\n", self.buffers[id]));
        placed.chain(filled).collect()
    }

    pub fn inspect_buffers(&self) -> String {
        self.allocations().map(|(id, _)| format!("{}.inspect();\n", self.buffers[id])).collect()
    }
}
