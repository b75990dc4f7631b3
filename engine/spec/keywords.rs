//! Parses the strings of a spec that are not expressions: keywords, durations, arguments, tools.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use super::Parse;
use super::hints::type_help;
use crate::diagnostic::{Code, Diagnostic, Origin, did_you_mean, nearest};
use crate::element::ElementType;
use crate::expr::{BufferRef, Expr};

/// An enum that a spec writes as one of a fixed list of names.
pub trait Word: Copy + VariantArray + Into<&'static str> {
    /// What such a value is called in messages.
    const KIND: &str;

    fn name(self) -> &'static str {
        self.into()
    }

    fn names() -> Vec<&'static str> {
        Self::VARIANTS.iter().map(|word| word.name()).collect()
    }

    fn from_name(text: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|word| word.name() == text)
    }
}

macro_rules! keywords {
    ($($word:ty => $kind:literal,)*) => { $(impl Word for $word { const KIND: &str = $kind; })* };
}

keywords! {
    Order => "order",
    Mode => "mode",
    Memory => "memory",
    Channel => "output",
    Feature => "feature",
    CompilerKind => "compiler",
    Bundle => "bundle",
    Returns => "result",
    CallTime => "moment",
}

impl<W: Word> Parse for W {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        W::from_name(text).ok_or_else(|| unknown(W::KIND, text, origin, W::names()))
    }
}

fn unknown(kind: &str, text: &str, origin: &Origin, names: Vec<&str>) -> Diagnostic {
    let message = format!("unknown {kind} `{text}`");
    Diagnostic::error(Code::SpecValue, message).at(origin.whole()).help(did_you_mean(text, names))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Order {
    Inferred,
    Explicit,
}

/// How a case's steps are given to the runtime: one by one on streams, or as a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Streams,
    Graph,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Memory {
    Device,
    /// Pageable, as from `malloc`.
    Host,
    Pinned,
    Managed,
}

impl Memory {
    /// Whether the runtime keeps it on a device, at least at times.
    pub fn is_on_device(self) -> bool {
        matches!(self, Self::Device | Self::Managed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    Stdout,
    Stderr,
    /// One pipe for the two, as with `2>&1`.
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Feature {
    Kernels,
    Printf,
    PeerAccess,
    ManagedMemory,
    CooperativeLaunch,
    HostNativeAtomics,
    Graphs,
    GenericTargets,
    Coverage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum CompilerKind {
    Runtime,
    Offline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Bundle {
    Plain,
    Compressed,
}

/// What a called function gives back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Returns {
    Status,
    Void,
}

/// When a `call` is made, if not at its place among the steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum CallTime {
    Exit,
}

impl Parse for ElementType {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        if text == "ptr" {
            let error = Diagnostic::error(Code::SpecValue, "`ptr` cannot come from a `${}`");
            return Err(error.at(origin.whole()).help("write `type = \"ptr\"`"));
        }
        Self::from_name(text).ok_or_else(|| {
            let error = unknown("type", text, origin, Self::names().collect());
            match type_help(text) {
                Some(help) => error.help(help),
                None if nearest(text, Self::names()).is_some() => error,
                None => error.help(format!(
                    "use `i8` to `i64`, `u8` to `u64`, `f16`, `bf16`, `f32`, `f64`, `bool` or a C \
                     name; a param or an axis is written `${{{text}}}`"
                )),
            }
        })
    }
}

/// A span of time above zero, such as `90s` or `1m 30s`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(Duration::ZERO) => Err("it must be above zero".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

impl Parse for Duration {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        parse_duration(text).map_err(|reason| {
            Diagnostic::error(Code::SpecValue, format!("`{text}` is not a timeout: {reason}"))
                .at(origin.whole())
                .help("write a number and a unit, such as \"500ms\", \"90s\" or \"5m\"")
        })
    }
}

/// What a `device` key holds.
#[derive(Clone, Debug)]
pub enum Placement {
    Each,
    At(Expr),
}

impl Parse for Placement {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        if text == "each" { Ok(Self::Each) } else { Expr::parse(text, origin).map(Self::At) }
    }
}

/// An argument of a kernel or a call, written as a string.
#[derive(Clone, Debug)]
pub enum Argument {
    Null,
    /// Text such as `n` or `a[0..4]`, parsed both as a buffer and as an expression, since only the
    /// spec's declarations can tell which it is.
    Named(BufferRef, Result<Expr, Diagnostic>),
    Computed(Expr),
    /// `stream('name')`.
    Stream(String),
}

impl Parse for Argument {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        if let Some(name) = text.strip_prefix("stream('").and_then(|rest| rest.strip_suffix("')")) {
            return Ok(Self::Stream(name.to_owned()));
        }
        match (BufferRef::parse(text, origin), Expr::parse(text, origin)) {
            _ if text == "null" => Ok(Self::Null),
            (Ok(buffer), expr) => Ok(Self::Named(buffer, expr)),
            (Err(_), expr) => expr.map(Self::Computed),
        }
    }
}

/// A program on `PATH`, as in `clang >= 23`.
#[derive(Clone, Debug, PartialEq)]
pub struct Tool {
    pub program: String,
    /// The numbers of the least version. Empty if any version will do.
    pub least_version: Vec<u64>,
}

impl Parse for Tool {
    fn parse(text: &str, origin: &Origin) -> Result<Self, Diagnostic> {
        let (program, version) = match text.split_once(">=") {
            Some((program, version)) => (program, version.trim().split('.').collect()),
            None => (text, Vec::new()),
        };
        let program = program.trim().to_owned();
        let is_name = !program.is_empty() && !program.contains([' ', '<', '>', '=']);
        match version.into_iter().map(str::parse).collect() {
            Ok(least_version) if is_name => Ok(Self { program, least_version }),
            _ => Err(Diagnostic::error(Code::SpecValue, format!("`{text}` does not name a tool"))
                .at(origin.whole())
                .help("write \"python3\", or \"clang >= 23\" for a least version")),
        }
    }
}
