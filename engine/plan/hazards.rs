//! Tracks the last writer of each range of a resource, and its readers since, to find hazards.

use std::collections::BTreeMap;
use std::ops::Range;

use petgraph::graph::NodeIndex;

#[derive(Clone, Default)]
struct Users {
    /// The last writer, or several if one launch ran on each device and all wrote the range.
    writers: Vec<NodeIndex>,
    readers: Vec<NodeIndex>,
}

#[derive(Default)]
pub struct History {
    /// The users of each stretch of elements, by its start. A stretch ends where the next starts.
    users: BTreeMap<usize, Users>,
    effort: usize,
}

impl History {
    /// The earlier users that an access to `range` must follow.
    pub fn conflicts(&mut self, range: &Range<usize>, writes: bool) -> Vec<NodeIndex> {
        let mut earlier = Vec::new();
        for users in self.stretches(range) {
            earlier.extend(&users.writers);
            if writes {
                earlier.extend(&users.readers);
            }
        }
        earlier
    }

    /// How many users were stored since the last call. They count towards the limit on edges.
    pub fn take_effort(&mut self) -> usize {
        std::mem::take(&mut self.effort)
    }

    /// Records a write by `node`. It replaces the earlier users, except for the other copies of the
    /// same launch, which are the nodes from `first_copy` on.
    pub fn write(&mut self, range: &Range<usize>, node: NodeIndex, first_copy: NodeIndex) {
        let mut shared = false;
        for users in self.stretches(range) {
            users.writers.retain(|&writer| writer >= first_copy && writer != node);
            users.readers.retain(|&reader| reader >= first_copy && reader != node);
            shared |= !users.writers.is_empty() || !users.readers.is_empty();
            users.writers.push(node);
        }
        // The stretches now have the same users, so merging them makes later accesses cheaper.
        if !shared && !range.is_empty() {
            self.users.extract_if(range.start + 1..range.end, |_, _| true).for_each(drop);
        }
    }

    pub fn read(&mut self, range: &Range<usize>, node: NodeIndex) {
        self.effort += self.stretches(range).map(|users| users.readers.push(node)).count();
    }

    fn stretches(&mut self, range: &Range<usize>) -> impl Iterator<Item = &mut Users> {
        for bound in [range.start, range.end] {
            if !self.users.contains_key(&bound) {
                let around = self.users.range(..bound).next_back().map(|(_, users)| users.clone());
                let around = around.unwrap_or_default();
                self.effort += around.writers.len() + around.readers.len();
                self.users.insert(bound, around);
            }
        }
        self.users.range_mut(range.clone()).map(|(_, users)| users)
    }
}
