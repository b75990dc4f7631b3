//! Writes the help for an unknown name: the nearest known name, or else a list of them.

/// The most names that a help text lists.
const LISTED: usize = 24;

/// The most names that are searched for a near one, so that an error is never slow.
const COMPARED: usize = 2000;

/// The one of `known` that `name` is most likely a typo of, if any is close.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = name.to_lowercase();
    known
        .into_iter()
        .take(COMPARED)
        .map(|other| (strsim::damerau_levenshtein(&wanted, &other.to_lowercase()), other))
        .filter(|(distance, _)| *distance <= name.len().div_ceil(3) && *distance < name.len())
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, other)| other)
}

/// Help for the unknown `name`: the nearest of `known`, or else all of them.
pub fn did_you_mean<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    match nearest(name, known.iter().map(AsRef::as_ref)) {
        Some(other) => format!("did you mean `{other}`?"),
        None if known.is_empty() => "none is defined here".to_owned(),
        None => format!("use {}", one_of(&known)),
    }
}

/// Lists names as in "`a`, `b` or `c`".
pub fn one_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let mut quoted: Vec<String> =
        names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if quoted.len() > LISTED {
        let others = quoted.split_off(LISTED).len();
        quoted.push(format!("one of {others} more"));
    }
    match quoted.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_the_nearest_name_or_lists_all() {
        assert_eq!(did_you_mean("blokc", ["grid", "block"]), "did you mean `block`?");
        assert_eq!(did_you_mean("zzz", ["grid", "block", "args"]), "use `grid`, `block` or `args`");
        assert_eq!(did_you_mean("a", ["b"]), "use `b`");
    }
}
