//! Reads `hipscen.toml`, which gives a suite's defaults for the command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;

use crate::diagnostic::Diagnostic;
use crate::scenario::MAX_DEVICES;
use crate::spec::decode::{self, Item};
use crate::spec::schema::Type::{self, Json, Text, Word};
use crate::spec::schema::{KeyTable, TEXTS, VERSION_KEY};
use crate::spec::{CONFIGURATION, SourceFile, parse_duration};
use crate::target::BackendChoice;

const FLAG: Type = Json(|| json!({"type": "boolean"}));
const POSITIVE: Type = Json(|| json!({"type": "integer", "minimum": 1}));

#[rustfmt::skip]
pub static FILE: KeyTable = KeyTable { title: CONFIGURATION, keys: &[
    VERSION_KEY,
    ("specs", TEXTS, "What a command with no path takes, when it is run in this folder."),
    ("backend", Word(|| BackendChoice::all().iter().map(|row| row.0).collect()), "What to run on."),
    ("devices", POSITIVE, "Logical devices. More than there are GPUs shares them."),
    ("jobs", POSITIVE, "Cases to run at once."),
    ("timeout", Text, "Each case's time limit, such as \"90s\", in place of its spec's."),
    ("isolate", FLAG, "Whether each case gets a process of its own."),
    ("known", TEXTS, "Files of known failures. --known adds to them."),
    ("retries", Json(|| json!({"type": "integer", "minimum": 0})),
        "How many more times a case that fails is tried."),
    ("fail_fast", FLAG, "Whether no case starts once one has failed."),
    ("deny_skips", FLAG, "Whether a skip fails the run, unless it is a known failure."),
    ("allow_empty", FLAG, "Whether a run in which nothing runs succeeds."),
    ("artifacts", Text, "The folder that keeps failing cases' output and buffers."),
], rules: || json!({}) };

#[derive(Default)]
pub struct Configuration {
    /// The specs for a command that names no path. Empty unless the working directory is the
    /// suite's root, since elsewhere such a command takes the working directory.
    pub specs: Vec<PathBuf>,
    pub backend: Option<BackendChoice>,
    pub devices: Option<usize>,
    pub jobs: Option<NonZeroUsize>,
    pub timeout: Option<Duration>,
    pub isolate: Option<bool>,
    pub known: Vec<PathBuf>,
    pub retries: Option<usize>,
    pub fail_fast: Option<bool>,
    pub deny_skips: Option<bool>,
    pub allow_empty: Option<bool>,
    pub artifacts: Option<PathBuf>,
}

impl Configuration {
    pub fn load(root: Option<&Path>) -> Result<Self, Vec<Diagnostic>> {
        let Some(root) = root else { return Ok(Self::default()) };
        let is_here = std::env::current_dir().is_ok_and(|here| here == root);
        let path = if is_here { CONFIGURATION.into() } else { root.join(CONFIGURATION) };
        decode::document(&SourceFile::read(&path)?, &FILE, |table| {
            let most = u16::MAX.into();
            Some(Self {
                specs: table.optional("specs", Item::paths).filter(|_| is_here).unwrap_or_default(),
                backend: table.optional("backend", backend),
                devices: table.optional("devices", |item| item.count(1..=MAX_DEVICES)),
                jobs: table.optional("jobs", |item| NonZeroUsize::new(item.count(1..=most)?)),
                timeout: table.optional("timeout", timeout),
                isolate: table.optional("isolate", Item::flag),
                known: table.optional("known", Item::paths).unwrap_or_default(),
                retries: table.optional("retries", |item| item.count(0..=most)),
                fail_fast: table.optional("fail_fast", Item::flag),
                deny_skips: table.optional("deny_skips", Item::flag),
                allow_empty: table.optional("allow_empty", Item::flag),
                artifacts: table.optional("artifacts", Item::path),
            })
        })
    }
}

fn backend(item: &Item) -> Option<BackendChoice> {
    item.word(&Vec::from_iter(BackendChoice::all().iter().map(|&(name, _, it)| (name, it))))
}

fn timeout(item: &Item) -> Option<Duration> {
    let help = "write a number and a unit, such as \"90s\"";
    parse_duration(&item.text()?)
        .map_or_else(|why| item.refuse(format!("this is not a timeout: {why}"), help), Some)
}
