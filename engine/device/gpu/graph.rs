//! Executable graphs, and what must be known of each runtime to build one that does as it is told.

use super::api::{Api, Handle, Pattern, Position, Status};
use super::logical::Gpu;
use super::owned::Stream;
use super::physical::Physical;
use crate::device::graph::build_nodes;
use crate::device::{Error, GraphError, GraphNode, StreamKind, Work};
use crate::target::Vendor;

/// The first that is known to take a module's function for a kernel node.
const FIRST_HIP_WITH_GRAPHS: [u32; 3] = [5, 6, 0];

pub fn is_supported(api: &Api, version: [u32; 3]) -> bool {
    api.has_graphs() && (api.vendor() == Vendor::Nvidia || version >= FIRST_HIP_WITH_GRAPHS)
}

/// HIP 6 keeps no device with a node, and runs all on streams of the graph's own device.
pub fn spans_devices(vendor: Vendor) -> bool {
    vendor == Vendor::Nvidia
}

pub struct Graph {
    gpu: &'static Physical,
    executable: Handle,
}

impl Graph {
    /// # Safety
    /// Each launch's arguments match its kernel's parameters.
    pub(super) unsafe fn new(
        gpu: &'static Physical,
        nodes: &[GraphNode<Gpu>],
    ) -> Result<Self, GraphError> {
        if !gpu.facts.graphs {
            return Err(Error::lacking("this runtime is too old for graphs").into());
        }
        let draft = Draft::new(gpu, nodes).map_err(Error::from)?;
        build_nodes(nodes, |node, earlier| {
            let after = draft.predecessors(&node.after, earlier)?;
            // SAFETY: the nodes are the draft's, and the caller vouches for the arguments.
            unsafe { draft.add(node, &after) }
        })?;
        Ok(draft.instantiate().map_err(Error::from)?)
    }

    pub(super) fn handle(&self) -> Handle {
        self.executable
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: this is the executable graph's one owner.
        _ = self.gpu.enter().and_then(|api| unsafe { api.destroy_executable(self.executable) });
    }
}

/// A graph that nodes are still being added to.
struct Draft {
    gpu: &'static Physical,
    graph: Handle,
    /// How many each node has.
    followers: Vec<usize>,
}

impl Draft {
    fn new(gpu: &'static Physical, nodes: &[GraphNode<Gpu>]) -> Status<Self> {
        let mut followers = vec![0; nodes.len()];
        let edges = nodes.iter().flat_map(|node| &node.after);
        edges
            .filter(|&&earlier| earlier < nodes.len())
            .for_each(|&earlier| followers[earlier] += 1);
        Ok(Self { gpu, graph: gpu.enter()?.create_graph()?, followers })
    }

    /// Where an edge goes from a fork straight to a join, HIP 6 can lose it, or another of the
    /// fork's, and start a node early. It keeps them all if that edge has an empty node on it.
    fn predecessors(&self, after: &[usize], earlier: &[Handle]) -> Status<Vec<Handle>> {
        let api = self.gpu.enter()?;
        let is_at_risk = |index: usize| {
            api.vendor() == Vendor::Amd && after.len() > 1 && self.followers[index] > 1
        };
        let predecessor = |&index: &usize| {
            if !is_at_risk(index) {
                return Ok(earlier[index]);
            }
            // SAFETY: the draft is ours alone, and owns the node.
            unsafe { api.add_empty(Position { graph: self.graph, after: &[earlier[index]] }) }
        };
        after.iter().map(predecessor).collect()
    }

    /// # Safety
    /// `after` are nodes of this draft, and a launch's arguments match its kernel's parameters.
    unsafe fn add(&self, node: &GraphNode<Gpu>, after: &[Handle]) -> Result<Handle, Error> {
        let gpu = node.device.physical();
        let (api, context) = (gpu.enter()?, gpu.context()?);
        if gpu.ordinal != self.gpu.ordinal && !spans_devices(api.vendor()) {
            return Err(Error::lacking("a HIP graph cannot hold the work of two GPUs"));
        }
        let at = Position { graph: self.graph, after };
        // SAFETY: the draft is ours alone, and the node borrows its function or its event.
        Ok(unsafe {
            match node.work {
                Work::Launch(function, launch) => api.add_launch(at, function, &launch),
                // Streams take these, but graphs refuse a node of no size.
                Work::Copy(transfer, rows)
                    if transfer.bytes == 0 || rows.is_some_and(|rows| rows.count == 0) =>
                {
                    api.add_empty(at)
                }
                Work::Fill { count: 0, .. } | Work::Nothing => api.add_empty(at),
                Work::Copy(transfer, rows) => {
                    let route = node.device.route(transfer.from.0, transfer.to.0)?;
                    api.add_copy(at, context, route, &transfer, rows)
                }
                Work::Fill { address, pattern, count } => {
                    api.add_fill(at, context, address, Pattern::try_from(pattern)?, count)
                }
                Work::Record(event) => api.add_record(at, event.handle()),
            }
        }?)
    }

    fn instantiate(self) -> Status<Graph> {
        let stream = Stream::new(self.gpu, StreamKind::NonBlocking)?;
        let api = self.gpu.enter()?;
        // SAFETY: each handle is live while its owner is, and the nodes' borrows have not ended.
        unsafe {
            let graph = Graph { gpu: self.gpu, executable: api.instantiate(self.graph)? };
            api.upload(graph.executable, stream.handle())?;
            api.synchronize_stream(stream.handle())?;
            Ok(graph)
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // SAFETY: this is the graph's one owner.
        _ = self.gpu.enter().and_then(|api| unsafe { api.destroy_graph(self.graph) });
    }
}
