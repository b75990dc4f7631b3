//! Every key of the format, by the table that takes it. A test holds the JSON Schema to these.

#![allow(dead_code, reason = "`spec::keys` replaces this file")]

use crate::spec::schema::KeyTable;

pub trait Keys {
    fn title(&self) -> &'static str;
    fn names(&self) -> Vec<&'static str>;
    fn has(&self, key: &str) -> bool {
        self.names().contains(&key)
    }
}

impl Keys for Section {
    fn title(&self) -> &'static str {
        self.title
    }
    fn names(&self) -> Vec<&'static str> {
        self.keys.to_vec()
    }
}

impl Keys for KeyTable {
    fn title(&self) -> &'static str {
        self.title
    }
    fn names(&self) -> Vec<&'static str> {
        self.names().collect()
    }
}

/// One kind of table.
pub struct Section {
    /// As a message says it: "unknown key in {title}".
    pub title: &'static str,
    pub keys: &'static [&'static str],
}

pub const TOP: Section = Section {
    title: "the top level",
    keys: &[
        "version",
        "description",
        "tags",
        "timeout",
        "isolate",
        "order",
        "mode",
        "include",
        "params",
        "matrix",
        "let",
        "requires",
        "env",
        "limits",
        "profile",
        "modules",
        "buffers",
        "steps",
        "expect",
    ],
};

pub const REQUIRES: Section = Section {
    title: "[requires]",
    keys: &["devices", "backend", "arch", "features", "tools", "when"],
};

pub const LIMITS: Section =
    Section { title: "[limits]", keys: &["printf_buffer", "stack", "heap"] };

pub const PROFILE: Section = Section { title: "[profile]", keys: &["coverage", "use"] };

pub const MODULE: Section = Section {
    title: "a module",
    keys: &[
        "source",
        "code",
        "binary",
        "include_dirs",
        "defines",
        "options",
        "compiler",
        "targets",
        "bundle",
        "skip_includes",
    ],
};

pub const BUFFER: Section = Section {
    title: "a buffer",
    keys: &[
        "type", "len", "memory", "coherent", "device", "init", "guard", "fields", "symbol",
        "module",
    ],
};

pub const FIELD: Section = Section { title: "a field", keys: &["type", "init"] };

pub const DATA: Section = Section {
    title: "an `init` or `equals` table",
    keys: &["file", "offset", "bits", "random", "seed", "snapshot"],
};

pub const STEP: Section = Section {
    title: "a step",
    keys: &[
        "launch",
        "grid",
        "block",
        "args",
        "module",
        "copy",
        "to",
        "blocking",
        "fill",
        "value",
        "alloc",
        "free",
        "wait",
        "steps",
        "id",
        "after",
        "device",
        "stream",
        "when",
        "repeat",
        "for",
        "error",
        "rows",
        "width",
        "from_pitch",
        "to_pitch",
        "save",
        "prefetch",
        "exec",
        "env",
        "exit",
        "call",
        "returns",
        "at",
        "shared",
        "cooperative",
    ],
};

pub const EXPECT: Section = Section {
    title: "an expectation",
    keys: &[
        "buffer",
        "equals",
        "all",
        "abs",
        "rel",
        "ulp",
        "rel_rms",
        "unordered",
        "that",
        "output",
        "file",
        "build",
        "fails",
        "assembly",
        "lines",
        "others",
        "in_order",
        "absent",
        "device",
        "when",
        "after",
    ],
};

pub const SECTIONS: [&Section; 10] =
    [&TOP, &REQUIRES, &LIMITS, &PROFILE, &MODULE, &BUFFER, &FIELD, &DATA, &STEP, &EXPECT];
