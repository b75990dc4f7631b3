//! The cases that a command line chooses.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobMatcher;
use rayon::prelude::*;

use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::spec::{self, Case, Setting, Spec};

pub struct Selection {
    pub paths: Vec<PathBuf>,
    pub settings: Vec<Setting>,
    /// A case needs one of these, if any is given; and likewise one of `filters`.
    pub tags: Vec<String>,
    pub filters: Vec<GlobMatcher>,
}

pub enum Entry {
    Case(Box<Case>, Arc<Spec>),
    /// A spec that cannot be expanded.
    Invalid {
        id: String,
        diagnostics: Vec<Diagnostic>,
    },
}

pub struct Suite {
    pub entries: Vec<Entry>,
    /// Faults of the command itself.
    pub problems: Vec<Diagnostic>,
}

impl Suite {
    pub fn gather(selection: &Selection) -> Self {
        let (paths, errors) = spec::discover(&selection.paths);
        let help = "name specs, folders of specs, or globs such as 'specs/copy_*'";
        let problems = errors
            .iter()
            .map(|error| Diagnostic::error("command::path", error.to_string()).help(help));
        let mut suite = Self {
            entries: paths.par_iter().flat_map_iter(|path| selection.entries(path)).collect(),
            problems: problems.collect(),
        };
        let unknown = suite.unknown_settings(&selection.settings);
        if !unknown.is_empty() {
            // The cases would not be the ones that were asked for.
            suite.entries.clear();
            suite.problems.extend(unknown);
        }
        suite
    }

    fn unknown_settings(&self, settings: &[Setting]) -> Vec<Diagnostic> {
        let mut known = indexmap::IndexSet::new();
        for entry in self.entries.iter().filter(|_| !settings.is_empty()) {
            match entry {
                Entry::Case(case, _) => known.extend(case.constants.values.keys()),
                // It may have any name, and makes the run fail as it is.
                Entry::Invalid { .. } => return Vec::new(),
            }
        }
        let unknown =
            settings.iter().filter(|s| !self.entries.is_empty() && !known.contains(&s.name));
        let errors = unknown.map(|Setting { name, .. }| {
            let message = format!("`--set {name}`: no chosen spec has such a param or axis");
            Diagnostic::error("command::set", message).help(did_you_mean(name, &known))
        });
        errors.collect()
    }
}

impl Selection {
    fn entries(&self, path: &Path) -> Vec<Entry> {
        let stem = spec::stem(path);
        if !self.may_choose_from(&stem) {
            return Vec::new();
        }
        if path.to_str().is_none() {
            let message = format!("the path {} is not UTF-8", path.display());
            let error = Diagnostic::error("spec::unreadable", message).help("rename it");
            return vec![Entry::Invalid { id: stem, diagnostics: vec![error] }];
        }
        let expanded = spec::load(path, &self.settings).and_then(|(spec, files)| {
            Ok((spec::expand(&spec, path, files, &self.settings)?, Arc::new(spec)))
        });
        match expanded {
            Ok((cases, spec)) => (cases.into_iter().filter(|case| self.chooses(case, &stem)))
                .map(|case| Entry::Case(Box::new(case), Arc::clone(&spec)))
                .collect(),
            // Its tags and ids are not known, so to leave it out could hide a chosen case.
            Err(diagnostics) => vec![Entry::Invalid { id: stem, diagnostics }],
        }
    }

    /// Whether a filter's text before its first wildcard leaves room for ids that start so.
    fn may_choose_from(&self, stem: &str) -> bool {
        let leaves_room = |filter: &GlobMatcher| {
            let fixed =
                filter.glob().glob().split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
            stem.starts_with(fixed)
                || fixed.strip_prefix(stem).is_some_and(|axes| axes.starts_with(':'))
        };
        self.filters.is_empty() || self.filters.iter().any(leaves_room)
    }

    fn chooses(&self, case: &Case, stem: &str) -> bool {
        let matches = |filter: &GlobMatcher| {
            filter.is_match(&case.id) || filter.is_match(stem) || filter.glob().glob() == case.id
        };
        (self.tags.is_empty() || self.tags.iter().any(|tag| case.tags.contains(tag)))
            && (self.filters.is_empty() || self.filters.iter().any(matches))
    }
}
