//! Tests limits, launch bounds, graph nodes of over 2 GiB and calls by name, on a real GPU.

use super::{Fixture, any_driver, in_own_process, stdout_of};
use crate::device::CallArgument::Word;
use crate::device::gpu::GpuBackend;
use crate::device::tests::fixture::load;
use crate::device::{
    Backend, Device, ErrorKind, Limit, MemoryKind, Place, Property, StreamKind, Transfer, Work,
};
use crate::target::BackendKind;

fn by_vendor<T>(driver: &GpuBackend, on_hip: T, on_cuda: T) -> T {
    if driver.runtime().backend == BackendKind::Hip { on_hip } else { on_cuda }
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_setting_takes_effect_or_is_refused() {
    stdout_of(in_own_process(&[], || {
        let driver = any_driver();
        let gpu = driver.open(0).unwrap();
        for (limit, name, bytes) in [
            (Limit::Stack, "limit_stack_size", 4096),
            (Limit::Heap, "limit_malloc_heap_size", 32 << 20),
        ] {
            gpu.set_limit(limit, bytes).unwrap();
            assert_eq!(driver.settings(0).unwrap()[name], Property::Number(bytes as u64));
        }
        assert!(gpu.set_limit(Limit::Stack, 1 << 30).is_err());
    }));
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_call_from_any_thread_has_its_device_and_reports_its_status() {
    let driver = any_driver();
    let gpu = driver.open(0).unwrap();
    let make = |name, arguments: &[_], returns_status| {
        let call = gpu.call(name, arguments, returns_status)?;
        // SAFETY: each call below has its function's arguments.
        std::thread::spawn(|| unsafe { call.make() }).join().unwrap()
    };
    let (get_limit, mut stack) = (by_vendor(&driver, "hipDeviceGetLimit", "cuCtxGetLimit"), 0_u64);
    make(get_limit, &[Word((&raw mut stack) as u64), Word(0)], true).unwrap();
    assert_eq!(driver.settings(0).unwrap()["limit_stack_size"], Property::Number(stack));

    let refusal = make(get_limit, &[Word(0), Word(0)], true).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::InvalidValue);
    assert!(refusal.message.starts_with(get_limit), "{refusal}");
    make(get_limit, &[Word(0), Word(0)], false).unwrap();

    let stream = gpu.stream(StreamKind::NonBlocking).unwrap();
    let synchronize = by_vendor(&driver, "hipStreamSynchronize", "cuStreamSynchronize");
    assert_ne!(gpu.stream_handle(&stream), 0);
    make(synchronize, &[Word(gpu.stream_handle(&stream))], true).unwrap();

    assert!(driver.has_entry_point(get_limit) && !driver.has_entry_point("getpid"));
    assert_eq!(make("getpid", &[], false).unwrap_err().kind, ErrorKind::Other);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_calls_at_exit_come_in_order_after_later_handlers() {
    extern "C" fn handler() {
        println!("handler");
    }
    let stdout = stdout_of(in_own_process(&[], || {
        let driver = any_driver();
        // SAFETY: the handler is a function of this program.
        assert_eq!(unsafe { libc::atexit(handler) }, 0);
        let name = by_vendor(&driver, "__hipUnregisterFatBinary", "cuCtxSetCurrent");
        for order in 1..=2 {
            let call = driver.open(0).unwrap().call(name, &[Word(0)], false).unwrap();
            // SAFETY: both functions take a null pointer.
            driver.at_exit(Box::new(move || println!("{order} {:?}", unsafe { call.make() })));
        }
    }));
    assert!(stdout.ends_with("handler\n1 Ok(())\n2 Ok(())\n"), "{stdout}");
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_refused_launch_has_the_vendors_name_and_an_empty_allocation_is_given() {
    let fixture = Fixture::compiling(&any_driver(), "__global__ void __launch_bounds__(64) k() {}");
    for (grid, block) in [(0, 1), (1, 0), (1, 1025), (1, 65)] {
        let error = fixture.run("k", grid, block, &[]).unwrap_err();
        assert_eq!(error.kind, ErrorKind::InvalidLaunch, "{grid} of {block}: {error}");
        assert!(error.message.contains(&error.vendor_name.unwrap()));
    }
    fixture.run("k", 1, 64, &[]).unwrap();
    assert_ne!(fixture.device.allocate(MemoryKind::Device, 0).unwrap(), 0);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_node_may_be_longer_than_any_pitch() {
    const LONG: usize = (2 << 30) + 4096;
    let fixture = Fixture::compiling(&any_driver(), "__global__ void k() {}");
    let [from, to] = [(); 2].map(|()| fixture.device.allocate(MemoryKind::Device, LONG).unwrap());
    let ([out], own) = (fixture.words(), Place::Device(0));
    let whole = Transfer { from: (own, from), to: (own, to), bytes: LONG };
    let last = Transfer { from: (own, to + LONG as u64 - 4), to: (Place::Host, out), bytes: 4 };
    let nodes = [
        fixture.node(Work::Fill { address: from, pattern: &[9], count: LONG }, &[]),
        fixture.node(Work::Copy(whole, None), &[0]),
        fixture.node(Work::Copy(last, None), &[1]),
    ];
    let graph = fixture.graph(&nodes).unwrap();
    fixture.replay(&graph);
    fixture.wait();
    assert_eq!(load(out), 0x0909_0909);
    for address in [from, to] {
        // SAFETY: the host holds no reference into this memory.
        unsafe { fixture.device.free(MemoryKind::Device, address) }.unwrap();
    }
}
