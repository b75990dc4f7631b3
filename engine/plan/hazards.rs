//! Who last wrote, and has since read, each range of a resource.

use std::collections::BTreeMap;
use std::ops::Range;

use petgraph::graph::NodeIndex;

#[derive(Clone, Default)]
struct Users {
    /// Several where the copies of one launch all wrote it.
    writers: Vec<NodeIndex>,
    readers: Vec<NodeIndex>,
}

#[derive(Default)]
pub struct History {
    /// Each key starts a stretch that runs to the next.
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

    /// How many more users it has had to store since this was last asked.
    pub fn take_effort(&mut self) -> usize {
        std::mem::take(&mut self.effort)
    }

    /// Notes a write by `node`, which replaces all users but those from `first_copy` on.
    pub fn write(&mut self, range: &Range<usize>, node: NodeIndex, first_copy: NodeIndex) {
        let mut shared = false;
        for users in self.stretches(range) {
            users.writers.retain(|&writer| writer >= first_copy && writer != node);
            users.readers.retain(|&reader| reader >= first_copy && reader != node);
            shared |= !users.writers.is_empty() || !users.readers.is_empty();
            users.writers.push(node);
        }
        // Joining stretches that are now alike keeps later accesses from visiting them all.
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
