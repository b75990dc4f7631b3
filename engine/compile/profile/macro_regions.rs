//! Repairs coverage regions that are a single use of a system macro, as in `if (c) assert(d);`.
//!
//! clang makes such a region empty, so its lines would count as often as the code around it. Counts
//! would also differ between devices: `printf` is a macro only for NVIDIA.

use crate::llvm_profile::{Place, RawKind, RawRegion, RawRegions, Sections};
use crate::module::scan::TOKEN;

/// Extends each such region over the whole use of its macro, which is read from the source file.
/// `None` if the mapping cannot be decoded.
pub fn extend(mapping: &mut Sections) -> Option<()> {
    for function in &mut mapping.functions {
        let paths = &mapping.file_lists.get(&function.file_list)?.paths;
        let mut decoded = RawRegions::read(&function.regions).ok()?;
        for (file, regions) in &mut decoded.parts {
            for place in empty_bodies(regions) {
                let text = paths.get(*file as usize).and_then(|path| std::fs::read(path).ok());
                let Some(end) = text.and_then(|text| end_of_use(&text, place)) else { continue };
                // The first region here is the whole use. Any others lie inside the macro.
                regions.iter_mut().find(|region| is_code_at(region, place))?.end = end;
                regions.retain(|region| !is_code_at(region, place) || region.end == end);
            }
        }
        function.regions = decoded.write();
    }
    Some(())
}

fn is_code_at(region: &RawRegion, place: Place) -> bool {
    region.start == place && !region.is_gap && RawKind::of(region.header) == RawKind::Code
}

/// The start of each branch's or loop's body whose region is empty. A gap region ends at each body.
fn empty_bodies(regions: &[RawRegion]) -> Vec<Place> {
    let is_empty = |&place: &Place| {
        let there = regions.iter().filter(|region| is_code_at(region, place));
        there.map(|region| region.end).max() == Some(place)
    };
    regions.iter().filter(|region| region.is_gap).map(|gap| gap.end).filter(is_empty).collect()
}

/// The end of the macro use that starts at this place: after its name, and any arguments.
fn end_of_use(source: &[u8], Place { line, column }: Place) -> Option<Place> {
    // Columns count bytes, so each byte must stay one byte long as text.
    let ascii = |&byte: &u8| if byte.is_ascii() { char::from(byte) } else { '_' };
    let text = String::from_iter(source.iter().map(ascii));
    let before = text.split_inclusive('\n').take(line.checked_sub(1)? as usize);
    let start = before.map(str::len).sum::<usize>() + column.checked_sub(1)? as usize;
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
    let (line, column) = rest[..end].bytes().fold((line, column), step);
    Some(Place { line, column })
}
