//! Mends the regions that are one use of a system header's macro, as in `if (c) assert(d);`.
//!
//! clang gives such a region no extent, so its lines would count as often as the code around it.
//! What is a macro differs between devices: `printf` is one for NVIDIA alone.

use crate::llvm_profile::{Cursor, push_leb128};
use crate::module::TOKEN;

const GAP_BIT: u64 = 1 << 31;

/// A line and a column, each from 1.
type Place = (u64, u64);

struct Region {
    /// Its kind and its counters.
    head: Vec<u64>,
    start: Place,
    end: Place,
    is_gap: bool,
}

impl Region {
    fn is_code(&self) -> bool {
        // With a zero counter, the other bits of the first number name another kind.
        !self.is_gap && (self.head[0] & 3 != 0 || self.head[0] == 0)
    }
}

/// A function's encoded regions, mended. `text_of` gives a file by its index in the mapping.
pub fn mend(encoded: &[u8], text_of: impl Fn(u64) -> Option<String>) -> Option<Vec<u8>> {
    let mut from = Cursor(encoded);
    let file_count = from.leb128()?;
    let files = numbers(&mut from, file_count)?;
    let expressions = from.leb128()?;
    numbers(&mut from, expressions.checked_mul(2)?)?;
    let mut mended = encoded[..encoded.len() - from.0.len()].to_vec();
    for file in files {
        let mut regions = read(&mut from)?;
        for place in bodies_with_no_extent(&regions) {
            let Some(end) = text_of(file).and_then(|text| end_of_use(&text, place)) else {
                continue;
            };
            // The first is the whole use. The others are within the macro.
            let is_there = |region: &Region| region.is_code() && region.start == place;
            regions.iter_mut().find(|region| is_there(region))?.end = end;
            regions.retain(|region| !is_there(region) || region.end == end);
        }
        write(&regions, &mut mended);
    }
    Some(mended)
}

/// A gap leads up to each branch's or loop's body.
fn bodies_with_no_extent(regions: &[Region]) -> Vec<Place> {
    let has_none = |&place: &Place| {
        let there = regions.iter().filter(|region| region.is_code() && region.start == place);
        there.map(|region| region.end).max() == Some(place)
    };
    regions.iter().filter(|region| region.is_gap).map(|gap| gap.end).filter(has_none).collect()
}

/// Just past the name at `start`, and past its arguments if it has any.
fn end_of_use(text: &str, (line, column): Place) -> Option<Place> {
    let before = text.split_inclusive('\n').take(usize::try_from(line).ok()?.checked_sub(1)?);
    let start =
        before.map(str::len).sum::<usize>() + usize::try_from(column).ok()?.checked_sub(1)?;
    let rest = text.get(start..)?;
    let mut tokens = TOKEN.find_iter(rest);
    let (mut end, mut depth) = (tokens.next()?.end(), 0);
    for token in tokens {
        match token.as_str() {
            "(" => depth += 1,
            _ if depth == 0 => break,
            ")" => depth -= 1,
            _ => {}
        }
        end = token.end();
        if depth == 0 {
            break;
        }
    }
    let step =
        |(line, column), byte| if byte == b'\n' { (line + 1, 1) } else { (line, column + 1) };
    Some(rest[..end].bytes().fold((line, column), step))
}

fn numbers(from: &mut Cursor, count: u64) -> Option<Vec<u64>> {
    (0..count).map(|_| from.leb128()).collect()
}

fn read(from: &mut Cursor) -> Option<Vec<Region>> {
    let (mut regions, mut line) = (Vec::new(), 0);
    for _ in 0..from.leb128()? {
        let first = from.leb128()?;
        let more = match (first & 7, first >> 3) {
            // A branch or an MC/DC decision, and an MC/DC branch.
            (0, 4 | 5) => 2,
            (0, 6) => 5,
            _ => 0,
        };
        let head = [vec![first], numbers(from, more)?].concat();
        let [step, column, lines, last] = numbers(from, 4)?.try_into().ok()?;
        line += step;
        let (start, end) = ((line, column), (line + lines, last & !GAP_BIT));
        regions.push(Region { head, start, end, is_gap: last & GAP_BIT != 0 });
    }
    Some(regions)
}

fn write(regions: &[Region], to: &mut Vec<u8>) {
    push_leb128(to, regions.len());
    let mut line = 0;
    for Region { head, start, end, is_gap } in regions {
        let last = if *is_gap { end.1 | GAP_BIT } else { end.1 };
        let extent = [start.0 - line, start.1, end.0 - start.0, last];
        head.iter().chain(&extent).for_each(|&number| push_leb128(to, number as usize));
        line = start.0;
    }
}
