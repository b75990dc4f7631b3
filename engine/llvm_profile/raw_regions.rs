//! Decodes and encodes a function's regions in a coverage mapping, without validating them.

use super::encoding::{Result, push_number, read_list, read_number};
use super::lines::Place;
use crate::binary::Cursor;

/// Set in a region's end column if the region is the gap between two statements.
const GAP_BIT: u32 = 1 << 31;

pub struct RawRegions {
    /// The two encoded operands of each sum or difference of counters.
    pub expressions: Vec<[u32; 2]>,
    /// The function's own text, and then each macro expansion in it: an index into the list of
    /// files, with the regions in that file.
    pub parts: Vec<(u32, Vec<RawRegion>)>,
}

pub struct RawRegion {
    /// The region's encoded count. If its low two bits are 0, the others give its [`RawKind`].
    pub header: u32,
    /// Extra numbers that some kinds have. A branch's first two encode its true and false counts.
    pub operands: Vec<u32>,
    pub start: Place,
    pub end: Place,
    pub is_gap: bool,
}

#[derive(PartialEq)]
pub enum RawKind {
    Code,
    /// The use of a macro, whose regions are in the part with this index.
    Expansion(usize),
    Skipped,
    Branch,
    /// A branch that also has its own MC/DC id, and the ids of the two conditions after it.
    McdcBranch,
    /// A whole MC/DC decision, which has a bitmap and a number of conditions, but no count.
    McdcDecision,
    Unknown,
}

impl RawKind {
    pub fn of(header: u32) -> Self {
        match (header & 7, header >> 3) {
            (4, part) => Self::Expansion(part as usize),
            (0, 2) => Self::Skipped,
            (0, 4) => Self::Branch,
            (0, 5) => Self::McdcDecision,
            (0, 6) => Self::McdcBranch,
            (0, 1..) => Self::Unknown,
            _ => Self::Code,
        }
    }
}

impl RawRegions {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let from = &mut Cursor::new(bytes, "a function's regions");
        let files = read_list(from, read_number)?;
        let expressions = read_list(from, |from| Ok([read_number(from)?, read_number(from)?]))?;
        let parts = files.into_iter().map(|file| {
            let mut line = 0;
            Ok((file, read_list(from, |from| read_region(from, &mut line))?))
        });
        Ok(Self { expressions, parts: parts.collect::<Result<_>>()? })
    }

    pub fn write(&self) -> Vec<u8> {
        let mut numbers = vec![self.parts.len() as u32];
        numbers.extend(self.parts.iter().map(|(file, _)| file));
        numbers.push(self.expressions.len() as u32);
        numbers.extend(self.expressions.as_flattened());
        for (_, regions) in &self.parts {
            numbers.push(regions.len() as u32);
            let mut line = 0;
            for RawRegion { header, operands, start, end, is_gap } in regions {
                let last = if *is_gap { end.column | GAP_BIT } else { end.column };
                numbers.extend([header].into_iter().chain(operands));
                numbers.extend([start.line - line, start.column, end.line - start.line, last]);
                line = start.line;
            }
        }
        let mut bytes = Vec::new();
        numbers.into_iter().for_each(|number| push_number(&mut bytes, number as usize));
        bytes
    }
}

/// Reads a region. Its start is stored relative to `line`, the previous start, which this updates.
fn read_region(from: &mut Cursor, line: &mut u32) -> Result<RawRegion> {
    let mut number = || read_number(from);
    let header = number()?;
    let operands = match RawKind::of(header) {
        RawKind::Branch | RawKind::McdcDecision => 2,
        RawKind::McdcBranch => 5,
        _ => 0,
    };
    let operands = (0..operands).map(|_| number()).collect::<Result<_>>()?;
    *line = line.saturating_add(number()?);
    let (column, lines, last) = (number()?, number()?, number()?);
    let start = Place { line: *line, column };
    let end = Place { line: line.saturating_add(lines), column: last & !GAP_BIT };
    Ok(RawRegion { header, operands, start, end, is_gap: last & GAP_BIT != 0 })
}
