//! One function's regions and branches, each with the sum of counters that gives its count.

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::fields::{Fields, MappingError, Result};
use super::lines::{Kind, Place, Region};

const MAX_LINE: u32 = 1 << 22;
const MAX_MACRO_DEPTH: usize = 1024;
const GAP_BIT: u32 = 1 << 31;

const UNKNOWN_FILE: MappingError = MappingError::Damaged("it names a file that it does not list");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Zero,
    Counter(usize),
    /// Of the pair of terms at this index.
    Difference(usize),
    Sum(usize),
}

/// The function's own text, or that of one use of a macro in it.
#[derive(Debug)]
pub struct Part {
    /// An index into the list of files.
    pub file: usize,
    pub regions: Vec<(Region, Term)>,
}

#[derive(Debug)]
pub struct Condition {
    /// The part that its path starts in.
    pub part: usize,
    /// The uses of macros that lead to it, outermost first, and then its own start.
    pub path: Vec<Place>,
    /// How often it is true, and false. A way that the compiler has ruled out is `Zero`.
    pub ways: [Term; 2],
}

#[derive(Debug, Default)]
pub struct Record {
    pub parts: Vec<Part>,
    pub conditions: Vec<Condition>,
    /// How many counters it reads.
    pub counters: usize,
    pairs: Vec<[Term; 2]>,
    /// The indices of the pairs, each after those that it refers to.
    order: Vec<usize>,
}

/// One use of a macro.
struct Expansion {
    part: usize,
    /// Its index among that part's regions.
    region: usize,
}

impl Record {
    /// `files` is the length of the list that it refers to.
    pub fn read(bytes: &[u8], files: usize) -> Result<Self> {
        let (mut fields, mut record) = (Fields::new(bytes), Self::default());
        record.parts = fields.list(|fields| {
            let file = Some(fields.size()?).filter(|&file| file < files).ok_or(UNKNOWN_FILE)?;
            Ok(Part { file, regions: Vec::new() })
        })?;
        let pairs = fields.list(|fields| Ok([fields.number()?, fields.number()?]))?;
        record.pairs = vec![[Term::Zero; 2]; pairs.len()];
        for (index, [left, right]) in pairs.into_iter().enumerate() {
            record.pairs[index] = [record.term(left)?, record.term(right)?];
        }
        record.order = evaluation_order(&record.pairs)?;

        let mut expansions: Vec<_> = record.parts.iter().map(|_| None).collect();
        for part in 0..record.parts.len() {
            let mut line = 0;
            for _ in 0..fields.number()? {
                record.read_region(&mut fields, part, &mut line, &mut expansions)?;
            }
        }
        record.follow(&expansions)?;
        Ok(record)
    }

    /// Gives a term's count. What a thread that stopped half way makes negative is 0.
    pub fn counting<'a>(&self, counters: &'a [u64]) -> impl Fn(Term) -> u64 + use<'a> {
        let value = move |pairs: &[[i128; 2]], term| match term {
            Term::Zero => 0,
            Term::Counter(index) => counters.get(index).map_or(0, |&count| i128::from(count)),
            Term::Difference(index) => pairs[index][0].saturating_sub(pairs[index][1]),
            Term::Sum(index) => pairs[index][0].saturating_add(pairs[index][1]),
        };
        let mut pairs = vec![[0; 2]; self.pairs.len()];
        for &index in &self.order {
            pairs[index] = self.pairs[index].map(|term| value(&pairs, term));
        }
        move |term| value(&pairs, term).max(0).try_into().unwrap_or(u64::MAX)
    }

    fn term(&mut self, encoded: u32) -> Result<Term> {
        let index = (encoded >> 2) as usize;
        match encoded & 3 {
            0 => Ok(Term::Zero),
            1 => {
                self.counters = self.counters.max(index + 1);
                Ok(Term::Counter(index))
            }
            _ if index >= self.pairs.len() => {
                Err(MappingError::Damaged("it names an expression that it does not list"))
            }
            2 => Ok(Term::Difference(index)),
            _ => Ok(Term::Sum(index)),
        }
    }

    fn read_region(
        &mut self,
        fields: &mut Fields,
        part: usize,
        line: &mut u32,
        expansions: &mut [Option<Expansion>],
    ) -> Result<()> {
        // A header with a zero term says in its other bits what kind of region this is.
        let header = fields.number()?;
        let (term, mut kind, mut ways) = (self.term(header)?, None, None);
        match (header & 7, header >> 3) {
            (4, expanded) => {
                let region = self.parts[part].regions.len();
                *expansions.get_mut(expanded as usize).ok_or(UNKNOWN_FILE)? =
                    Some(Expansion { part, region });
                kind = Some(Kind::Expansion);
            }
            (0, 2) => kind = Some(Kind::Skipped),
            (0, branch @ (4 | 6)) => {
                ways = Some([self.term(fields.number()?)?, self.term(fields.number()?)?]);
                // One under MC/DC has its own id, and those of the conditions that follow it.
                (0..if branch == 6 { 3 } else { 0 }).try_for_each(|_| fields.number().map(drop))?;
            }
            // An MC/DC decision has a bitmap and a number of conditions, but no count.
            (0, 5) => _ = (fields.number()?, fields.number()?),
            (0, 1..) => return Err(MappingError::Damaged("a region is of an unknown kind")),
            _ => kind = Some(Kind::Code),
        }

        let (start, end, is_gap) = read_extent(fields, line)?;
        self.conditions.extend(ways.map(|ways| Condition { part, path: vec![start], ways }));
        if let Some(kind) = kind {
            let kind = if is_gap { Kind::Gap } else { kind };
            self.parts[part].regions.push((Region { start, end, kind }, term));
        }
        Ok(())
    }

    /// A use of a macro counts as the macro's first region does, and holds the macro's conditions.
    fn follow(&mut self, expansions: &[Option<Expansion>]) -> Result<()> {
        let uses_of = |part: usize| {
            let outwards = |inner: &&Expansion| expansions[inner.part].as_ref();
            std::iter::successors(expansions[part].as_ref(), outwards)
        };
        for part in 0..self.parts.len() {
            if uses_of(part).nth(MAX_MACRO_DEPTH).is_some() {
                return Err(MappingError::Damaged("its macros nest too deeply"));
            }
            let Some(&(first, term)) = self.parts[part].regions.first() else { continue };
            for expansion in uses_of(part).filter(|_| first.kind != Kind::Expansion) {
                self.parts[expansion.part].regions[expansion.region].1 = term;
                if expansion.region > 0 {
                    break;
                }
            }
        }
        for condition in &mut self.conditions {
            for expansion in uses_of(condition.part) {
                condition.part = expansion.part;
                condition.path.push(self.parts[expansion.part].regions[expansion.region].0.start);
            }
            condition.path.reverse();
        }
        Ok(())
    }
}

/// A region's start and end, and whether it is a gap. It starts some lines after `line`.
fn read_extent(fields: &mut Fields, line: &mut u32) -> Result<(Place, Place, bool)> {
    *line = line.saturating_add(fields.number()?);
    let (column, lines, last) = (fields.number()?, fields.number()?, fields.number()?);
    let (column, end_column) = match (column, last & !GAP_BIT) {
        (0, 0) => (1, u32::MAX),
        columns => columns,
    };
    let start = Place { line: *line, column };
    let end = Place { line: line.saturating_add(lines), column: end_column };
    if start > end || end.line > MAX_LINE {
        return Err(MappingError::Damaged("a region is out of place"));
    }
    Ok((start, end, last & GAP_BIT != 0))
}

fn evaluation_order(pairs: &[[Term; 2]]) -> Result<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = pairs.iter().map(|_| graph.add_node(())).collect();
    for (&node, pair) in nodes.iter().zip(pairs) {
        for &term in pair {
            if let Term::Difference(index) | Term::Sum(index) = term {
                graph.add_edge(nodes[index], node, ());
            }
        }
    }
    let order = toposort(&graph, None);
    let order = order.map_err(|_| MappingError::Damaged("an expression refers to itself"))?;
    Ok(order.into_iter().map(|node| node.index()).collect())
}
