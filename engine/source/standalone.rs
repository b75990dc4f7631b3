//! Gathers modules for an exported program, which a vendor's compiler builds without hipscen.
//!
//! Of the prelude (hipscen's C++ that precedes a source), it gets only the files that it needs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use regex::Captures;

use super::flat::{Flat, NotFlat, flatten, global_names};
use super::text::{identifiers, macro_names, static_regex};
use super::{convergence, prefer_own_operators};
use crate::include::manifest::{
    BUILT_INS_ON_CUDA, BUILT_INS_ON_HIP, HIP_LANGUAGE_ON_CUDA, INDICES, SCALARS, VECTOR_OPERATORS,
};
use crate::include::{self, CompilerKind};
use crate::module::{Request, Source};
use crate::target::Vendor;

/// Headers that, in the compiler's host pass, declare functions whose names
/// [`HIP_LANGUAGE_ON_CUDA`] defines as macros. So they must be included before that file.
const DECLARE_SHUFFLES: [&str; 2] = ["cuda_fp16.h", "cuda_bf16.h"];

/// Gathers modules for one vendor's compiler.
pub struct Standalone {
    vendor: Vendor,
    /// The folder that the paths in `#line` directives start from.
    folder: PathBuf,
    /// The headers that hipscen supplies, by the names that they are included by.
    supplied: Vec<(String, &'static str)>,
    includes: IndexSet<String>,
    preambles: IndexSet<String>,
    words: HashSet<String>,
    last_request: Option<Request>,
}

impl Standalone {
    pub fn new(vendor: Vendor, folder: &Path) -> Self {
        Self {
            vendor,
            folder: folder.to_owned(),
            supplied: CompilerKind::Offline(vendor).headers(),
            includes: IndexSet::new(),
            preambles: IndexSet::new(),
            words: HashSet::new(),
            last_request: None,
        }
    }

    fn supplies(&self, name: &str) -> Option<&'static str> {
        self.supplied.iter().find(|(own, _)| *own == name).map(|(_, text)| *text)
    }

    /// Adds a module, whose target is this vendor's. Returns its device code, without `defines`.
    pub fn add(&mut self, request: &Request) -> Result<String, NotFlat> {
        let Flat { preamble, text, includes, words } =
            flatten(request, &self.folder, |name| self.supplies(name).is_some())?;
        self.includes.extend(includes);
        self.preambles.insert(preamble);
        self.words.extend(words);
        let named = request.kernels.iter().chain(request.defines.iter().map(|(_, value)| value));
        let written = named.chain([&text]).flat_map(|text| identifiers(text));
        self.words.extend(written.map(str::to_owned));
        self.last_request = Some(request.clone());
        Ok(match self.vendor {
            Vendor::Amd => prefer_own_operators(&text).into_owned(),
            Vendor::Nvidia => text,
        })
    }

    /// Whether the modules use HIP's shuffles on CUDA, so that [`Self::option_behind`] matters.
    pub fn shuffles_without_a_mask(&self) -> bool {
        let names = macro_names(include::text(HIP_LANGUAGE_ON_CUDA));
        let mut shuffles = names.iter().filter(|name| name.starts_with("__shfl"));
        self.vendor == Vendor::Nvidia && shuffles.any(|name| self.words.contains(*name))
    }

    /// The option that limits shuffles to active lanes, unless this PTX has a whole-warp shuffle.
    pub fn option_behind(ptx: &str) -> Option<&'static str> {
        (!ptx.contains(convergence::MARKER)).then_some(convergence::IN_BRANCHES)
    }

    /// The compiler's own headers that the modules include.
    pub fn system_headers(&self) -> impl Iterator<Item = &str> {
        self.includes.iter().map(String::as_str).filter(|name| self.supplies(name).is_none())
    }

    /// The C++ that must come between the runtime's header and the modules.
    pub fn prelude(&self) -> String {
        let mut seen = HashSet::new();
        let headers = self.includes.iter().filter_map(|name| self.header(name, &mut seen));
        let mut text: String = headers.chain(self.preambles.iter().cloned()).collect();
        let pieces = match self.vendor {
            Vendor::Amd => BUILT_INS_ON_HIP,
            Vendor::Nvidia => &[&[HIP_LANGUAGE_ON_CUDA, INDICES], BUILT_INS_ON_CUDA].concat(),
        };
        let mut has_scalars = false;
        for piece in pieces.iter().rev().map(|path| include::text(path)) {
            let later = identifiers(&text);
            let is_named = |name: &String| self.words.contains(name) || later.contains(&**name);
            // `ordered.h` calls functions in the namespace `atomics`, which no global name shows.
            let is_built_on = later.contains("atomics") && piece.contains("namespace atomics");
            if is_built_on || self.names_defined_by(piece).iter().any(is_named) {
                has_scalars |= piece.contains("scalar") || piece.contains("HIPSCEN_BUILT_IN");
                text.insert_str(0, &format!("{piece}\n"));
            }
        }
        if text.contains(include::text(HIP_LANGUAGE_ON_CUDA)) {
            let is_used =
                |name: &&str| self.includes.contains(*name) || text.contains(&format!("<{name}>"));
            let first = DECLARE_SHUFFLES.into_iter().filter(is_used);
            let first: String = first.map(|name| format!("#include <{name}>\n")).collect();
            text.insert_str(0, &first);
        }
        if has_scalars {
            text.insert_str(0, &format!("{}\n", include::text(SCALARS)));
        }
        let is_cuda = self.vendor == Vendor::Nvidia;
        let vector =
            static_regex!("^(make_)?(u?(char|short|int|long|longlong)|float|double)[1-4]$");
        if is_cuda && self.words.iter().any(|word| vector.is_match(word)) {
            text.insert_str(0, &format!("{}\n", include::text(VECTOR_OPERATORS)));
        }
        let aborts = is_cuda && self.words.contains("abort");
        text + if aborts { "#define abort() __trap()\n" } else { "" }
    }

    /// The macros and global names that one file of the prelude defines.
    fn names_defined_by(&self, piece: &str) -> HashSet<String> {
        let Some(model) = &self.last_request else { return HashSet::new() };
        let source =
            Source { text: [include::text(SCALARS), piece].concat(), ..model.source.clone() };
        let request = Request { source, defines: Vec::new(), options: Vec::new(), ..model.clone() };
        let macros = macro_names(piece).into_iter().filter(|name| !name.starts_with("HIPSCEN"));
        let mut names = global_names(&request);
        names.extend(macros.map(str::to_owned));
        names.remove("hipscen");
        names
    }

    /// The text of a header of hipscen's, with its includes inlined. Empty if it is already `seen`.
    fn header(&self, name: &str, seen: &mut HashSet<&'static str>) -> Option<String> {
        let text = self.supplies(name)?;
        if !seen.insert(text) || identifiers(text).is_empty() {
            return Some(String::new());
        }
        let directive = static_regex!(r"(?m)^#include <([^>\n]+)>.*\n|^#pragma once\n");
        let whole = directive.replace_all(text, |found: &Captures| match found.get(1) {
            Some(inner) => self.header(inner.as_str(), seen).unwrap_or_else(|| found[0].to_owned()),
            None => String::new(),
        });
        Some(format!("{whole}\n"))
    }
}
