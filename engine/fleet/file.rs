//! Reads a fleet file, which says which specs run on which pools (kinds of machine) under Slurm.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::diagnostic::{Diagnostic, Span};
use crate::spec::SourceFile;
use crate::spec::decode::{self, Item};
use crate::spec::schema::Type::{Defined, Json, Named, Table, Text, With, Word};
use crate::spec::schema::{KeyTable, TEXTS, VERSION_KEY};
use crate::suite::Shard;
use crate::target::BackendKind;

#[rustfmt::skip]
pub static FILE: KeyTable = KeyTable { title: "a fleet file", keys: &[
    VERSION_KEY,
    ("specs", TEXTS, "Specs, folders or globs, from this file."),
    ("known", TEXTS, "Files of known failures for every pool."),
    ("pools", With(&Named(&Defined("pool", &Table(&POOL))), || json!({"minProperties": 1})),
        "Each kind of machine, by its name in reports."),
], rules: || json!({"required": ["pools"]}) };

#[rustfmt::skip]
static POOL: KeyTable = KeyTable { title: "a pool", keys: &[
    ("backend", Word(backend_names), "What its cases run on."),
    ("shards", Json(|| json!({"type": "integer", "minimum": 1})),
        "The tasks in its job array. Default 1."),
    ("known", TEXTS, "Files of known failures for this pool."),
    ("args", TEXTS, "More arguments for `hipscen run`."),
    ("setup", TEXTS, "Shell commands that each task runs first, such as \"module load rocm\"."),
    ("hipscen", Text, "The program on its nodes. By default, the one that submits."),
    ("partition", Text, "sbatch's --partition."),
    ("gres", Text, "sbatch's --gres."),
    ("constraint", Text, "sbatch's --constraint."),
    ("account", Text, "sbatch's --account."),
    ("qos", Text, "sbatch's --qos."),
    ("time", Text, "sbatch's --time."),
    ("sbatch", TEXTS, "More long options for sbatch, such as \"--mem=64G\"."),
], rules: || json!({"required": ["backend"]}) };

/// The keys that are sbatch's options of the same name.
const SLURM_KEYS: [&str; 6] = ["partition", "gres", "constraint", "account", "qos", "time"];
/// The sbatch options that a user may not give, since hipscen could then lose track of the job.
const RESERVED_OPTIONS: [&str; 8] =
    ["array", "job-name", "output", "error", "chdir", "wait", "wrap", "clusters"];

pub struct Fleet {
    pub specs: Vec<PathBuf>,
    pub known: Vec<PathBuf>,
    pub pools: Vec<Pool>,
}

pub struct Pool {
    pub name: String,
    pub span: Span,
    pub backend: &'static str,
    pub shards: usize,
    pub known: Vec<PathBuf>,
    /// More arguments for `hipscen run`.
    pub arguments: Vec<String>,
    /// Shell commands that each task runs first.
    pub setup: Vec<String>,
    /// The path of hipscen on the pool's nodes, if it differs from this executable's.
    pub hipscen: Option<OsString>,
    /// Options for sbatch.
    pub options: Vec<String>,
}

impl Fleet {
    pub fn load(path: &Path) -> Result<Self, Vec<Diagnostic>> {
        decode::document(&SourceFile::read(path)?, &FILE, |table| {
            let specs = table.optional("specs", Item::paths).unwrap_or_default();
            let known = table.optional("known", Item::paths).unwrap_or_default();
            let pools = table.required("pools", |item| match item.named(pool)? {
                pools if pools.is_empty() => {
                    item.refuse("there is no pool", "add a table such as [pools.mi300]")
                }
                pools => Some(pools.into_values().map(|pool| pool.value).collect()),
            });
            Some(Self { specs, known, pools: pools? })
        })
    }
}

fn backend_names() -> Vec<&'static str> {
    [BackendKind::NAMES, &["gpu"]].concat()
}

fn pool(item: &Item) -> Option<Pool> {
    if item.key.is_empty() || item.key.contains('\0') {
        return item.refuse("a pool needs a name", "write one such as [pools.mi300]");
    }
    item.table(&POOL, |table| {
        let backends = Vec::from_iter(backend_names().into_iter().map(|name| (name, name)));
        let backend = table.required("backend", |item| item.word(&backends));
        let texts = |item: &Item| item.list(Item::text).map(|list| list.value);
        let option = |key| Some(format!("--{key}={}", table.optional(key, Item::filled_text)?));
        let mut options = Vec::from_iter(SLURM_KEYS.into_iter().filter_map(option));
        let others = table.optional("sbatch", |item| item.list(sbatch_option));
        options.extend(others.into_iter().flat_map(|it| it.value));
        Some(Pool {
            name: item.key.to_owned(),
            span: item.key_span(),
            shards: table.optional("shards", |item| item.count(1..=Shard::MAX_COUNT)).unwrap_or(1),
            known: table.optional("known", Item::paths).unwrap_or_default(),
            arguments: table.optional("args", texts).unwrap_or_default(),
            setup: table.optional("setup", texts).unwrap_or_default(),
            hipscen: table.optional("hipscen", program),
            options,
            backend: backend?,
        })
    })
}

/// Reads the `hipscen` key: a path relative to the fleet file, or a name for the node's `PATH`.
fn program(item: &Item) -> Option<OsString> {
    let text = item.filled_text()?;
    Some(if text.contains('/') { Path::new(".").join(item.path()?).into() } else { text.into() })
}

fn sbatch_option(item: &Item) -> Option<String> {
    let text = item.text()?;
    match text.strip_prefix("--").and_then(|rest| rest.split('=').next()) {
        None | Some("") => {
            item.refuse("this is not a long option", "write one such as \"--mem=64G\"")
        }
        Some(name) if RESERVED_OPTIONS.contains(&name) => {
            item.refuse(format!("`--{name}` would hide the job from hipscen"), "remove it")
        }
        Some(_) => Some(text),
    }
}
