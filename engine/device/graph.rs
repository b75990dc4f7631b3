//! Describes a HIP or CUDA graph for any backend: its nodes of work, and what each waits for.

use super::{Address, Device, Error, ErrorKind, Launch, Rows, Transfer};

pub struct GraphNode<'a, D: Device> {
    /// The device that does the work, and that the function or the event belongs to.
    pub device: &'a D,
    pub work: Work<'a, D>,
    /// The indices of the nodes that must end first. Each is below this node's, and none repeats.
    pub after: Vec<usize>,
}

/// A node does what the [`Device`] method of that name queues. Memory is read when the node runs.
pub enum Work<'a, D: Device> {
    Launch(&'a D::Function, Launch<'a>),
    Copy(Transfer, Option<Rows>),
    Fill { address: Address, pattern: &'a [u8], count: usize },
    Record(&'a D::Event),
    Nothing,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{error}")]
pub struct GraphError {
    /// The index of the node that was refused. `None` if the graph was refused as a whole.
    pub node: Option<usize>,
    pub error: Error,
}

impl From<Error> for GraphError {
    fn from(error: Error) -> Self {
        Self { node: None, error }
    }
}

/// Calls `build` for each node, with its results for the earlier nodes. Each node's `after` is
/// checked first, so `build` may use it to index those results.
pub(super) fn build_nodes<D: Device, T>(
    nodes: &[GraphNode<'_, D>],
    mut build: impl FnMut(&GraphNode<'_, D>, &mut [T]) -> Result<T, Error>,
) -> Result<Vec<T>, GraphError> {
    let mut built = Vec::with_capacity(nodes.len());
    let mut last_follower = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        let refused = |error| GraphError { node: Some(index), error };
        for &earlier in &node.after {
            if earlier >= index || last_follower[earlier].replace(index) == Some(index) {
                let message = format!("node {index} of a graph repeats or precedes node {earlier}");
                return Err(refused(Error::new(ErrorKind::Other, message)));
            }
        }
        let next = build(node, &mut built).map_err(refused)?;
        built.push(next);
    }
    Ok(built)
}
