//! What a sanitized module's debug information says of its code and variables.

mod entries;
mod lines;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use addr2line::gimli::{self, Dwarf, EndianSlice, NativeEndian};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol, SectionKind, SymbolKind};

use super::region::{Label, Region};
use super::stamp::SiteId;
use crate::compile::VARIABLE_PADDING;
use crate::device::Line;

type Reader<'a> = EndianSlice<'a, NativeEndian>;

/// Every sanitized module has this function, whose address tells where the module is loaded.
pub const ATTACH: &str = "hipscen_attach_sanitizer";
const ANCHOR: &str = "hipscen_anchor_byte";

/// A variable whose symbol contains one of these is built in, and not the user's.
const BUILT_IN_NAMES: [&str; 6] =
    ["hipscen", "cooperative_groups", "9threadIdx", "8blockIdx", "8blockDim", "7gridDim"];

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("{0}")]
    File(#[from] object::Error),
    #[error("{0}")]
    DebugInformation(#[from] gimli::Error),
    #[error("it has no `{0}`")]
    Missing(&'static str),
}

pub struct Site {
    pub line: Line,
    /// Whether a read here gives a compare-and-swap its expected value, and so may safely be stale.
    pub is_guess: AtomicBool,
}

/// What is known of a run of instructions that share a source location.
#[derive(Clone, Copy, Default)]
pub struct Code {
    /// The place in the user's source that the instructions are on, or were inlined into.
    pub site: Option<SiteId>,
    /// Whether the instructions are the user's own, and not inlined from a built-in.
    pub is_users: bool,
    /// Whether they are in a member function that the compiler wrote, such as a struct's copy.
    pub is_generated: bool,
    function: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Arc<str>,
    /// The offset from the frame pointer (for a local), the module's base (for a global), or the
    /// thread-local byte that `ANCHOR` names (for a `__shared__` variable).
    pub offset: isize,
    pub element_bytes: usize,
    /// The array's dimensions. Empty for a scalar.
    pub extents: Vec<usize>,
    pub is_of_structs: bool,
}

impl Variable {
    pub fn bytes(&self) -> usize {
        self.extents.iter().fold(self.element_bytes, |bytes, &extent| bytes.saturating_mul(extent))
    }

    /// The variable's addresses, given the address that its offset is from.
    pub fn at(&self, origin: usize) -> Range<usize> {
        let start = origin.wrapping_add_signed(self.offset);
        start..start + self.bytes()
    }

    pub fn label(&self, space: &'static str) -> Label {
        let Self { name, element_bytes, extents, .. } = self.clone();
        Label::Named { name, space, element_bytes, extents }
    }
}

struct Function {
    code: Range<u64>,
    is_generated: bool,
    locals: Vec<Variable>,
}

pub struct Program {
    /// The addresses of all of the module's segments.
    pub image: Range<usize>,
    pub sites: Vec<Site>,
    /// The user's `__device__` and `__constant__` variables that can be written.
    pub globals: Vec<(Variable, Arc<Region>)>,
    /// The user's `__shared__` variables.
    pub shared: Vec<Variable>,
    /// The addresses of the module's other variables.
    pub unchecked: Vec<Range<usize>>,
    /// The module's other thread-local variables, as offsets from the anchor.
    pub unchecked_thread_locals: Vec<Range<isize>>,
    functions: Vec<Function>,
    text_start: usize,
    /// For each byte of the text, an index into `code`.
    code_at: Vec<u32>,
    code: Vec<Code>,
}

impl Program {
    /// Reads the library's DWARF and symbols. `attach` is the address where [`ATTACH`] was loaded.
    pub fn read(library: &[u8], attach: usize) -> Result<Self, Unreadable> {
        let file = object::File::parse(library)?;
        let address_of = |name| {
            let symbol = file.symbols().find(|symbol| symbol.name() == Ok(name));
            symbol.map(|symbol| symbol.address() as usize).ok_or(Unreadable::Missing(name))
        };
        let section = |name| file.section_by_name(name).ok_or(Unreadable::Missing(name));
        let (base, anchor) = (attach - address_of(ATTACH)?, address_of(ANCHOR)? as isize);
        let text = section(".text").map(|text| text.address()..text.address() + text.size())?;
        section(".debug_info")?;
        let dwarf = Dwarf::load(|id| {
            let bytes = section(id.name()).map_or(Ok(&[][..]), |section| section.data());
            bytes.map(|bytes| Reader::new(bytes, NativeEndian))
        })?;
        let entries::Entries { mut functions, statics } = entries::read(&dwarf)?;
        functions.sort_by_key(|function| function.code.start);
        let lines::Lines { sites, code, code_at } = lines::read(dwarf, &text, &functions)?;

        let (mut globals, mut shared) = (Vec::new(), Vec::new());
        let (mut unchecked, mut unchecked_thread_locals) = (Vec::new(), Vec::new());
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            let (start, len) = (symbol.address() as usize, symbol.size() as usize);
            let offset = start as isize - anchor;
            match (symbol.kind(), users_variable(&file, &symbol, &statics)) {
                (SymbolKind::Tls, Some(found)) => shared.push(Variable { offset, ..found }),
                (SymbolKind::Tls, None) => {
                    unchecked_thread_locals.push(offset..offset + len as isize)
                }
                (SymbolKind::Data, Some(found)) => {
                    let bytes = found.at(base);
                    let region = Region::new(found.label(""), bytes.clone(), padded(&bytes));
                    globals.push((found, region.into()));
                }
                (SymbolKind::Data, None) => unchecked.push(base + start..base + start + len),
                _ => {}
            }
        }
        let end = file.segments().map(|segment| segment.address() + segment.size()).max();
        Ok(Self {
            image: base..base + end.unwrap_or_default() as usize,
            sites,
            globals,
            shared,
            unchecked,
            unchecked_thread_locals,
            functions,
            text_start: base + text.start as usize,
            code_at,
            code,
        })
    }

    /// The code that made a call, given where the call returns to. `None` outside the module.
    #[inline]
    pub fn caller(&self, return_address: usize) -> Option<Code> {
        let index = self.code_at.get(return_address.wrapping_sub(self.text_start + 1))?;
        Some(self.code[*index as usize])
    }

    /// The variables in the frame of the function that holds this code.
    pub fn locals(&self, code: Code) -> &[Variable] {
        code.function.map_or(&[], |index| &self.functions[index as usize].locals)
    }

    pub fn line(&self, site: SiteId) -> Line {
        self.sites[site as usize].line.clone()
    }
}

/// A variable's addresses, with the padding that the compiler was made to leave.
pub fn padded(bytes: &Range<usize>) -> Range<usize> {
    bytes.start - VARIABLE_PADDING..bytes.end + VARIABLE_PADDING
}

fn users_variable(
    file: &object::File,
    symbol: &object::Symbol,
    statics: &HashMap<(bool, u64), Variable>,
) -> Option<Variable> {
    let (name, section) =
        (symbol.name().ok()?, file.section_by_index(symbol.section_index()?).ok()?);
    let is_shared = symbol.kind() == SymbolKind::Tls;
    let is_data = matches!(section.kind(), SectionKind::Data | SectionKind::UninitializedData)
        && section.name() != Ok(".data.rel.ro");
    let is_users = !BUILT_IN_NAMES.iter().any(|part| name.contains(part));
    let variable = statics.get(&(is_shared, symbol.address()))?;
    let fits = variable.bytes() as u64 == symbol.size();
    ((is_shared || is_data) && is_users && fits).then(|| variable.clone())
}
