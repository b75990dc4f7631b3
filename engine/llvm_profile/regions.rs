//! Checks one function's regions and branches, and computes their counts from its counters.

use petgraph::algo::toposort;
use petgraph::graph::DiGraph;

use super::encoding::{MappingError, Result};
use super::lines::{Kind, Place, Region};
use super::raw_regions::{RawKind, RawRegion, RawRegions};

const MAX_LINE: u32 = 1 << 22;
const MAX_MACRO_DEPTH: usize = 1024;

const UNKNOWN_FILE: MappingError = MappingError::Damaged("it names a file that it does not list");

/// How a count is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Zero,
    Counter(usize),
    /// This is the difference, and `Sum` the sum, of the operands of the expression at this index.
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

/// A condition that a branch tests.
#[derive(Debug)]
pub struct Condition {
    /// The index of the part in which `path` starts.
    pub part: usize,
    /// The macro uses that lead to the condition, outermost first, and then its own start.
    pub path: Vec<Place>,
    /// How often it is true, and how often false. An outcome that cannot happen is `Zero`.
    pub ways: [Term; 2],
}

#[derive(Debug, Default)]
pub struct Regions {
    pub parts: Vec<Part>,
    pub conditions: Vec<Condition>,
    /// How many counters the terms refer to.
    pub counters: usize,
    expressions: Vec<[Term; 2]>,
    /// The indices of `expressions`, each after the expressions that it refers to.
    order: Vec<usize>,
}

/// One use of a macro.
struct Expansion {
    part: usize,
    /// The index of the use among that part's regions.
    region: usize,
}

impl Regions {
    /// Decodes and checks a function's regions. `files` is the length of their list of files.
    pub fn read(bytes: &[u8], files: usize) -> Result<Self> {
        let raw = RawRegions::read(bytes)?;
        let expressions = vec![[Term::Zero; 2]; raw.expressions.len()];
        let mut this = Self { expressions, ..Self::default() };
        for (index, [left, right]) in raw.expressions.into_iter().enumerate() {
            this.expressions[index] = [this.term(left)?, this.term(right)?];
        }
        this.order = evaluation_order(&this.expressions)?;

        let mut expansions: Vec<_> = raw.parts.iter().map(|_| None).collect();
        for (part, (file, regions)) in raw.parts.iter().enumerate() {
            let file = Some(*file as usize).filter(|&file| file < files).ok_or(UNKNOWN_FILE)?;
            this.parts.push(Part { file, regions: Vec::new() });
            regions.iter().try_for_each(|region| this.add(region, part, &mut expansions))?;
        }
        this.resolve_expansions(&expansions)?;
        Ok(this)
    }

    /// Returns a function from a term to its count. A GPU thread that stopped part way through the
    /// code can make a difference negative, which counts as 0.
    pub fn evaluate<'a>(&self, counters: &'a [u64]) -> impl Fn(Term) -> u64 + use<'a> {
        let value = move |operands: &[[i128; 2]], term| match term {
            Term::Zero => 0,
            Term::Counter(index) => counters.get(index).map_or(0, |&count| i128::from(count)),
            Term::Difference(index) => operands[index][0].saturating_sub(operands[index][1]),
            Term::Sum(index) => operands[index][0].saturating_add(operands[index][1]),
        };
        let mut operands = vec![[0; 2]; self.expressions.len()];
        for &index in &self.order {
            operands[index] = self.expressions[index].map(|term| value(&operands, term));
        }
        move |term| value(&operands, term).max(0).try_into().unwrap_or(u64::MAX)
    }

    fn term(&mut self, encoded: u32) -> Result<Term> {
        let index = (encoded >> 2) as usize;
        match encoded & 3 {
            0 => Ok(Term::Zero),
            1 => {
                self.counters = self.counters.max(index + 1);
                Ok(Term::Counter(index))
            }
            _ if index >= self.expressions.len() => {
                Err(MappingError::Damaged("it names an expression that it does not list"))
            }
            2 => Ok(Term::Difference(index)),
            _ => Ok(Term::Sum(index)),
        }
    }

    fn add(&mut self, raw: &RawRegion, part: usize, uses: &mut [Option<Expansion>]) -> Result<()> {
        let (term, (start, end)) = (self.term(raw.header)?, extent(raw)?);
        let kind = match RawKind::of(raw.header) {
            RawKind::Code => Kind::Code,
            RawKind::Skipped => Kind::Skipped,
            RawKind::Expansion(expanded) => {
                let region = self.parts[part].regions.len();
                *uses.get_mut(expanded).ok_or(UNKNOWN_FILE)? = Some(Expansion { part, region });
                Kind::Expansion
            }
            RawKind::Branch | RawKind::McdcBranch => {
                let ways = [self.term(raw.operands[0])?, self.term(raw.operands[1])?];
                self.conditions.push(Condition { part, path: vec![start], ways });
                return Ok(());
            }
            RawKind::McdcDecision => return Ok(()),
            RawKind::Unknown => {
                return Err(MappingError::Damaged("a region is of an unknown kind"));
            }
        };
        let kind = if raw.is_gap { Kind::Gap } else { kind };
        self.parts[part].regions.push((Region { start, end, kind }, term));
        Ok(())
    }

    /// Gives each macro use the count of the macro's first region, and the macro's conditions.
    fn resolve_expansions(&mut self, expansions: &[Option<Expansion>]) -> Result<()> {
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

/// A region's start and end. With 0 for both columns, it covers whole lines.
fn extent(&RawRegion { mut start, mut end, .. }: &RawRegion) -> Result<(Place, Place)> {
    if (start.column, end.column) == (0, 0) {
        (start.column, end.column) = (1, u32::MAX);
    }
    if start > end || end.line > MAX_LINE {
        return Err(MappingError::Damaged("a region is out of place"));
    }
    Ok((start, end))
}

fn evaluation_order(operands: &[[Term; 2]]) -> Result<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = operands.iter().map(|_| graph.add_node(())).collect();
    for (at, term) in operands.as_flattened().iter().enumerate() {
        if let Term::Difference(index) | Term::Sum(index) = *term {
            graph.add_edge(nodes[index], nodes[at / 2], ());
        }
    }
    let order = toposort(&graph, None);
    let order = order.map_err(|_| MappingError::Damaged("an expression refers to itself"))?;
    Ok(order.into_iter().map(|node| node.index()).collect())
}
