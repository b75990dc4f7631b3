//! The header folders that a compiler searches without being asked to by a request.

use std::env;
use std::path::PathBuf;

const VARIABLES: [&str; 2] = ["CPATH", "CPLUS_INCLUDE_PATH"];

pub fn from_environment() -> impl Iterator<Item = PathBuf> {
    let lists = VARIABLES.into_iter().filter_map(env::var_os).filter(|list| !list.is_empty());
    lists.flat_map(|list| Vec::from_iter(env::split_paths(&list)))
}

/// The folders that gcc or clang lists under `-v`, with those that it skips as nonexistent.
pub fn listed_in(messages: &str) -> Option<Vec<PathBuf>> {
    let (before, list) = messages.split_once("search starts here:")?;
    let (list, _) = list.split_once("End of search list.")?;
    let searched = list.lines().filter_map(|line| line.strip_prefix(' '));
    let missing = before.lines().filter_map(|line| {
        line.strip_prefix("ignoring nonexistent directory \"")?.strip_suffix('"')
    });
    Some(searched.chain(missing).map(PathBuf::from).collect())
}

/// Whether a compiler flag makes the output depend on the machine, or on a file other than a
/// header. The cache cannot track either.
pub fn is_untraceable(word: &str) -> bool {
    let parts =
        ["=native", "specs", "-fprofile", "plugin", "-include-pch", "options-file", "-optf"];
    word.starts_with('@')
        || word.starts_with("--config")
        || (word.starts_with('-')
            && !word.starts_with("-I")
            && parts.iter().any(|it| word.contains(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quoted_angled_and_missing_search_folders_are_all_listed() {
        let messages = "ignoring nonexistent directory \"/not yet\"\n\
                        #include \"...\" search starts here:\n quoted\n\
                        #include <...> search starts here:\n /a b\nEnd of search list.\n /other";
        assert_eq!(listed_in(messages).unwrap(), ["quoted", "/a b", "/not yet"].map(PathBuf::from));
        assert_eq!(listed_in("unknown option -v"), None);
    }
}
