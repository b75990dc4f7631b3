//! Chooses the precompiled module (entry) that matches a compile request, or says why none does.

use std::collections::BTreeSet;
use std::fs;

use serde_json::json;

use super::BuiltKey;
use crate::module::Request;
use crate::module::built::BuiltError;
use crate::module::built::format::{Entry, Inputs, Outcome, hash, interface};

/// Whether any target that the device can load is acceptable, or only the request's own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Targets {
    Loadable,
    Exact,
}

/// Filters `entries` by one test at a time, so that a refusal describes the closest entry.
pub fn choose(
    mut entries: Vec<Entry>,
    key: &BuiltKey,
    request: &Request,
    inputs: &Inputs,
    targets: Targets,
) -> Result<Entry, BuiltError> {
    let file = &inputs.source;
    let rank = |entry: &Entry| match entry.target.preference_on(&request.target) {
        _ if entry.target == request.target => Some((true, None)),
        Some(rank) if targets == Targets::Loadable => Some((false, Some(rank))),
        _ => None,
    };
    entries.sort_by_key(|entry| std::cmp::Reverse(rank(entry)));

    keep(&mut entries, |entry| same_source(&entry.inputs, inputs))?;
    keep(&mut entries, |entry| same_settings(&entry.inputs, inputs))?;
    keep(&mut entries, |entry| match entry.inputs.profile == inputs.profile {
        true => Ok(()),
        false => Err(BuiltError::OtherProfile(file.clone())),
    })?;
    keep(&mut entries, |entry| same_headers(entry, inputs, key))?;
    let built = BTreeSet::from_iter(entries.iter().map(|entry| entry.target.clone()));
    keep(&mut entries, |entry| {
        rank(entry).map(drop).ok_or_else(|| BuiltError::OtherTargets {
            file: file.clone(),
            built: built.iter().map(ToString::to_string).collect(),
            wanted: request.target.to_string(),
        })
    })?;
    keep(&mut entries, |entry| match entry.interface == interface(&entry.target) {
        true => Ok(()),
        false => {
            Err(BuiltError::Incompatible { file: file.clone(), version: entry.hipscen.clone() })
        }
    })?;
    keep(&mut entries, |entry| has_what_is_asked(&entry.outcome, request, file))?;
    entries.into_iter().next().ok_or_else(|| BuiltError::NotBuilt(file.clone()))
}

/// Drops the entries that fail `test`. If all fail, returns the first one's reason.
fn keep(
    entries: &mut Vec<Entry>,
    test: impl Fn(&Entry) -> Result<(), BuiltError>,
) -> Result<(), BuiltError> {
    let mut reasons = Vec::new();
    entries.retain(|entry| test(entry).map_err(|reason| reasons.push(reason)).is_ok());
    reasons.into_iter().next().filter(|_| entries.is_empty()).map_or(Ok(()), Err)
}

fn same_source(built: &Inputs, now: &Inputs) -> Result<(), BuiltError> {
    if (&built.source, built.first_line, &built.text) == (&now.source, now.first_line, &now.text) {
        return Ok(());
    }
    Err(BuiltError::Changed(now.source.clone()))
}

fn same_settings(built: &Inputs, now: &Inputs) -> Result<(), BuiltError> {
    let settings = |inputs: &Inputs| {
        [
            ("compiler", json!(inputs.compiler)),
            ("include_dirs", json!(inputs.include_dirs)),
            ("defines", json!(inputs.defines)),
            ("options", json!(inputs.options)),
            ("skip_includes", json!(inputs.skip_includes)),
            ("coverage", json!(inputs.coverage)),
        ]
    };
    match settings(built).into_iter().zip(settings(now)).find(|(built, now)| built != now) {
        Some(((setting, built), (_, wanted))) => Err(BuiltError::OtherSetting {
            file: now.source.clone(),
            setting,
            built: built.to_string(),
            wanted: wanted.to_string(),
        }),
        None => Ok(()),
    }
}

fn same_headers(entry: &Entry, now: &Inputs, key: &BuiltKey) -> Result<(), BuiltError> {
    let built = &entry.inputs.headers;
    let edited =
        (built.iter()).filter(|&(name, then)| now.headers.get(name).is_some_and(|now| now != then));
    // `also_read` lists headers that the compiler read, but that the scan of includes did not find.
    // A missing one is no error: it is the compiler's header, and a run needs no compiler.
    let edited_indirectly = entry.also_read.iter().filter(|&(name, then)| {
        fs::read(key.spec_folder.join(name)).is_ok_and(|bytes| hash(&bytes) != *then)
    });
    // Report an edit first, since it may be why another header is now included or left out.
    if let Some((name, _)) = edited.chain(edited_indirectly).next() {
        Err(BuiltError::Changed(name.clone()))
    } else if let Some(name) = built.keys().find(|name| !now.headers.contains_key(*name)) {
        Err(BuiltError::Removed(name.clone()))
    } else if let Some(name) = now.headers.keys().find(|name| !built.contains_key(*name)) {
        Err(BuiltError::Added(name.clone()))
    } else {
        Ok(())
    }
}

fn has_what_is_asked(outcome: &Outcome, request: &Request, file: &str) -> Result<(), BuiltError> {
    match outcome {
        // A rejection holds only for the same kernels: the error may be in a template that one of
        // them instantiates.
        Outcome::Rejected { kernels, .. } | Outcome::Unsupported { kernels, .. } => {
            if BTreeSet::from_iter(kernels) != BTreeSet::from_iter(&request.kernels) {
                return Err(BuiltError::RejectedWithOtherKernels(file.to_owned()));
            }
        }
        Outcome::Compiled(compiled) => {
            let kernels = (request.kernels.iter())
                .filter(|&name| compiled.kernels.iter().all(|built| built.name != *name));
            let variables = (request.variables.iter())
                .filter(|&name| compiled.variables.iter().all(|built| built.0.name != *name));
            if let Some(kernel) = kernels.chain(variables).next().cloned() {
                return Err(BuiltError::KernelNotBuilt { file: file.to_owned(), kernel });
            }
            // An extra kernel's assembly could pass a check that the requested kernels would fail.
            let is_exact = compiled.kernels.len() == request.kernels.len();
            if request.assembly && (compiled.assembly.is_none() || !is_exact) {
                return Err(BuiltError::NoAssembly(file.to_owned()));
            }
        }
    }
    Ok(())
}
