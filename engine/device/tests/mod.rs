//! The contract: the tests that every backend must pass. A `contract!` line runs them on a backend.

mod features;
pub mod fixture;
mod graphs;
pub mod launches;
pub mod memory;
mod streams;
mod timers;

use self::features::Feature::{self, *};
use self::fixture::{in_own_process, stdout_of};
use super::cpu::Cpu;
use super::gpu::GpuBackend;
use super::offload::Offload;
use super::{Backend, Unavailable};
use crate::target::BackendKind;

/// Makes a module of tests for the backend that `$start` opens.
/// The tests of two devices go in its sub-module `$pair`. `$needs` is a reason to `#[ignore]` all.
macro_rules! contract {
    ($name:ident, $pair:ident, $start:expr $(, $needs:literal)?) => {
        mod $name {
            use super::*;

            contract! { @each ($start $(, $needs)?)
                features::exactly_the_missing_features_are_refused []
                features::properties_and_settings_have_every_name_in_order []
                memory::copies_reach_every_kind_of_memory []
                memory::row_copies_reach_every_kind_of_memory [RowCopies]
                memory::a_fill_is_copied_across_logical_devices []
                memory::a_huge_allocation_and_a_second_free_are_refused []
                memory::only_managed_memory_is_prefetched [Prefetch]
                launches::every_thread_runs_once_with_its_own_index [Kernels]
                launches::scalars_come_from_the_low_bytes_of_their_words [Kernels]
                launches::barriers_order_shared_memory_in_blocks_of_any_shape [Kernels]
                launches::each_load_of_a_module_has_its_own_variables [Kernels]
                launches::a_refused_launch_leaves_the_device_usable [Kernels]
                launches::a_null_write_is_a_memory_fault [Kernels]
                launches::a_failed_assertion_is_an_assert [Printf]
                launches::confirmed_output_arrives_though_the_process_then_dies [Printf]
                streams::an_event_holds_a_stream_of_another_logical_device [Kernels]
                streams::work_crosses_streams_threads_and_logical_devices [PerThreadStream]
                streams::null_and_per_thread_streams_wait_only_for_each_other [PerThreadStream]
                timers::timers_span_work_on_different_streams [Timers]
                timers::timers_in_a_graph_stand_for_its_latest_replay [Timers, Graphs]
                graphs::replays_keep_their_edges_and_their_place_in_the_stream [Graphs]
                graphs::independent_nodes_run_at_once [Graphs]
                graphs::copy_nodes_read_and_write_when_they_run [Graphs]
                graphs::fill_nodes_repeat_each_size_of_pattern [Graphs]
                graphs::a_refused_graph_names_its_node [Graphs]
                graphs::ten_thousand_nodes_each_run_once [Graphs]
            }

            mod $pair {
                use super::*;

                contract! { @each ($start $(, $needs)?)
                    memory::two_devices_copy_and_stay_linked_until_the_last_link_goes [Kernels]
                    graphs::two_devices_share_a_graph_or_refuse_to [Graphs]
                }
            }
        }
    };
    (@each $backend:tt $($file:ident::$test:ident $uses:tt)*) => {
        $(contract! { @one $backend $file::$test $uses })*
    };
    (@one ($start:expr $(, $needs:literal)?) $file:ident::$test:ident $uses:tt) => {
        #[test]
        $(#[ignore = $needs])?
        fn $test() {
            run(|| $start, &$uses, $file::$test);
        }
    };
}

contract! { cpu, two_devices, Ok(Cpu::new()) }
contract! { needs_gpu_amd, needs_gpu_pair, GpuBackend::hip(), "needs AMD GPUs" }
contract! { needs_gpu_nvidia, needs_gpu_pair, GpuBackend::cuda(), "needs NVIDIA GPUs" }
contract! { needs_gpu_offload, needs_gpu_pair, Offload::gpus(), "needs GPUs and liboffload" }
contract! { offload_host, two_devices, Offload::host(), "needs liboffload" }

/// Whether a backend must have a feature. If not, it must refuse it. A new backend also needs a
/// `contract!` line above.
fn has(backend: &impl Backend, feature: Feature) -> bool {
    match backend.runtime().backend {
        BackendKind::Cpu => ![Calls, IncoherentMemory].contains(&feature),
        BackendKind::Hip => feature != Sanitizer,
        BackendKind::Cuda => ![Sanitizer, IncoherentMemory].contains(&feature),
        BackendKind::Offload => feature == Kernels,
        BackendKind::OffloadHost => false,
    }
}

/// Runs `test`. If the backend lacks a feature in `uses`, checks instead that it refuses that one.
/// Each test has its own process, since one's spinning kernel could block another's calls for ever.
fn run<B: Backend>(start: fn() -> Result<B, Unavailable>, uses: &[Feature], test: fn(&B)) {
    stdout_of(in_own_process(&[], || {
        let backend = start().unwrap();
        match uses.iter().find(|&&feature| !has(&backend, feature)) {
            Some(missing) => assert!(missing.is_refused_by(&backend), "{missing:?}"),
            None => test(&backend),
        }
    }));
}

/// The ordinal of a second device. A backend with no GPUs opens its one device again.
fn second_ordinal(backend: &impl Backend) -> usize {
    backend.runtime().backend.row().has_gpus.into()
}
