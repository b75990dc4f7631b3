//! Memory, streams, launches and errors on a real GPU.

use super::{Loaded, any_driver, in_own_process, stdout_of};
use crate::device::gpu::logical::Gpu;
use crate::device::{
    Address, Backend, Device, Error, ErrorKind, Launch, MemoryKind, Place, StreamKind, Transfer,
    explain_abort,
};

const GPU: Place = Place::Device(0);

fn download<const N: usize>(gpu: &Gpu, from: Address) -> [u32; N] {
    let mut words = [0; N];
    let to = (Place::Host, words.as_mut_ptr() as Address);
    gpu.synchronize().unwrap();
    // SAFETY: a synchronous download has ended when it returns.
    unsafe { gpu.copy(&Transfer { from: (GPU, from), to, bytes: 4 * N }, None) }.unwrap();
    words
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_work_crosses_streams_threads_and_logical_devices() {
    let driver = any_driver();
    let (first, Loaded { function, gpu: second, .. }) =
        (driver.open(0).unwrap(), &Loaded::new(&driver, "add"));
    let _links = [first.link(second).unwrap(), first.link(second).unwrap()];
    let pinned = first.allocate(MemoryKind::PINNED, 16).unwrap();
    let near = first.allocate(MemoryKind::Device, 16).unwrap();
    let far = second.allocate(MemoryKind::Device, 16).unwrap();
    assert_eq!([pinned % 256, near % 256, far % 256], [0; 3]);
    let (stream, filled) = (first.stream(StreamKind::NonBlocking).unwrap(), first.event().unwrap());
    let upload = Transfer { from: (Place::Host, pinned), to: (GPU, near), bytes: 16 };
    // SAFETY: the host never touches the pinned memory.
    unsafe {
        first.fill(pinned, &[1, 2, 3, 4], 4, Some(&stream)).unwrap();
        first.copy(&upload, Some(&stream)).unwrap();
        first.fill(near, &[5, 6], 2, Some(&stream)).unwrap();
        first.fill(near + 4, &[7], 4, Some(&stream)).unwrap();
    }
    first.record(&filled, &stream).unwrap();

    std::thread::scope(|scope| {
        scope.spawn(|| {
            let stream = second.stream(StreamKind::PerThread).unwrap();
            second.stream_wait(&stream, &filled).unwrap();
            let across = Transfer { from: (GPU, near), to: (GPU, far), bytes: 16 };
            let launch = Launch {
                grid: [1; 3],
                block: [4, 1, 1],
                shared_bytes: 0,
                cooperative: false,
                arguments: &[far, 16],
                tag: 0,
            };
            // SAFETY: these are the kernel's arguments, and no host memory is named.
            unsafe {
                second.copy(&across, Some(&stream)).unwrap();
                second.launch(function, &launch, &stream).unwrap();
            }
            second.synchronize_stream(&stream).unwrap();
        });
    });
    first.synchronize_event(&filled).unwrap();
    assert!(first.is_reached(&filled).unwrap());
    assert_eq!(download(second, far), [0x0605_0615, 0x0707_0717, 0x0403_0211, 0x0403_0211]);
    for (kind, address) in [(MemoryKind::PINNED, pinned), (MemoryKind::Device, near)] {
        // SAFETY: the host holds no reference into it.
        unsafe { first.free(kind, address) }.unwrap();
    }
}

#[test]
#[ignore = "needs two GPUs that are peers"]
fn needs_gpu_pair_copies_across_and_stays_linked_until_the_last_link_goes() {
    let driver = any_driver();
    let (add, other) = (Loaded::new(&driver, "add"), driver.open(1).unwrap());
    let near = add.gpu.allocate(MemoryKind::Device, 4).unwrap();
    let far = other.allocate(MemoryKind::Device, 4).unwrap();
    let (here, there) = ((GPU, near), (Place::Device(1), far));
    let stream = add.gpu.stream(StreamKind::NonBlocking).unwrap();
    // SAFETY: no host memory is named.
    unsafe {
        add.gpu.fill(near, &5u32.to_ne_bytes(), 1, Some(&stream)).unwrap();
        add.gpu.copy(&Transfer { from: here, to: there, bytes: 4 }, Some(&stream)).unwrap();
    }
    add.gpu.synchronize_stream(&stream).unwrap();
    // The second round fails if the first left access enabled.
    for _ in 0..2 {
        let [first, _second] = [(); 2].map(|()| add.gpu.link(&other).unwrap());
        drop(first);
        add.run(1, 1, &[far, 10]).unwrap();
    }
    // SAFETY: no host memory is named.
    unsafe { add.gpu.copy(&Transfer { from: there, to: here, bytes: 4 }, None) }.unwrap();
    assert_eq!(download(&add.gpu, near), [25]);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_each_module_has_its_own_variables() {
    let driver = any_driver();
    let (first, second) = (Loaded::new(&driver, "count"), Loaded::new(&driver, "count"));
    let out = first.gpu.allocate(MemoryKind::Device, 4).unwrap();
    for (loaded, expected) in [(&first, 41), (&first, 42), (&second, 41)] {
        loaded.run(1, 1, &[out]).unwrap();
        assert_eq!(download(&loaded.gpu, out), [expected]);
    }
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_refusals_are_named_and_leave_no_trace() {
    stdout_of(in_own_process(&[], || {
        let bounded = Loaded::new(&any_driver(), "bounded");
        for (grid, block) in [(0, 1), (1, 0), (1, 1025), (1, 65)] {
            let error = bounded.run(grid, block, &[]).unwrap_err();
            assert_eq!(error.kind, ErrorKind::InvalidLaunch, "{grid} of {block}: {error}");
            assert!(error.message.contains(&error.vendor_name.unwrap()));
        }
        let gpu = &bounded.gpu;
        let too_much = gpu.allocate(MemoryKind::Device, 1 << 46).unwrap_err();
        assert_eq!(too_much.kind, ErrorKind::OutOfMemory);
        let address = gpu.allocate(MemoryKind::Device, 0).unwrap();
        // SAFETY: the host holds no reference into device memory.
        let free = || unsafe { gpu.free(MemoryKind::Device, address) }.map_err(|error| error.kind);
        assert_eq!([free(), free()], [Ok(()), Err(ErrorKind::InvalidValue)]);
        bounded.run(1, 64, &[]).unwrap();
    }));
}

/// How the kernel dies, whether the runtime returns an error or aborts.
fn death_of(kernel: &str, arguments: &[u64]) -> ErrorKind {
    let output = in_own_process(&[], || {
        let loaded = std::mem::ManuallyDrop::new(Loaded::new(&any_driver(), kernel));
        println!("{}", serde_json::to_string(&loaded.run(1, 1, arguments).unwrap_err()).unwrap());
    });
    let error = explain_abort(&String::from_utf8_lossy(&output.stderr)).unwrap_or_else(|| {
        serde_json::from_str::<Error>(stdout_of(output).lines().last().unwrap()).unwrap()
    });
    error.kind
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_null_write_is_a_memory_fault() {
    assert_eq!(death_of("count", &[0]), ErrorKind::MemoryFault);
}

#[test]
#[ignore = "needs a GPU"]
fn needs_gpu_a_failed_assert_is_an_assert() {
    assert_eq!(death_of("insist", &[0]), ErrorKind::Assert);
}
