//! The kinds of file that hipscen writes, and how an earlier one is told from any other file.

/// What a file holds. An output replaces only an earlier one of its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    RunReport,
    /// Not a `RunReport`, so that `report --json shard-*.json` cannot overwrite a shard's report.
    MergedReport,
    Journal,
    Junit,
    Html,
    Markdown,
    Trace,
    Lcov,
    Profile,
    ProfileObject,
    Program,
    ManPage,
    Snapshot,
    Saved,
    /// A file in a case's temporary folder, which may replace any file there.
    Temporary,
}

/// Where the checksum of an output is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Checksum {
    /// At its end, between these two texts. It then survives a copy, a clone and any file system.
    Inside(&'static str, &'static str),
    /// In a hidden file beside it, since raw data has no room for one.
    Beside,
    None,
}

impl Kind {
    /// The kind's name in messages. It is also hashed into the checksum, so it must never change.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::RunReport => "JSON report of `run`",
            Self::MergedReport => "merged JSON report",
            Self::Journal => "journal",
            Self::Junit => "JUnit report",
            Self::Html => "HTML report",
            Self::Markdown => "Markdown report",
            Self::Trace => "trace",
            Self::Lcov => "lcov file",
            Self::Profile => "profile",
            Self::ProfileObject => "profile's object",
            Self::Program => "exported program",
            Self::ManPage => "man page",
            Self::Snapshot => "snapshot",
            Self::Saved => "output of a `save`",
            Self::Temporary => "temporary file",
        }
    }

    /// Where the checksum goes. The writer of a JSON file leaves its object open for it.
    pub(super) fn checksum(self) -> Checksum {
        match self {
            Self::RunReport | Self::MergedReport | Self::Trace => {
                Checksum::Inside(",\n  \"checksum\": \"", "\"\n}\n")
            }
            Self::Junit | Self::Html | Self::Markdown => {
                Checksum::Inside("\n<!-- hipscen checksum ", " -->\n")
            }
            // The checksum poses as a test's name, since not every reader of lcov allows comments.
            Self::Lcov => Checksum::Inside("TN:hipscen_checksum_", "\n"),
            Self::Profile | Self::ProfileObject => Checksum::Inside("# hipscen checksum ", "\n"),
            Self::Program => Checksum::Inside("\n// hipscen checksum ", "\n"),
            Self::ManPage => Checksum::Inside(".\\\" hipscen checksum ", "\n"),
            Self::Saved => Checksum::Beside,
            // A journal grows as the run goes on. A snapshot is a plain `.npy` file that is
            // committed, and its spec has declared that `--bless` is what writes it.
            Self::Journal | Self::Snapshot | Self::Temporary => Checksum::None,
        }
    }

    /// A regex that recognises an output with no checksum, as hipscen's first release wrote them. A
    /// kind has none if another tool also writes it, if it is meant to be edited, or if it has no
    /// clear end, so that a note that a user appended would go unnoticed.
    pub(super) fn form(self) -> Option<&'static str> {
        Some(match self {
            Self::RunReport => r#"\A\{\n  "version": 1,\n  "hipscen": "#,
            // Two runs are needed, since a report of one run could be a shard's.
            Self::MergedReport => r#"\A\{\n  "version": 1,\n  "hipscen": (.*\n      "host": ){2}"#,
            Self::Journal => r#"\A\{"version":\d+,"hipscen":[^\n]*(\n\{[^\n]*)*\n?\z"#,
            Self::Junit => r#"\A<\?xml [^\n]*\n<testsuites name="hipscen" "#,
            Self::Html => r"\A<!doctype html>\n.*\n    <title>hipscen</title>\n",
            // These two have no closing text, so every line must be one that hipscen writes.
            Self::Markdown => concat!(
                r"\A## hipscen: [\w ]+\n\n\| Pool \| Results \| Ran on \|\n\|---\|---\|---\|\n",
                r"(\| `[^\n]*` \| [\w ,]* \| (`[^\n]*`)? \|\n)*",
                r"(\n### (Error|Warning|\w+: `[^\n]*` on `[^\n]*`)\n\n```text\n(`{0,2}[^`])*```\n",
                r"(\n```text\n[^\n]*hipscen run [^\n]*\n```\n)?)*(\nAnd \d+ more\.\n)?\z",
            ),
            Self::Profile => concat!(
                r"\A# Written by hipscen run [^\n]*\n(# Object: [^\n]*\n)*",
                r"(\n[^\n]*\n# Func Hash:\n\d+\n# Num Counters:\n\d+\n# Counter Values:\n(\d+\n)*)*\z",
            ),
            Self::Trace => r#"\A\{"displayTimeUnit":"ns","traceEvents":\[.*"\[cases\]""#,
            Self::ProfileObject => r"\A\x7fELF.*__llvm_covmap",
            Self::Snapshot => {
                r"\A\x93NUMPY\x01\x00v\x00\{'descr': '[<|]\w+', 'fortran_order': False, 'shape': \(\d+,\), \} *\n"
            }
            Self::Lcov | Self::Program | Self::ManPage | Self::Saved | Self::Temporary => {
                return None;
            }
        })
    }

    /// A regex for the text that ends an output with no checksum, and occurs nowhere else in it.
    pub(super) fn closing(self) -> Option<&'static str> {
        match self {
            Self::RunReport | Self::MergedReport => Some(r"\n\}\n"),
            Self::Junit => Some(r"</testsuites>\n"),
            Self::Html => Some(r"\n</html>\n"),
            Self::Trace => Some(r"\n\]\}\n"),
            _ => None,
        }
    }
}
