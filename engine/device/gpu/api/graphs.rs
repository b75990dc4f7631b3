//! The calls that build a graph from explicit nodes, and make it executable.

use std::ffi::c_uint;
use std::ptr::{null, null_mut};

use super::modules::{ArgumentList, Function};
use super::rows::hip_kind;
use super::{Api, Context, Handle, Pattern, Route, Status, cuda, hip};
use crate::device::{Address, Launch, Place, Rows, Transfer};

/// Where a new node goes: its graph, and the nodes that it must follow.
#[derive(Clone, Copy)]
pub struct Position<'a> {
    pub graph: Handle,
    pub after: &'a [Handle],
}

/// Calls one of two functions that add a node, which start with the same four parameters.
macro_rules! add_node {
    ($api:expr, $at:expr, $hip:ident($($on_hip:expr),*) | $cuda:ident($($on_cuda:expr),*)) => {{
        let Position { graph, after } = $at;
        let (first, count) = (if after.is_empty() { null() } else { after.as_ptr() }, after.len());
        Handle::from_call(|out| {
            call!(
                $api,
                $hip(out.cast(), graph.raw(), first.cast(), count $(, $on_hip)*)
                    | $cuda(out.cast(), graph.raw(), first.cast(), count $(, $on_cuda)*)
            )
        })
    }};
}

impl Api {
    /// Whether the library has every function that graphs cannot do without.
    #[rustfmt::skip]
    pub fn has_graphs(&self) -> bool {
        macro_rules! has {
            ($table:expr, $($function:ident)*) => { $($table.$function.is_ok())&&* };
        }
        match self {
            Self::Hip(table) => has!(table,
                hipGraphCreate hipGraphDestroy hipGraphInstantiateWithFlags hipGraphLaunch
                hipGraphExecDestroy hipGraphAddKernelNode hipGraphAddMemcpyNode
                hipGraphAddMemcpyNode1D hipGraphAddMemsetNode hipGraphAddEventRecordNode
                hipGraphAddEmptyNode),
            Self::Cuda(table) => has!(table,
                cuGraphCreate cuGraphDestroy cuGraphInstantiateWithFlags cuGraphLaunch
                cuGraphExecDestroy cuGraphAddKernelNode cuGraphAddMemcpyNode cuGraphAddMemsetNode
                cuGraphAddEventRecordNode cuGraphAddEmptyNode),
        }
    }

    pub fn create_graph(&self) -> Status<Handle> {
        // SAFETY: the call only stores one handle, through a pointer to a local.
        Handle::from_call(|out| unsafe {
            call!(self, hipGraphCreate | cuGraphCreate(out.cast(), 0))
        })
    }

    /// # Safety
    /// The graph and the nodes are live, and no other thread is using them.
    pub unsafe fn add_empty(&self, at: Position) -> Status<Handle> {
        // SAFETY: the caller vouches for the handles.
        unsafe { add_node!(self, at, hipGraphAddEmptyNode() | cuGraphAddEmptyNode()) }
    }

    /// # Safety
    /// As for [`Api::add_empty`], and the event is live.
    #[rustfmt::skip]
    pub unsafe fn add_record(&self, at: Position, event: Handle) -> Status<Handle> {
        // SAFETY: the caller vouches for the handles.
        unsafe {
            add_node!(self, at,
                hipGraphAddEventRecordNode(event.raw()) | cuGraphAddEventRecordNode(event.raw()))
        }
    }

    /// # Safety
    /// As for [`Api::add_empty`] and [`Api::launch`].
    #[rustfmt::skip]
    pub unsafe fn add_launch(
        &self, at: Position, function: &Function, launch: &Launch,
    ) -> Status<Handle> {
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, .. } = *launch;
        let mut arguments = ArgumentList::of(function, launch.arguments);
        let pointers = arguments.as_mut_ptr();
        let on_hip = hip::hipKernelNodeParams {
            gridDim: hip::dim3 { x: gx, y: gy, z: gz }, blockDim: hip::dim3 { x: bx, y: by, z: bz },
            func: function.handle.raw(), kernelParams: pointers, sharedMemBytes: shared_bytes,
            extra: null_mut(),
        };
        let on_cuda = cuda::CUDA_KERNEL_NODE_PARAMS_v1 {
            gridDimX: gx, gridDimY: gy, gridDimZ: gz, blockDimX: bx, blockDimY: by, blockDimZ: bz,
            func: function.handle.raw(), kernelParams: pointers, sharedMemBytes: shared_bytes,
            extra: null_mut(),
        };
        // SAFETY: the caller vouches for the handles and arguments. The runtime copies the latter.
        unsafe {
            self.allow_shared(function, shared_bytes);
            add_node!(self, at,
                hipGraphAddKernelNode(&raw const on_hip) | cuGraphAddKernelNode(&raw const on_cuda))
        }
    }

    /// # Safety
    /// As for [`Api::add_empty`].
    #[rustfmt::skip]
    pub unsafe fn add_fill(
        &self, at: Position, context: Context, to: Address, pattern: Pattern, count: usize,
    ) -> Status<Handle> {
        let (value, size): (c_uint, _) = match pattern {
            Pattern::Byte(value) => (value.into(), 1),
            Pattern::Half(value) => (value.into(), 2),
            Pattern::Word(value) => (value, 4),
        };
        let on_hip = hip::hipMemsetParams {
            dst: to as _, value, elementSize: size, width: count, height: 1, pitch: 0,
        };
        let on_cuda = cuda::CUDA_MEMSET_NODE_PARAMS {
            dst: to, value, elementSize: size, width: count, height: 1, pitch: 0,
        };
        // SAFETY: the caller vouches for the handles, and nothing is written yet.
        unsafe {
            add_node!(self, at,
                hipGraphAddMemsetNode(&raw const on_hip)
                | cuGraphAddMemsetNode(&raw const on_cuda, context.handle.raw()))
        }
    }

    /// # Safety
    /// As for [`Api::add_empty`].
    #[rustfmt::skip]
    pub unsafe fn add_copy(
        &self, at: Position, context: Context, route: Route, transfer: &Transfer, rows: Option<Rows>,
    ) -> Status<Handle> {
        let Transfer { from: (_, from), to: (_, to), bytes } = *transfer;
        let (on_cuda, context) = (cuda_copy(route, transfer, rows), context.handle.raw());
        // SAFETY: the caller vouches for the handles, and nothing is copied yet.
        unsafe {
            match rows {
                None => add_node!(self, at,
                    hipGraphAddMemcpyNode1D(to as _, from as _, bytes, hip_kind(route))
                    | cuGraphAddMemcpyNode(&raw const on_cuda, context)),
                Some(rows) => add_node!(self, at,
                    hipGraphAddMemcpyNode(&hip_copy(route, transfer, rows))
                    | cuGraphAddMemcpyNode(&raw const on_cuda, context)),
            }
        }
    }

    /// Makes an executable graph, which stays valid after `graph` is destroyed.
    ///
    /// # Safety
    /// The graph is live, and so is all that its nodes name.
    pub unsafe fn instantiate(&self, graph: Handle) -> Status<Handle> {
        // SAFETY: the caller vouches for the graph, and the call stores one handle.
        Handle::from_call(|out| unsafe {
            call!(
                self,
                hipGraphInstantiateWithFlags
                    | cuGraphInstantiateWithFlags(out.cast(), graph.raw(), 0)
            )
        })
    }

    /// Queues the setup that the first launch would otherwise do, if the library has that function.
    ///
    /// # Safety
    /// The executable graph and the stream are live.
    pub unsafe fn upload(&self, executable: Handle, stream: Handle) -> Status {
        // SAFETY: the caller vouches for the handles.
        match unsafe { call!(self, hipGraphUpload | cuGraphUpload(executable.raw(), stream.raw())) }
        {
            Err(failure) if failure.is_missing() => Ok(()),
            status => status,
        }
    }
}

#[rustfmt::skip]
fn hip_copy(route: Route, transfer: &Transfer, rows: Rows) -> hip::hipMemcpy3DParms {
    let (width, height) = (transfer.bytes, rows.count);
    let origin = || hip::hipPos { x: 0, y: 0, z: 0 };
    let side = |(_, address): (Place, Address), pitch| {
        hip::hipPitchedPtr { ptr: address as _, pitch, xsize: width, ysize: height }
    };
    hip::hipMemcpy3DParms {
        srcPtr: side(transfer.from, rows.from_pitch), srcPos: origin(), srcArray: null_mut(),
        dstPtr: side(transfer.to, rows.to_pitch), dstPos: origin(), dstArray: null_mut(),
        extent: hip::hipExtent { width, height, depth: 1 }, kind: hip_kind(route),
    }
}

#[rustfmt::skip]
fn cuda_copy(route: Route, transfer: &Transfer, rows: Option<Rows>) -> cuda::CUDA_MEMCPY3D {
    let Transfer { from: (source, from), to: (target, to), bytes } = *transfer;
    // A plain copy has no pitch, since it may be longer than the largest pitch.
    let Rows { count, from_pitch, to_pitch } =
        rows.unwrap_or(Rows { count: 1, from_pitch: 0, to_pitch: 0 });
    // Managed memory is passed as device memory, since not every system accepts it as unified.
    let type_of = |place| match (place, route) {
        (Place::Host, _) => cuda::CU_MEMORYTYPE_HOST,
        (_, Route::Peer { .. }) => cuda::CU_MEMORYTYPE_UNIFIED,
        _ => cuda::CU_MEMORYTYPE_DEVICE,
    };
    cuda::CUDA_MEMCPY3D {
        srcMemoryType: type_of(source), srcHost: from as _, srcDevice: from, srcPitch: from_pitch,
        dstMemoryType: type_of(target), dstHost: to as _, dstDevice: to, dstPitch: to_pitch,
        srcArray: null_mut(), srcXInBytes: 0, srcY: 0, srcZ: 0, srcLOD: 0, srcHeight: 0,
        dstArray: null_mut(), dstXInBytes: 0, dstY: 0, dstZ: 0, dstLOD: 0, dstHeight: 0,
        reserved0: null_mut(), reserved1: null_mut(),
        WidthInBytes: bytes, Height: count, Depth: 1,
    }
}
