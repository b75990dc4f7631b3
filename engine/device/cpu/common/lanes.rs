//! Sets of a warp's lanes.

/// A set of lanes, with a bit for each.
pub type Lanes = u64;

/// The lanes in the set, lowest first.
pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize);
        lanes &= lanes.wrapping_sub(1);
        lane
    })
}

/// The lanes in the set that pass `test`.
pub fn filter(lanes: Lanes, test: impl Fn(usize) -> bool) -> Lanes {
    each(lanes).fold(0, |passed, lane| passed | Lanes::from(test(lane)) << lane)
}
