//! Builds an executable HIP or CUDA graph from a list of nodes, avoiding the runtimes' known bugs.

use super::api::{Api, Handle, Pattern, Position, Status};
use super::logical::Gpu;
use super::owned::{Owned, Stream};
use super::physical::Physical;
use crate::device::graph::build_nodes;
use crate::device::{Error, GraphError, GraphNode, StreamKind, Work};
use crate::target::Vendor;

/// The first version of HIP that is known to take a module's function for a kernel node.
const FIRST_HIP_WITH_GRAPHS: [u32; 3] = [5, 6, 0];

pub fn is_supported(api: &Api, version: [u32; 3]) -> bool {
    api.has_graphs() && (api.vendor() == Vendor::Nvidia || version >= FIRST_HIP_WITH_GRAPHS)
}

/// Whether one graph can use several GPUs. HIP 6 runs every node on the graph's own device.
pub fn spans_devices(vendor: Vendor) -> bool {
    vendor == Vendor::Nvidia
}

pub struct Graph(pub(super) Owned);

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
        let builder = Builder::new(gpu, nodes).map_err(Error::from)?;
        build_nodes(nodes, |node, earlier| {
            let after = builder.predecessors(&node.after, earlier)?;
            // SAFETY: the nodes are the builder's, and the caller vouches for the arguments.
            unsafe { builder.add(node, &after) }
        })?;
        Ok(builder.instantiate().map_err(Error::from)?)
    }
}

/// A graph that nodes are still being added to.
struct Builder {
    graph: Owned,
    /// How many followers each node has.
    followers: Vec<usize>,
}

impl Builder {
    fn new(gpu: &'static Physical, nodes: &[GraphNode<Gpu>]) -> Status<Self> {
        let mut followers = vec![0; nodes.len()];
        let edges = nodes.iter().flat_map(|node| &node.after);
        let known = edges.filter(|&&earlier| earlier < nodes.len());
        known.for_each(|&earlier| followers[earlier] += 1);
        // SAFETY: the graph is new.
        let graph = unsafe { Owned::new(gpu, gpu.enter()?.create_graph()?, Api::destroy_graph) };
        Ok(Self { graph, followers })
    }

    /// The nodes that a new node follows. If an edge goes straight from a fork (several followers)
    /// to a join (several predecessors), HIP 6 can lose it or another of the fork's edges, and
    /// start a node early. An empty node inserted on that edge prevents this.
    fn predecessors(&self, after: &[usize], earlier: &[Handle]) -> Status<Vec<Handle>> {
        let api = self.graph.gpu.enter()?;
        let is_at_risk = |index: usize| {
            api.vendor() == Vendor::Amd && after.len() > 1 && self.followers[index] > 1
        };
        let predecessor = |&index: &usize| {
            if !is_at_risk(index) {
                return Ok(earlier[index]);
            }
            // SAFETY: the node is in the builder's graph, which is live and on this thread only.
            unsafe {
                api.add_empty(Position { graph: self.graph.handle, after: &[earlier[index]] })
            }
        };
        after.iter().map(predecessor).collect()
    }

    /// # Safety
    /// `after` are nodes of this builder, and a launch's arguments match its kernel's parameters.
    unsafe fn add(&self, node: &GraphNode<Gpu>, after: &[Handle]) -> Result<Handle, Error> {
        let gpu = node.device.physical();
        let (api, context) = (gpu.enter()?, gpu.context()?);
        if gpu.ordinal != self.graph.gpu.ordinal && !spans_devices(api.vendor()) {
            return Err(Error::lacking("a HIP graph cannot hold the work of two GPUs"));
        }
        let at = Position { graph: self.graph.handle, after };
        // SAFETY: only this thread uses the graph, and `node` borrows its function or event.
        Ok(unsafe {
            match node.work {
                Work::Launch(function, launch) => api.add_launch(at, function, &launch),
                // A stream accepts an empty copy or fill, but a graph refuses such a node.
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
                Work::Record(event) => api.add_record(at, event.0.handle),
            }
        }?)
    }

    fn instantiate(self) -> Status<Graph> {
        let stream = Stream::new(self.graph.gpu, StreamKind::NonBlocking)?;
        let (gpu, api) = (self.graph.gpu, self.graph.gpu.enter()?);
        // SAFETY: each handle is live while its owner is, and the nodes' borrows have not ended.
        unsafe {
            let graph = Graph(Owned::new(
                gpu,
                api.instantiate(self.graph.handle)?,
                Api::destroy_executable,
            ));
            api.upload(graph.0.handle, stream.0.handle)?;
            api.synchronize_stream(stream.0.handle)?;
            Ok(graph)
        }
    }
}
