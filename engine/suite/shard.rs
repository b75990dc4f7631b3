//! `--shard`: which part of a suite this machine runs, as given or from a scheduler's variables.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// Which shard this is, from 1.
    #[schemars(range(min = 1))]
    pub index: usize,
    /// How many shards there are.
    #[schemars(range(min = 1))]
    pub count: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShardError {
    #[error("write K/N with K from 1 to N, `auto`, or `auto/N`")]
    Form,
    #[error("there are at most {} shards", Shard::MAX_COUNT)]
    TooMany,
    #[error(
        "this is no task of a Slurm array or of srun, parallel GitLab job or indexed Kubernetes Job"
    )]
    NoScheduler,
    #[error("{0} is not set to a whole number")]
    NotANumber(&'static str),
    #[error("the scheduler gives the index but not the number of shards: write `auto/N`")]
    NoCount,
    #[error("the scheduler's variables make this shard {0}")]
    Outside(Shard),
}

impl Shard {
    pub const MAX_COUNT: usize = 100_000;

    pub fn parse(text: &str) -> Result<Self, ShardError> {
        Self::parse_in(text, &|name| std::env::var(name).ok())
    }

    fn parse_in(text: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, ShardError> {
        let number = |text: &str| text.parse::<usize>().map_err(|_| ShardError::Form);
        let shard = match text.split_once('/') {
            None if text == "auto" => Self::from_scheduler(None, variable)?,
            Some(("auto", count)) => Self::from_scheduler(Some(number(count)?), variable)?,
            Some((index, count)) => Self { index: number(index)?, count: number(count)? },
            None => return Err(ShardError::Form),
        };
        match shard.is_valid() {
            true => Ok(shard),
            false if shard.count > Self::MAX_COUNT => Err(ShardError::TooMany),
            false if text.starts_with("auto") => Err(ShardError::Outside(shard)),
            false => Err(ShardError::Form),
        }
    }

    pub fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count <= Self::MAX_COUNT
    }

    /// Reads a scheduler's variables. GitLab's come last: its job may start Slurm or Kubernetes.
    fn from_scheduler(
        count: Option<usize>,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, ShardError> {
        let is_set = |name| variable(name).is_some_and(|value| !value.is_empty());
        let number = |name: &'static str| {
            let value = variable(name).and_then(|value| value.parse::<u32>().ok());
            value.map(|value| value as usize).ok_or(ShardError::NotANumber(name))
        };
        let count_in = |name| count.map_or_else(|| number(name), Ok);
        let (index, count) = if is_set("SLURM_ARRAY_TASK_ID") {
            let or = |name, usual| if is_set(name) { number(name) } else { Ok(usual) };
            let (first, step) = (number("SLURM_ARRAY_TASK_MIN")?, or("SLURM_ARRAY_TASK_STEP", 1)?);
            let offset = number("SLURM_ARRAY_TASK_ID")?.checked_sub(first);
            let index = offset.map_or(0, |offset| offset / step.max(1) + 1);
            (index, count_in("SLURM_ARRAY_TASK_COUNT")?)
        } else if is_set("JOB_COMPLETION_INDEX") {
            (number("JOB_COMPLETION_INDEX")? + 1, count.ok_or(ShardError::NoCount)?)
        } else if number("SLURM_STEP_NUM_TASKS").is_ok_and(|tasks| tasks > 1) {
            (number("SLURM_PROCID")? + 1, count_in("SLURM_STEP_NUM_TASKS")?)
        } else if is_set("CI_NODE_INDEX") {
            (number("CI_NODE_INDEX")?, count_in("CI_NODE_TOTAL")?)
        } else if number("CI_NODE_TOTAL") == Ok(1) || number("SLURM_STEP_NUM_TASKS") == Ok(1) {
            (1, count.unwrap_or(1))
        } else {
            return Err(ShardError::NoScheduler);
        };
        Ok(Self { index, count })
    }

    /// This shard's entries: every `count`th one of `order`.
    pub fn deal(self, order: &[usize]) -> impl Iterator<Item = usize> {
        order.iter().copied().skip(self.index - 1).step_by(self.count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str, variables: &str) -> Result<String, ShardError> {
        let variables = variables.replace('@', "SLURM_ARRAY_TASK_");
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        let variable =
            |name: &str| pairs().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
        Shard::parse_in(text, &variable).map(|shard| shard.to_string())
    }

    #[test]
    fn auto_takes_the_shard_from_each_schedulers_variables() {
        for (text, variables, shard) in [
            ("2/3", "@ID=9", "2/3"),
            ("auto", "@ID=0 @MIN=0 @COUNT=4", "1/4"),
            ("auto", "@ID=4 @MIN=1 @COUNT=4 CI_NODE_INDEX=1 CI_NODE_TOTAL=2", "4/4"),
            ("auto", "@ID=20 @MIN=10 @STEP=5 @COUNT=3", "3/3"),
            ("auto", "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", "2/2"),
            ("auto", "CI_NODE_INDEX=2 CI_NODE_TOTAL=5", "2/5"),
            ("auto", "CI_NODE_TOTAL=1", "1/1"),
            ("auto/8", "JOB_COMPLETION_INDEX=0", "1/8"),
        ] {
            assert_eq!(parse(text, variables).as_deref(), Ok(shard), "{variables}");
        }
    }

    #[test]
    fn a_shard_that_is_out_of_range_or_unknown_is_refused() {
        for (text, variables, error) in [
            ("0/3", "", ShardError::Form),
            ("4/3", "", ShardError::Form),
            ("1/0", "", ShardError::Form),
            ("1/1000000", "", ShardError::TooMany),
            ("auto", "SLURM_PROCID=0 SLURM_NTASKS=4", ShardError::NoScheduler),
            ("auto", "JOB_COMPLETION_INDEX=1", ShardError::NoCount),
            ("auto", "CI_NODE_INDEX=1", ShardError::NotANumber("CI_NODE_TOTAL")),
            ("auto", "@ID=7 @MIN=1 @COUNT=3", ShardError::Outside(Shard { index: 7, count: 3 })),
        ] {
            assert_eq!(parse(text, variables), Err(error), "{text} with {variables}");
        }
    }
}
