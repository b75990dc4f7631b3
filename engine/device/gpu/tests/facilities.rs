//! Limits, coherence and raw calls on a real GPU.

use super::{any_driver, in_own_process, stdout_of};
use crate::device::CallArgument::Word;
use crate::device::gpu::Driver;
use crate::device::{Backend, Device, ErrorKind, Limit, MemoryKind, Property, StreamKind};
use crate::target::BackendKind;

fn by_vendor<T>(driver: &Driver, on_hip: T, on_cuda: T) -> T {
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
        let refusal = gpu.allocate(MemoryKind::Pinned { coherent: Some(false) }, 1).err();
        assert_eq!(
            refusal.map(|error| error.kind),
            by_vendor(&driver, None, Some(ErrorKind::Lacking))
        );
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
        for turn in 1..=2 {
            let call = driver.open(0).unwrap().call(name, &[Word(0)], false).unwrap();
            // SAFETY: both functions take a null pointer.
            driver.at_exit(Box::new(move || println!("{turn} {:?}", unsafe { call.make() })));
        }
    }));
    assert!(stdout.ends_with("handler\n1 Ok(())\n2 Ok(())\n"), "{stdout}");
}
