//! Chooses distinct C++ identifiers for the things that a spec names.

use std::collections::HashSet;

/// C++'s keywords, the system's macros, and the support code's names that no `Defines:` line has.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires return short signed sizeof static static_assert static_cast \
    struct switch template this thread_local throw true try typedef typeid typename typeof union \
    unsigned using virtual void volatile wchar_t while xor xor_eq \
    alloca offsetof va_arg va_start va_end va_copy \
    errno linux unix stdin stdout stderr assert std dim3 int64_t uint64_t size_t i turn row \
    listed once word_at gpu use_device wait_for_all_devices make_stream make_event load_kernel \
    by_value seconds_across median literal timers exact watched Bits Tolerance";
/// The prefixes of the runtimes' names, the support code's checks, and the system's macros.
const RESERVED_STARTS: [&str; 7] = ["_", "hip", "cuda", "check_", "need_", "sa_", "si_"];

#[derive(Default)]
pub struct Names(HashSet<String>);

impl Names {
    /// An identifier that resembles `label` and is not yet taken.
    pub fn unused(&self, label: &str) -> String {
        let parts = label.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut name = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("_");
        // Most macros are in capitals.
        let may_be_macro = name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase());
        if may_be_macro
            || !name.starts_with(|c: char| c.is_ascii_alphabetic())
            || RESERVED.split(' ').any(|word| word == name)
            || super::support::defines(&name)
            || RESERVED_STARTS.iter().any(|start| name.starts_with(start))
        {
            name.insert_str(0, "the_");
        }
        let numbered = (2_usize..).map(|number| format!("{name}_{number}"));
        let mut candidates = std::iter::once(name.clone()).chain(numbered);
        candidates.find(|candidate| !self.0.contains(candidate)).unwrap_or_default()
    }

    pub fn take(&mut self, label: &str) -> String {
        let name = self.unused(label);
        self.0.insert(name.clone());
        name
    }

    pub fn take_unless(&mut self, label: &str, is_used: impl Fn(&str) -> bool) -> String {
        std::iter::repeat_with(|| self.take(label)).find(|name| !is_used(name)).unwrap_or_default()
    }

    pub fn give_back(&mut self, name: &str) {
        self.0.remove(name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_distinct_and_mean_nothing_else() {
        let mut names = Names::default();
        let taken = ["a@1", "a_1", "new", "EOF", "A", "é", "p.x"].map(|label| names.take(label));
        assert_eq!(taken, ["a_1", "a_1_2", "the_new", "the_EOF", "A", "the_", "p_x"]);
    }
}
