//! Chooses the cases of a command, by its paths, tags, filters, settings and shard.

mod known;
mod reads;
pub mod rerun;
mod shard;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobMatcher;
use indexmap::IndexSet;
pub use known::{KNOWN_FILE, Known, KnownFailure, KnownHere, NEVER_EXCUSED};
use rayon::prelude::*;
pub use reads::Reads;
pub use shard::Shard;

use crate::diagnostic::{Code, Diagnostic, did_you_mean};
use crate::spec::{self, Case, Setting, Spec};

pub struct Selection {
    pub paths: Vec<PathBuf>,
    pub settings: Vec<Setting>,
    /// A case must have one of these tags, if any are given, and likewise match one of `filters`.
    pub tags: Vec<String>,
    pub filters: Vec<GlobMatcher>,
    /// The folder that ids start from, if it is not the working directory.
    pub root: Option<PathBuf>,
}

pub enum Entry {
    Case(Box<Case>, Arc<Spec>),
    /// A spec that cannot be loaded, or cannot be expanded into cases.
    Invalid {
        id: String,
        path: Arc<Path>,
        diagnostics: Vec<Diagnostic>,
    },
}

impl Entry {
    pub fn id(&self) -> &str {
        match self {
            Self::Case(case, _) => &case.id,
            Self::Invalid { id, .. } => id,
        }
    }

    pub fn path(&self) -> &Arc<Path> {
        match self {
            Self::Case(case, _) => &case.path,
            Self::Invalid { path, .. } => path,
        }
    }
}

/// A glob that matches `text` and nothing else.
pub fn literal_glob(text: &str) -> String {
    let escape = |c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

pub struct Suite {
    pub entries: Vec<Entry>,
    /// Findings about the command, and not about one case.
    pub problems: Vec<Diagnostic>,
    /// Which part of the chosen cases the entries are, if not all.
    pub shard: Option<Shard>,
    /// How many cases were chosen, over all shards.
    pub size: usize,
    /// A hash of the cases' ids, the settings, and the flags that change what the cases test.
    pub digest: String,
    pub settings: Vec<Setting>,
}

impl Suite {
    /// A suite of just these entries. It has no digest, so it must not be used for a report.
    pub fn of(entries: Vec<Entry>) -> Self {
        let (problems, shard, digest, settings) = Default::default();
        Self { size: entries.len(), entries, problems, shard, digest, settings }
    }

    pub fn gather(selection: &Selection) -> Self {
        let (paths, errors) = spec::discover(&selection.paths);
        let help = "name specs, folders of specs, or globs such as 'specs/copy_*'";
        let problems = errors
            .iter()
            .map(|error| Diagnostic::error(Code::CommandPath, error.to_string()).help(help));
        let mut suite = Self {
            problems: problems.collect(),
            settings: selection.settings.clone(),
            ..Self::of(paths.par_iter().flat_map_iter(|path| selection.entries(path)).collect())
        };
        let mut unknown = suite.unknown_settings(&selection.settings);
        unknown.extend(selection.unmatched(&paths, &suite.entries));
        if !unknown.is_empty() {
            // Run nothing: with a `--set`, tag or filter unmatched, the cases are not those meant.
            suite.entries.clear();
            suite.problems.extend(unknown);
        }
        let mut hasher = blake3::Hasher::new();
        for at in suite.by_id() {
            hasher.update(suite.entries[at].id().as_bytes()).update(&[0]);
        }
        let settings = BTreeMap::from_iter(suite.settings.iter().map(|it| (&it.name, &it.text)));
        hasher.update(format!("{settings:?}").as_bytes());
        Self { size: suite.entries.len(), digest: digest(&hasher), ..suite }
    }

    /// Makes a flag that changes what the cases test part of the digest, so that shards which
    /// differ in it are not taken for one run.
    pub fn add_to_digest(&mut self, flag: &str) {
        let text = format!("{} {flag}", self.digest);
        self.digest = digest(blake3::Hasher::new().update(text.as_bytes()));
    }

    pub fn keep_shard(&mut self, shard: Option<Shard>) {
        if let Some(shard) = shard {
            let mut has = vec![false; self.entries.len()];
            shard.deal(&self.by_id()).for_each(|at| has[at] = true);
            let mut has = has.into_iter();
            self.entries.retain(|_| has.next() == Some(true));
        }
        self.shard = shard;
    }

    /// The entries' positions, in an order that is the same on every machine.
    pub fn by_id(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(0..self.entries.len());
        order.sort_by_key(|&at| self.entries[at].id());
        order
    }

    fn unknown_settings(&self, settings: &[Setting]) -> Vec<Diagnostic> {
        let mut known = IndexSet::new();
        for entry in self.entries.iter().filter(|_| !settings.is_empty()) {
            match entry {
                Entry::Case(case, _) => known.extend(case.constants.values.keys()),
                // An invalid spec may have any param, and fails the run anyway.
                Entry::Invalid { .. } => return Vec::new(),
            }
        }
        let unknown =
            settings.iter().filter(|s| !self.entries.is_empty() && !known.contains(&s.name));
        let errors = unknown.map(|Setting { name, .. }| {
            let message = format!("`--set {name}`: no chosen spec has such a param or axis");
            Diagnostic::error(Code::CommandSet, message).help(did_you_mean(name, &known))
        });
        errors.collect()
    }
}

fn digest(hasher: &blake3::Hasher) -> String {
    hasher.finalize().to_hex()[..16].to_owned()
}

fn matches(filter: &GlobMatcher, case: &Case) -> bool {
    filter.is_match(&case.id) || filter.is_match(&case.stem) || filter.glob().glob() == case.id
}

impl Selection {
    /// Whether `--tag`, `--filter` or `--set` was given, which may leave out or rename cases.
    pub fn is_narrowed(&self) -> bool {
        !(self.settings.is_empty() && self.tags.is_empty() && self.filters.is_empty())
    }

    /// A finding for each tag and filter that matches no case of the specs at `paths`. It is an
    /// error if other cases were chosen, since the run could pass without the intended ones.
    fn unmatched(&self, paths: &[PathBuf], chosen: &[Entry]) -> Vec<Diagnostic> {
        let (mut tags, mut filters) = (Vec::from_iter(&self.tags), Vec::from_iter(&self.filters));
        let mut known_tags = IndexSet::new();
        let mut strike = |entry: &Entry| {
            if let Entry::Case(case, _) = entry {
                tags.retain(|tag| !case.tags.contains(tag));
                filters.retain(|filter| !matches(filter, case));
                known_tags.extend(case.tags.iter().cloned());
            }
            tags.is_empty() && filters.is_empty()
        };
        // An invalid spec may have any tag or id, and fails the run anyway.
        let is_invalid = |entry: &Entry| matches!(entry, Entry::Invalid { .. });
        if !self.is_narrowed() || chosen.iter().any(|entry| is_invalid(entry) || strike(entry)) {
            return Vec::new();
        }
        // Tags and filters may hide each other's cases, so try the unmatched ones on every case.
        let (settings, root) = (self.settings.clone(), self.root.clone());
        let all = Self { paths: Vec::new(), settings, tags: Vec::new(), filters: Vec::new(), root };
        if paths.iter().flat_map(|path| all.entries(path)).any(|entry| strike(&entry)) {
            return Vec::new();
        }
        let finding = if chosen.is_empty() { Diagnostic::warning } else { Diagnostic::error };
        let named =
            |flag: String| finding(Code::CommandUnmatched, format!("`{flag}` matches no case"));
        let tags = (tags.into_iter())
            .map(|tag| named(format!("--tag {tag}")).help(did_you_mean(tag, &known_tags)));
        let filters = filters.into_iter().map(|filter| {
            named(format!("--filter {}", filter.glob())).help("`hipscen list` prints the ids")
        });
        tags.chain(filters).collect()
    }

    fn entries(&self, path: &Path) -> Vec<Entry> {
        let stem = spec::id_of(path, self.root.as_deref());
        if !self.may_choose_from(&stem) {
            return Vec::new();
        }
        if path.to_str().is_none() {
            let message = format!("the path {} is not UTF-8", path.display());
            let error = Diagnostic::error(Code::SpecUnreadable, message).help("rename it");
            return vec![Entry::Invalid { id: stem, path: path.into(), diagnostics: vec![error] }];
        }
        let expanded = spec::load(path, &self.settings).and_then(|(spec, files)| {
            Ok((spec::expand(&spec, path, &stem, files, &self.settings)?, Arc::new(spec)))
        });
        match expanded {
            Ok((cases, spec)) => (cases.into_iter().filter(|case| self.chooses(case)))
                .map(|case| Entry::Case(Box::new(case), Arc::clone(&spec)))
                .collect(),
            // Its tags and ids are unknown, so dropping an invalid spec could hide a chosen case.
            Err(diagnostics) => vec![Entry::Invalid { id: stem, path: path.into(), diagnostics }],
        }
    }

    /// Whether any filter could match a case of the spec with this id, going by the filter's text
    /// before its first wildcard. Other specs need not be read.
    fn may_choose_from(&self, stem: &str) -> bool {
        let leaves_room = |filter: &GlobMatcher| {
            let fixed =
                filter.glob().glob().split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
            stem.starts_with(fixed)
                || fixed.strip_prefix(stem).is_some_and(|axes| axes.starts_with(':'))
        };
        self.filters.is_empty() || self.filters.iter().any(leaves_room)
    }

    fn chooses(&self, case: &Case) -> bool {
        (self.tags.is_empty() || self.tags.iter().any(|tag| case.tags.contains(tag)))
            && (self.filters.is_empty() || self.filters.iter().any(|it| matches(it, case)))
    }
}
