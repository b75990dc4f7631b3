//! Reads what `hipscen new` needs and a compiled signature lacks: the names of each kernel's
//! parameters, and what its body does with them.

use std::ops::Range;

use indexmap::IndexMap;

use super::catalogue::{Header, lists};
use super::items::Item;
use super::preprocess::{self, Included};
use super::program::Program;
use super::selection::Selection;
use super::token::Code;
use super::{Analysis, Library, tested_macros};
use crate::module::Request;

#[derive(Default)]
pub struct Survey {
    pub kernels: Vec<Definition>,
    /// The included headers that are neither the user's files nor headers that hipscen knows.
    pub foreign_headers: Vec<ForeignHeader>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct ForeignHeader {
    pub name: String,
    /// A macro that device code depends on, and that only this header or a later one could define.
    pub tested_macro: Option<String>,
}

/// The macros by which a compiler or a system names itself, which no header of the user's defines.
const COMPILERS_MACROS: &str = "__CUDA* __NV* __HIP* __AMD* __gfx* __GFX* __clang* __GNUC* __cpp_* \
    __has_* __APPLE__ __MINGW* __CYGWIN__ __aarch64__ __x86_64__ __i386__ _WIN* WIN32 WIN64 _MSC_* \
    _OPENMP CUDA_VERSION CUDART_VERSION HIP_VERSION* NDEBUG";

pub struct Definition {
    /// The kernel's name, with its namespaces.
    pub name: String,
    /// A template's parameters that have no default.
    pub template: Option<Vec<TemplateParameter>>,
    pub parameters: Vec<Declared>,
    /// Whether the kernel is one-dimensional: it never reads `threadIdx.y` or `blockIdx.y`.
    pub is_1d: bool,
    pub has_dynamic_shared: bool,
    pub syncs_grid: bool,
}

pub enum TemplateParameter {
    Type,
    Flag,
    Number,
}

pub struct Declared {
    /// The parameter's name, or empty if it has none.
    pub name: String,
    /// The parameter's type, as it is written.
    pub spelling: String,
    /// Whether the kernel's body may read, and may write, the memory that the parameter points to.
    pub reads: bool,
    pub writes: bool,
}

/// Lists the source's kernels. A source that cannot be cut into declarations has none.
pub fn survey(request: &Request) -> Survey {
    let read = preprocess::read(request, Library::System, &[], &[]);
    let Some(unit) = &read.ok().filter(|it| it.partners.is_some()) else {
        return Survey::default();
    };
    let program = &Program::of(unit, unit.has_unread_header());
    let (items, code) = (program.items(), program.code());
    let mut helpers = items.iter().filter(|item| !item.head.is_kernel);
    let in_helper = helpers.any(|item| has_dynamic_shared(code, &item.tokens));
    let kernels = items.iter().filter_map(|item| definition(code, item, in_helper)).collect();
    let analysis = Analysis { request, library: Library::System, unit, program, constructs: &[] };
    Survey { kernels, foreign_headers: foreign_headers(&Selection::new(&analysis)) }
}

fn foreign_headers(selection: &Selection) -> Vec<ForeignHeader> {
    let mut tested = tested_macros::unknown_macros(selection);
    tested.retain(|(name, _)| !lists(COMPILERS_MACROS, name));
    let mut headers = IndexMap::new();
    for (index, include) in selection.unit.includes.iter().enumerate() {
        if include.target == Included::Outside(Header::Unknown) {
            let later = tested.iter().find(|(_, conditional)| index < conditional.includes_before);
            headers.entry(include.name.clone()).or_insert(later.map(|(name, _)| name.to_string()));
        }
    }
    headers.into_iter().map(|(name, tested_macro)| ForeignHeader { name, tested_macro }).collect()
}

fn holds(code: Code, range: &Range<usize>, words: &[&str]) -> bool {
    range.clone().any(|at| words.iter().zip(at..).all(|(word, at)| code.text(at) == *word))
}

fn has_dynamic_shared(code: Code, range: &Range<usize>) -> bool {
    holds(code, range, &["extern", "__shared__"]) || holds(code, range, &["HIP_DYNAMIC_SHARED"])
}

fn definition(code: Code, item: &Item, helper_has_shared: bool) -> Option<Definition> {
    let head = Some(&item.head).filter(|head| head.is_kernel && !head.is_specialisation)?;
    let (open, body) = (head.parameters?, head.body?..item.tokens.end);
    let has = |words: &[&str]| holds(code, &body, words);
    let parameters = code.list(open + 1..code.partner(open)).into_iter();
    let is_void = |part: &Range<usize>| part.len() == 1 && code.text(part.start) == "void";
    let parameters = parameters.filter(|part| !part.is_empty() && !is_void(part));
    let start = item.tokens.start;
    Some(Definition {
        name: format!("{}::{}", item.namespace, item.names.last()?)[2..].to_owned(),
        template: (code.text(start) == "template").then(|| template(code, start + 1)),
        parameters: parameters.map(|part| declared(code, part, &body)).collect(),
        is_1d: !["threadIdx", "blockIdx"].iter().any(|index| has(&[index, ".", "y"]))
            && !has(&["hipThreadIdx_y"]),
        has_dynamic_shared: helper_has_shared || has_dynamic_shared(code, &body),
        syncs_grid: has(&["this_grid"]) && has(&["sync"]),
    })
}

fn template(code: Code, open: usize) -> Vec<TemplateParameter> {
    let end = code.after_angles(open).map_or(open + 1, |after| after - 1);
    let parts = code.list(open + 1..end).into_iter();
    let needed = parts.take_while(|part| part.clone().all(|at| code.text(at) != "="));
    let kind = |part: Range<usize>| match code.text(part.start) {
        "class" | "typename" => TemplateParameter::Type,
        "bool" => TemplateParameter::Flag,
        _ => TemplateParameter::Number,
    };
    needed.map(kind).collect()
}

fn declared(code: Code, part: Range<usize>, body: &Range<usize>) -> Declared {
    let end = code.outermost(part.clone()).find(|&at| matches!(code.text(at), "=" | "["));
    let last = end.unwrap_or(part.end) - 1;
    let is_named = last > part.start && code.is_name(last) && code.before(last) != "::";
    let name = if is_named { code.text(last) } else { "" };
    let words = (part.start..last + usize::from(!is_named)).map(|at| code.text(at));
    let array = end.filter(|&at| code.text(at) == "[").map(|_| "*");
    let spelling = Vec::from_iter(words.chain(array)).join(" ");

    let (mut reads, mut writes) = (false, false);
    for at in body.clone().filter(|&at| code.text(at) == name && code.before(at) != ".") {
        let element_end = match (code.before(at), code.text(at + 1)) {
            ("&", "[") if matches!(code.before(at - 1), "(" | "," | "=") => None,
            (_, "[") => Some(code.after(at + 1)),
            ("*", "=") => Some(at + 1),
            // The pointer is passed on, and may be used in any way.
            _ => None,
        };
        let next =
            element_end.map(|end| code.text(end + if code.text(end) == "." { 2 } else { 0 }));
        let is_update = |next: &str| {
            matches!(next, "++" | "--" | "[")
                || next.ends_with('=') && !matches!(next, "==" | "!=" | "<=" | ">=")
        };
        reads |= next != Some("=");
        writes |= next.is_none_or(is_update) || matches!(code.before(at), "++" | "--");
    }
    Declared { name: name.to_owned(), spelling, reads, writes }
}
