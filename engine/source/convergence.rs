//! Decides from PTX which lanes take part in HIP's shuffles, which have no mask, on NVIDIA's GPUs.
//!
//! In HIP, the lanes that arrive together take part. But NVIDIA's warps do not wait for a lane that
//! is spinning, so `__activemask()` would miss it. If any lane could spin, a shuffle therefore
//! waits for the whole warp. Otherwise it uses the active lanes, and so can be inside a branch.

use std::collections::HashMap;

/// The comment that `cuda/language.h` leaves in the PTX at a shuffle that waits for the whole warp.
pub const MARKER: &str = "// hipscen_whole_warp";

/// The option that makes shuffles use only the active lanes.
pub const IN_BRANCHES: &str = "-DHIPSCEN_LANES_RECONVERGE";

/// A loop that holds one of these instructions may be waiting for another thread.
const POLLS: [&str; 10] = [
    "atom.",
    ".volatile",
    ".relaxed",
    ".acquire",
    "ld.global.cv",
    "membar",
    "fence",
    "%clock",
    "%globaltimer",
    "call",
];

/// These instructions and functions wait, or hold loops that do.
const WAITS: [&str; 4] = ["nanosleep", "malloc", " free", "vprintf"];

/// Whether the module has shuffles with no mask, and no lane can spin.
pub fn could_shuffle_in_branches(ptx: &[u8]) -> bool {
    let ptx = String::from_utf8_lossy(ptx);
    ptx.contains(MARKER) && !may_spin(&ptx)
}

fn may_spin(ptx: &str) -> bool {
    let mut labels = HashMap::new();
    let mut last_poll = None;
    ptx.lines().map(str::trim).enumerate().any(|(number, line)| {
        if let Some((label, _)) = line.split_once(':') {
            labels.insert(label, number);
        }
        if POLLS.iter().any(|poll| line.contains(poll)) {
            last_poll = Some(number);
        }
        let last_word = line.trim_end_matches(';').split_ascii_whitespace().next_back();
        let head = last_word.filter(|_| line.contains("bra")).and_then(|to| labels.get(to));
        head.is_some_and(|&head| last_poll >= Some(head))
            || WAITS.iter().any(|wait| line.contains(wait))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_poll_within_a_loop_may_be_a_spin() {
        let poll = "atom.global.cas.b32 %r1, [%rd1], 0, 1;\n";
        let (head, back) = ("$L__BB0_1:\n", "@%p1 bra \t$L__BB0_1;\n");
        assert!(may_spin(&[head, poll, back].concat()));
        assert!(!may_spin(&[poll, head, back, poll].concat()));
        assert!(!may_spin(&[back, poll, head].concat()));
        assert!(may_spin("nanosleep.u32 20;"));
    }
}
