//! Help texts for the mistakes that people make out of habit from C++, NumPy and other tools.

/// The help for the TOML parser's `message` about byte `at` of `text`.
pub fn syntax_help(message: &str, text: &str, at: usize) -> &'static str {
    let (before, after) = text.split_at_checked(at).unwrap_or_default();
    let line = [before.rsplit('\n').next(), after.lines().next()].map(Option::unwrap_or_default);
    let line = line.concat();
    if message.contains("escape") || message.contains("unicode") {
        "in double quotes a backslash starts an escape: use single quotes, and `/` between folders"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}']) {
        "this line has a no-break or zero-width space, as pasted text may: type it again"
    } else if line.contains(['“', '”', '‘', '’']) {
        "this line has curly quotes, as pasted text may: write straight ones"
    } else if line.trim_start().starts_with('/') {
        "a comment starts with `#`"
    } else if is_in_open_array(message) {
        "add the comma, or close the array before this with `]`"
    } else if message.contains("missing comma") {
        "add the comma, or close the table before this with `}`"
    } else if message.contains("duplicate key") {
        "remove one; each step needs its own `[[steps]]` line, and each expectation its `[[expect]]`"
    } else if message.contains("key with no value") {
        "write `key = value`"
    } else if message.starts_with("invalid") && message.contains("string") {
        "close the string on its line; one of several lines goes between `'''` and `'''`"
    } else if message.contains("float") || message.contains("integer") {
        "write a plain number; one with a suffix is an expression, in quotes: \"2.0f\", \"4MiB\""
    } else {
        "text, names and expressions go in quotes, as in `len = \"n * 2\"`"
    }
}

/// Whether an array was left open. The parser then misreads all the rest of the file.
pub fn is_in_open_array(message: &str) -> bool {
    message.contains("between array elements")
}

/// The format's keys for what other tools call `key`.
pub fn equivalent_keys(key: &str) -> &'static [&'static str] {
    match key {
        "size" | "length" | "count" | "shape" => &["len"],
        "dtype" => &["type"],
        "kernel" => &["launch"],
        "blocks" | "gridDim" => &["grid"],
        "threads" | "blockDim" => &["block"],
        "arguments" => &["args"],
        "from" | "src" | "memcpy" => &["copy"],
        "dst" | "dest" => &["to"],
        "depends" | "depends_on" | "needs" => &["after"],
        "expected" => &["equals"],
        "tolerance" | "tol" | "epsilon" => &["abs", "rel", "ulp"],
        "atol" => &["abs"],
        "rtol" => &["rel"],
        "contains" | "matches" => &["in_order"],
        _ => &[],
    }
}

/// The help for an unknown element type, where suggesting the nearest name would mislead.
pub fn type_help(name: &str) -> Option<String> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    match (stem, &name[stem.len()..]) {
        ("int" | "uint", bits @ ("8" | "16" | "32" | "64"))
        | ("float", bits @ ("16" | "32" | "64")) => Some(format!("write `{}{bits}`", &stem[..1])),
        (
            "char" | "uchar" | "short" | "ushort" | "int" | "uint" | "long" | "ulong" | "half"
            | "float" | "double",
            lanes @ ("2" | "3" | "4"),
        ) => Some(format!("declare a vector by its scalars, with {lanes} times the `len`")),
        _ => None,
    }
}
