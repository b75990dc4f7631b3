//! Finds the template specialisations that device code may use without naming them.

use crate::source::catalogue::{Header, LIBRARIES};
use crate::source::items::Form;
use crate::source::preprocess::{Include, Included};
use crate::source::reach::Extent;
use crate::source::roles::FOREIGN_NAMESPACES;
use crate::source::{Analysis, Library, stand_ins};

/// Whether the item is a specialisation that device code may use through a header we do not parse.
/// `extents` says what is kept before any such specialisation is.
pub fn may_be_used_unnamed(analysis: &Analysis, extents: &[Extent], index: usize) -> bool {
    let Analysis { request, library, unit, program, .. } = *analysis;
    let item = &program.items()[index];
    let is_host_only = item.names.contains(&"hash")
        || (item.form == Form::Function && !program.is_constexpr(index));
    if !item.head.is_specialisation || is_host_only {
        return false;
    }
    // `tuple_size` and `tuple_element` always count: a structured binding uses them unnamed.
    let is_in_used_stand_in = |name: &&str| {
        let (names, code) = (stand_ins::names_beside(name), program.code());
        let others = (0..program.items().len()).filter(|&other| extents[other] != Extent::Blanked);
        let mut mentions = others.flat_map(|other| &program.mentions[other]);
        name.starts_with("tuple_") || mentions.any(|&at| names.contains(&code.text(at)))
    };
    let is_library = |it: &Include| matches!(it.target, Included::Outside(Header::Library(_)));
    match program.outermost_scope(item) {
        _ if unit.has_unread_header() => true,
        _ if !program.is_foreign_specialisation(index) => false,
        "std" => library == Library::System || item.names.iter().any(is_in_used_stand_in),
        scope if LIBRARIES.iter().any(|library| library.has(scope)) => {
            !request.target.is_cpu() && unit.includes.iter().any(is_library)
        }
        scope => FOREIGN_NAMESPACES.contains(&scope),
    }
}
