//! Computes the result of a warp operation, such as a shuffle or a ballot, for each lane.

use crate::device::cpu::common::abi::{Call, Kind};
use crate::device::cpu::common::{Lanes, each, filter};

/// What a shuffle reads from a lane that takes no part: NaN as any float and -1 as any integer.
pub const UNDEFINED: u64 = u64::MAX;

/// Performs the operation that all lanes in `group` called, and stores each result in its call.
pub fn exchange(calls: &mut [Call], group: Lanes) {
    let mut values = [UNDEFINED; Lanes::BITS as usize];
    each(group).for_each(|lane| values[lane] = calls[lane].value);
    let given = each(group).map(|lane| values[lane] as i64);
    let kind = calls[group.trailing_zeros() as usize].kind;
    let common = match kind {
        Kind::Ballot => Some(filter(group, |lane| values[lane] != 0) as i64),
        Kind::Add => given.reduce(i64::wrapping_add),
        Kind::Min => given.min(),
        Kind::Max => given.max(),
        Kind::AllBits => given.reduce(|all, value| all & value),
        Kind::AnyBits => given.reduce(|any, value| any | value),
        Kind::OddBits => given.reduce(|odd, value| odd ^ value),
        _ => None,
    };
    for lane in each(group) {
        let call = &mut calls[lane];
        call.lanes = group;
        call.value = match kind {
            Kind::Shuffle => values.get(call.operand as usize).copied().unwrap_or(UNDEFINED),
            Kind::Match => filter(group, |other| values[other] == values[lane]),
            _ => common.unwrap_or_default() as u64,
        };
    }
}
