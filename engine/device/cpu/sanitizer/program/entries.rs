//! Reads a module's functions and variables from its DWARF entries.

use std::collections::HashMap;

use addr2line::gimli::{self, AttributeValue, DwAt, Dwarf, Operation, UnitRef, constants as dw};

use super::{Function, Reader, Variable};

type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type Unit<'a> = UnitRef<'a, Reader<'a>>;

/// Bounds a chain of references, so that a cycle in bad DWARF cannot hang the reader.
const MAX_LINKS: usize = 64;

const FRAME_POINTER: gimli::Register =
    if cfg!(target_arch = "aarch64") { gimli::AArch64::X29 } else { gimli::X86_64::RBP };

#[derive(Default)]
pub struct Entries {
    pub functions: Vec<Function>,
    /// The static variables, keyed by whether each is thread-local and by its address.
    pub statics: HashMap<(bool, u64), Variable>,
}

/// A function whose entries are being read.
struct Open {
    depth: isize,
    index: usize,
    /// The offset of DWARF's frame base from the function's frame pointer.
    frame_base: Option<isize>,
}

enum Place {
    Frame(isize),
    Static { is_thread_local: bool, address: u64 },
}

pub fn read<'a>(dwarf: &'a Dwarf<Reader<'a>>) -> gimli::Result<Entries> {
    let (mut found, mut headers) = (Entries::default(), dwarf.units());
    while let Some(header) = headers.next()? {
        found.add(dwarf.unit(header)?.unit_ref(dwarf))?;
    }
    Ok(found)
}

impl Entries {
    fn add(&mut self, unit: Unit) -> gimli::Result<()> {
        let (mut entries, mut open) = (unit.entries(), Vec::<Open>::new());
        while let Some(entry) = entries.next_dfs()? {
            while open.pop_if(|function| function.depth >= entry.depth()).is_some() {}
            match entry.tag() {
                dw::DW_TAG_subprogram => {
                    let Some(range) = unit.die_ranges(entry)?.next()? else { continue };
                    let (depth, index) = (entry.depth(), self.functions.len());
                    open.push(Open { depth, index, frame_base: frame_base(unit, entry) });
                    let (code, is_generated) = (range.begin..range.end, is_generated(unit, entry));
                    self.functions.push(Function { code, is_generated, locals: Vec::new() });
                }
                dw::DW_TAG_variable => _ = self.add_variable(unit, entry, open.last()),
                _ => {}
            }
        }
        Ok(())
    }

    /// Records a local or static variable. Returns `None` if its place or size is not known.
    fn add_variable<'a>(
        &mut self,
        unit: Unit<'a>,
        entry: &Entry<'a>,
        function: Option<&Open>,
    ) -> Option<()> {
        match place(unit, entry)? {
            Place::Frame(offset) => {
                let variable = variable(unit, entry, function?.frame_base? + offset)?;
                self.functions[function?.index].locals.push(variable);
            }
            Place::Static { is_thread_local, address } => {
                let variable = variable(unit, entry, address as isize)?;
                self.statics.insert((is_thread_local, address), variable);
            }
        }
        Some(())
    }
}

fn follow<'a>(unit: Unit<'a>, link: AttributeValue<Reader<'a>>) -> Option<Entry<'a>> {
    let AttributeValue::UnitRef(offset) = link else { return None };
    unit.entry(offset).ok()
}

/// An attribute of the entry, or of the declaration that it completes.
fn inherited<'a>(
    unit: Unit<'a>,
    entry: &Entry<'a>,
    name: DwAt,
) -> Option<AttributeValue<Reader<'a>>> {
    let declarations = std::iter::successors(Some(entry.clone()), |entry| {
        let origin = entry.attr_value(dw::DW_AT_abstract_origin);
        follow(unit, origin.or_else(|| entry.attr_value(dw::DW_AT_specification))?)
    });
    declarations.take(MAX_LINKS).find_map(|entry| entry.attr_value(name))
}

fn name<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<&'a str> {
    unit.attr_string(inherited(unit, entry, dw::DW_AT_name)?).ok()?.to_string().ok()
}

/// Whether the compiler wrote the function. g++ wrongly marks a lambda as artificial too.
fn is_generated<'a>(unit: Unit<'a>, function: &Entry<'a>) -> bool {
    let has = |attribute| inherited(unit, function, attribute).is_some();
    (has(dw::DW_AT_artificial) || has(dw::DW_AT_defaulted))
        && !name(unit, function).is_some_and(|name| name.starts_with("operator()"))
}

fn operations<'a>(
    unit: Unit<'a>,
    entry: &Entry<'a>,
    name: DwAt,
) -> Option<Vec<Operation<Reader<'a>>>> {
    let mut parser = entry.attr_value(name)?.exprloc_value()?.operations(unit.encoding());
    let mut operations = Vec::new();
    while let Some(operation) = parser.next().ok()? {
        operations.push(operation);
    }
    Some(operations)
}

fn frame_base<'a>(unit: Unit<'a>, function: &Entry<'a>) -> Option<isize> {
    match operations(unit, function, dw::DW_AT_frame_base)?[..] {
        [Operation::Register { register: FRAME_POINTER }] => Some(0),
        [Operation::CallFrameCFA] if cfg!(target_arch = "x86_64") => Some(16),
        _ => None,
    }
}

fn place<'a>(unit: Unit<'a>, variable: &Entry<'a>) -> Option<Place> {
    let (is_thread_local, address) = match operations(unit, variable, dw::DW_AT_location)?[..] {
        [Operation::FrameOffset { offset }] => return Some(Place::Frame(offset as isize)),
        [Operation::Address { address }] => (false, address),
        [Operation::AddressIndex { index }] => (false, unit.address(index).ok()?),
        [Operation::UnsignedConstant { value }, Operation::TLS] => (true, value),
        _ => return None,
    };
    Some(Place::Static { is_thread_local, address })
}

/// Reads a variable's name and shape. `None` for a reference, or a type with no fixed size.
fn variable<'a>(unit: Unit<'a>, entry: &Entry<'a>, offset: isize) -> Option<Variable> {
    let (mut link, mut extents) = (inherited(unit, entry, dw::DW_AT_type)?, Vec::new());
    for _ in 0..MAX_LINKS {
        let kind = follow(unit, link)?;
        let size = match kind.tag() {
            dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => return None,
            dw::DW_TAG_pointer_type => Some(size_of::<usize>()),
            dw::DW_TAG_array_type => add_extents(unit, &kind, &mut extents).map(|()| None)?,
            _ => number(&kind, dw::DW_AT_byte_size),
        };
        if let Some(element_bytes) = size {
            let structs = [dw::DW_TAG_structure_type, dw::DW_TAG_class_type, dw::DW_TAG_union_type];
            let (name, is_of_structs) = (name(unit, entry)?.into(), structs.contains(&kind.tag()));
            return Some(Variable { name, offset, element_bytes, extents, is_of_structs });
        }
        link = kind.attr_value(dw::DW_AT_type)?;
    }
    None
}

fn add_extents<'a>(unit: Unit<'a>, array: &Entry<'a>, extents: &mut Vec<usize>) -> Option<()> {
    let mut tree = unit.entries_tree(Some(array.offset())).ok()?;
    let mut dimensions = tree.root().ok()?.children();
    while let Some(dimension) = dimensions.next().ok()? {
        let from_bound = || number(dimension.entry(), dw::DW_AT_upper_bound)?.checked_add(1);
        extents.push(number(dimension.entry(), dw::DW_AT_count).or_else(from_bound)?);
    }
    Some(())
}

fn number(entry: &Entry, name: DwAt) -> Option<usize> {
    entry.attr_value(name)?.udata_value()?.try_into().ok()
}
