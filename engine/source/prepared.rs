//! Builds what a compiler is given: the request with its host code blanked, and a preamble.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::catalogue::{Header, LIBRARIES};
use super::items::Form;
use super::own_operators::prefer_own_operators;
use super::preprocess::{self, Include, Included, Pragma, Unit};
use super::render::{self, Changes, Edit};
use super::roles::Role;
use super::selection::{LASTING_PRAGMAS, Selection};
use super::stand_ins::{self, Needs};
use super::text::split_words;
use super::{
    Analysis, Library, copies, cpu_libraries, dynamic_shared, tested_macros, unset_locals,
    unsupported, vendors,
};
use crate::include::{self, manifest};
use crate::module::signature::line_directive;
use crate::module::{CompileError, Request, Scratch};
use crate::target::Vendor;

/// Pragmas that apply to the next declaration, and so are blanked with it.
const LEADING_PRAGMAS: [&str; 4] = ["omp", "acc", "nv_exec_check_disable", "hd_warning_disable"];

type Words = HashSet<Rc<str>>;

/// A request that is ready for a compiler. It owns the edited copies of the user's headers.
pub struct Prepared {
    pub request: Request,
    /// C++ that goes between the compiler's prelude and the source.
    pub preamble: String,
    /// The identifiers and keywords of the code that is not blanked. `None` if some was not read.
    words: Option<Words>,
    /// A name in `std` that kept code uses, and that hipscen's stand-ins for standard headers lack.
    pub(super) missing_name: Option<String>,
    /// Whether the compiler may have to find a header that is neither the user's nor hipscen's.
    pub has_outside_headers: bool,
    /// The paths of the headers' copies, and those of their originals.
    copies: Vec<(String, PathBuf)>,
    _scratch: Option<Scratch>,
}

/// Whether locals that have no initialiser are filled with the byte of unwritten memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Locals {
    AsWritten,
    Filled,
}

impl Prepared {
    /// Whether device code, or what it reaches, may hold this identifier or keyword, once the
    /// user's macros are expanded.
    pub fn mentions(&self, word: &str) -> bool {
        self.words.as_ref().is_none_or(|words| words.contains(word))
    }

    /// The whole text to compile: a compiler's `prelude`, the preamble, and the translation `unit`.
    pub fn whole_text(&self, prelude: &str, unit: &str) -> String {
        let marker = if self.request.profiling.coverage { super::SYSTEM_MARKER } else { "" };
        [marker, prelude, &self.preamble, unit].concat()
    }

    /// The source as it is, with the macros that it would have had if it were prepared.
    pub(super) fn untouched(request: &Request, unit: &Unit) -> Self {
        Self {
            request: request.clone(),
            preamble: vendors::macros(unit),
            words: words(unit, request, |_| true),
            missing_name: None,
            has_outside_headers: true,
            copies: Vec::new(),
            _scratch: None,
        }
    }

    /// The source as it is, for when it could not be preprocessed.
    pub(super) fn unread(request: &Request, library: Library) -> Self {
        Self { words: None, ..Self::untouched(request, &preprocess::unread(request, library)) }
    }

    /// `text` with the path of each header's copy replaced by that of its original.
    pub(super) fn restore(&self, text: &str) -> String {
        let restore = |text: String, (copy, original): &(String, PathBuf)| {
            text.replace(copy, &original.to_string_lossy())
        };
        self.copies.iter().fold(text.to_owned(), restore)
    }

    /// The headers that a compiler `reported`, with the user's in place of their copies.
    pub(super) fn headers(&self, mut reported: Vec<PathBuf>) -> Vec<PathBuf> {
        reported.retain(|header| copies::original(header) == *header);
        reported.extend(self.copies.iter().map(|(_, original)| original.clone()));
        reported
    }

    /// Writes the headers' copies, and points the request at them.
    fn write(&mut self, unit: &Unit, mut edits: Vec<Vec<Edit>>) -> Result<(), CompileError> {
        let scratch = (unit.files.len() > 1).then(|| Scratch::with([])).transpose()?;
        let name = |file: usize| copies::name(file, &unit.files[file].path);
        let root = scratch.as_ref().map_or(Path::new(""), Scratch::root);
        let path = |file| root.join(name(file)).display().to_string();
        for Include { target, file, bytes, .. } in &unit.includes {
            if let Included::File(header) = target {
                let text = format!("#include \"{}\"", path(*header));
                edits[*file].push(Edit { bytes: bytes.clone(), text });
            }
        }
        for (at, option, file) in &unit.forced {
            self.request.options[*at] = format!("{option}{}", path(*file));
        }
        for (index, (file, edits)) in unit.files.iter().zip(edits).enumerate() {
            let text = render::apply(&file.text, edits);
            let Some(scratch) = scratch.as_ref().filter(|_| index > 0) else {
                self.request.source.text = String::from_utf8_lossy(&text).into_owned();
                continue;
            };
            let text = match (self.request.target.vendor(), str::from_utf8(&text)) {
                (Some(Vendor::Amd), Ok(text)) => prefer_own_operators(text).as_bytes().to_vec(),
                (Some(Vendor::Amd | Vendor::Nvidia) | None, _) => text,
            };
            let original = file.path.to_string_lossy();
            let mut start = line_directive(1, &original);
            if self.request.profiling.coverage {
                // Coverage ignores `#line`, so adding one would only shift its line numbers by one.
                start.clear();
                map_macro_prefix(&mut self.request.options, &original, &path(index));
            }
            scratch.write(&name(index), &[start.as_bytes(), &text].concat())?;
            self.copies.push((path(index), file.path.clone()));
        }
        self._scratch = scratch;
        Ok(())
    }
}

/// Makes clang's `__FILE__` in the `copy` what it would have been in the `original`.
fn map_macro_prefix(options: &mut Vec<String>, original: &str, copy: &str) {
    let [old, new] = [original, copy].map(|file| format!("-fmacro-prefix-map={file}="));
    let name = options.iter().find_map(|option| option.strip_prefix(&old)).unwrap_or(original);
    let option = format!("{new}{name}");
    options.extend(["-Xclang".to_owned(), option]);
}

fn words(unit: &Unit, request: &Request, keeps: impl Fn(usize) -> bool) -> Option<Words> {
    if unit.has_unread_header() {
        return None;
    }
    let kept = unit.tokens.iter().enumerate().filter(|(at, token)| token.is_word && keeps(*at));
    let names = request.kernels.iter().chain(&request.variables);
    let named = names.flat_map(|name| split_words(name));
    Some(kept.map(|(_, token)| Rc::clone(&token.text)).chain(named.map(Rc::from)).collect())
}

impl<'a> Analysis<'a> {
    pub fn prepare(
        &self,
        selection: &Selection<'a>,
        locals: Locals,
    ) -> Result<Prepared, CompileError> {
        let Self { request, unit, .. } = *self;
        let mut changes = selection.changes();
        let needs = self.needs(selection, &changes);
        let mut prepared = Prepared {
            request: request.clone(),
            preamble: line_directive(1, "<hipscen>") + "namespace std {}\n",
            words: words(unit, request, |at| changes.keeps(at)),
            missing_name: stand_ins::missing_name(&needs).map(str::to_owned),
            has_outside_headers: false,
            copies: Vec::new(),
            _scratch: None,
        };
        prepared.preamble += &stand_ins::preamble(&needs, self.library);
        if self.is_for_nvrtc() {
            prepared.preamble += &vendors::parts_for_nvrtc(&needs);
        }
        if request.target.is_cpu() {
            prepared.preamble += &cpu_libraries::preamble(&needs);
        }
        prepared.preamble += &vendors::macros(unit);

        let own_edits = unit.files.iter().map(|it| [&it.edits[..], &it.untaken_branches].concat());
        let mut edits = Vec::from_iter(own_edits);
        let mut blank = |file: usize, bytes| edits[file].push(Edit { bytes, text: String::new() });
        for include in &unit.includes {
            if self.leaves_out(include, &needs) {
                blank(include.file, include.bytes.clone());
            } else if let Included::Outside(header) = include.target {
                prepared.has_outside_headers |= header != Header::Universal;
            }
        }
        for pragma in unit.pragmas.iter().filter(|pragma| self.is_host_only(pragma, &changes)) {
            blank(pragma.file, pragma.bytes.clone());
        }
        if request.target.is_cpu() {
            prepared.preamble += &self.adapt_to_cpu(selection, &mut changes);
        }
        if locals == Locals::Filled {
            unset_locals::fill(self.program, &mut changes);
            prepared.preamble += include::text(manifest::UNSET_LOCALS);
        }
        changes.add_edits(unit, &mut edits);
        prepared.write(unit, edits)?;
        Ok(prepared)
    }

    fn is_for_nvrtc(&self) -> bool {
        self.library == Library::StandIns && self.request.target.vendor() == Some(Vendor::Nvidia)
    }

    /// Rewrites what the CPU device lacks or does its own way. Returns the C++ that this needs.
    fn adapt_to_cpu(&self, selection: &Selection, changes: &mut Changes) -> String {
        let mut declarations = String::new();
        for (number, construct) in self.constructs.iter().enumerate() {
            let at = construct.tokens.start;
            if changes.keeps(at) {
                let owner = self.program.tree.owners[at];
                let is_device = owner.is_some_and(|item| self.program.is_device[item]);
                let is_lazy =
                    !self.request.kernels.is_empty() && (is_device || selection.is_certain(at));
                construct.replace_with_error(number, is_lazy, self.program.code(), changes);
                include::text(manifest::UNSUPPORTED).clone_into(&mut declarations);
            }
        }
        unsupported::neutralise_empty_assembly(self.program, changes);
        if dynamic_shared::rewrite(self.program, changes) {
            declarations += include::text(manifest::DYNAMIC_SHARED);
        }
        declarations
    }

    pub fn needs(&self, selection: &Selection<'a>, changes: &Changes) -> Needs<'a> {
        let (program, code) = (self.program, self.program.code());
        let mut needs = Needs::default();
        let is_declared = |name| {
            program.declarers(name).any(|item| selection.keeps_item(item)) && program.declares(name)
        };
        for at in (0..code.tokens.len()).filter(|&at| changes.keeps(at)) {
            let name = code.text(at);
            let before = (code.text(at.wrapping_sub(2)), code.before(at));
            if before == ("std", "::") && code.is_name(at) {
                needs.standard.insert(name);
            } else if program.roles[at] == Role::Foreign {
                needs.foreign.insert(name);
            } else if (program.roles[at] == Role::Name && !is_declared(name))
                || name.starts_with("__")
                || before == ("using", "namespace")
            {
                needs.global.insert(name);
            } else if program.roles[at] == Role::Name {
                needs.overloaded.insert(name);
            }
        }
        // A device library's macro, such as `CUB_VERSION`, needs its header even inside an `#if`.
        let is_librarys = |name: &&str| LIBRARIES.iter().any(|library| library.has(name));
        let unknown = self.unit.conditionals.iter().flat_map(|conditional| &conditional.unknown);
        if unknown.map(|name| &**name).any(|name| is_librarys(&name)) {
            let tested = tested_macros::unknown_macros(selection);
            needs.global.extend(tested.into_iter().map(|(name, _)| name).filter(is_librarys));
        }
        for (index, item) in program.items().iter().enumerate() {
            let specialises_std = item.namespace == "::std" && item.head.is_specialisation;
            if specialises_std && selection.keeps_item(index) {
                needs.standard.extend(item.names.iter().copied());
            }
        }
        let separators = ['<', '>', ',', '(', ')', '*', ' '];
        let names = self.request.kernels.iter().flat_map(|name| name.split(separators));
        for name in names.filter(|name| !is_declared(name)) {
            match name.strip_prefix("std::") {
                Some(name) => needs.standard.insert(name),
                None => needs.global.insert(name),
            };
        }
        let outside =
            self.unit.includes.iter().filter(|it| matches!(it.target, Included::Outside(_)));
        needs.included = outside.map(|include| include.name.as_str()).collect();
        let is_directive = |at| code.text(at) == "std" && code.before(at) == "namespace";
        needs.uses_namespace =
            (0..code.tokens.len()).any(|at| is_directive(at) && changes.keeps(at));
        needs
    }

    pub fn leaves_out(&self, include: &Include, needs: &Needs) -> bool {
        let has_stand_ins = self.library == Library::StandIns;
        match include.target {
            Included::File(_) => false,
            Included::Skipped | Included::Outside(Header::Runtime | Header::Absent) => true,
            Included::Outside(Header::Basic | Header::Hosted) => has_stand_ins,
            Included::Outside(Header::Library(index)) => {
                self.request.target.is_cpu()
                    || (self.is_for_nvrtc() && vendors::is_replaced_for_nvrtc(&include.name))
                    || !needs.global.iter().any(|it| LIBRARIES[index].has(it))
            }
            Included::Outside(Header::Universal | Header::Language | Header::Unknown) => false,
        }
    }

    pub fn is_host_only(&self, pragma: &Pragma, changes: &Changes) -> bool {
        let is_any = |list: [&str; 4]| pragma.words.iter().take(2).any(|it| list.contains(&&**it));
        let next = self.unit.tokens.partition_point(|token| token.origins.end <= pragma.before);
        let Some(&Some(item)) = self.program.tree.owners.get(next) else { return false };
        let item = &self.program.items()[item];
        let is_inside =
            item.tokens.start < next || (item.parent.is_some() && item.form != Form::Function);
        !changes.keeps(next) && !is_any(LASTING_PRAGMAS) && (is_inside || is_any(LEADING_PRAGMAS))
    }
}
