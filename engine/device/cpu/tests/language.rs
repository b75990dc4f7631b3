use super::*;
use crate::device::ErrorKind;

#[test]
fn every_thread_runs_once_with_its_own_index() {
    let rig = Rig::new();
    let count = 7 * 5 * 3 * 4 * 3 * 2;
    let out = rig.words(count);
    rig.launch(&rig.stream(), "number", ([7, 5, 3], [4, 3, 2]), &[out]).unwrap();
    rig.device.synchronize().unwrap();
    assert_eq!(read(out, count), (1..=count as i32).collect::<Vec<_>>());
}

#[test]
fn scalars_come_from_the_low_bytes_of_their_words() {
    let rig = Rig::new();
    let out = rig.words(6);
    let words = [out, 1, 0xfe, 0xfffd, 1.5_f32.to_bits().into(), 2.25_f64.to_bits(), 6 << 32];
    rig.run("scalars", 1, 1, &words).unwrap();
    assert_eq!(read(out, 6), [1, -2, -3, 3, 9, 6]);
}

#[test]
fn barriers_order_shared_memory_in_blocks_of_any_shape() {
    let rig = Rig::new();
    for block in [[1, 1, 1], [5, 3, 2], [1, 7, 1], [1024, 1, 1], [1, 1, 1024]] {
        let size = block.iter().product::<u32>() as i32;
        let out = rig.words(9 * size as usize);
        rig.launch(&Stream::Null, "rotate", ([9, 1, 1], block), &[out, 3]).unwrap();
        rig.device.synchronize().unwrap();
        let expected: Vec<_> = (0..9 * size).map(|i| i / size * size + (i + 3) % size).collect();
        assert_eq!(read(out, expected.len()), expected, "{block:?}");
    }
}

#[test]
fn threads_that_have_returned_hold_up_no_barrier() {
    let rig = Rig::new();
    for threads in [62, 63, 64] {
        let out = rig.words(threads as usize);
        rig.run("leave_early", 1, threads as u32, &[out]).unwrap();
        let expected = (0..threads).map(|i| if i % 3 == 1 { 100 + threads } else { 100 });
        assert_eq!(read(out, threads as usize), expected.collect::<Vec<_>>());
    }
}

#[test]
fn barriers_order_accesses_through_restrict_pointers() {
    let rig = Rig::new();
    let out = rig.words(4);
    rig.run("relay", 1, 3, &[out]).unwrap();
    assert_eq!(read(out, 4), [5; 4]);
}

#[test]
fn the_clock_runs_no_faster_than_its_stated_rate() {
    let rig = Rig::new();
    let start = std::time::Instant::now();
    rig.run("idle", 1, 1, &[20 * u64::from(rig.cpu.devices()[0].clock_rate)]).unwrap();
    assert!(start.elapsed().as_millis() >= 20);
}

#[test]
fn shared_memory_starts_poisoned() {
    let rig = Rig::new();
    let out = rig.words(1);
    for _ in 0..3 {
        rig.run("read_unwritten_shared", 1, 1, &[out]).unwrap();
        assert_eq!(read(out, 1), [-1]);
    }
}

#[test]
fn atomics_lose_no_update_across_cores() {
    let rig = Rig::new();
    let out = rig.words(13);
    store(out + 4 * 12, 0xff);
    rig.run("atomics", 256, 256, &[out]).unwrap();
    let n = 65_536;
    assert_eq!(read(out, 13), [n, -2 * n, n - 1, 1 - n, 0xff, n, 536, 464, 5, 1, 3, 1, 0xf0]);
}

#[test]
fn maths_keeps_its_types_and_fuses_nothing_unasked() {
    let rig = Rig::new();
    let out = rig.words(4);
    let [half, nearly_one] = [0.5_f32, 1.0 + 1.0 / 8192.0].map(|x| x.to_bits().into());
    rig.run("maths", 1, 1, &[out, half, nearly_one]).unwrap();
    assert_eq!(read(out, 4), [1; 4]);
}

#[test]
fn each_load_has_its_own_variables() {
    let first = Rig::new();
    let out = first.words(1);
    let count = |rig: &Rig| rig.run("count_calls", 1, 1, &[out]).map(|()| read(out, 1)[0]).unwrap();
    assert_eq!([count(&first), count(&first)], [111, 212]);
    for _ in 0..3 {
        assert_eq!(count(&first.sibling()), 111);
    }
    assert_eq!(count(&first), 313);
}

#[test]
fn a_library_that_cannot_be_unloaded_is_never_mistaken_for_the_next() {
    let source = "int n; __global__ void k(int* out) { *out = ++n; }";
    let image = compile(source, &["-Wl,-z,nodelete"]);
    let rig = Rig::new();
    let out = rig.words(1);
    for _ in 0..3 {
        let module = rig.device.load(&image).unwrap();
        let function = rig.device.function(&module, &image.kernels[0]).unwrap();
        let launch = Launch {
            grid: [1; 3],
            block: [1; 3],
            shared_bytes: 0,
            cooperative: false,
            arguments: &[out],
            tag: 0,
        };
        // SAFETY: the kernel takes one word.
        unsafe { rig.device.launch(&function, &launch, &Stream::Null) }.unwrap();
        rig.device.synchronize().unwrap();
        assert_eq!(read(out, 1), [1]);
    }
}

#[test]
fn unloading_unmaps_the_module() {
    let rig = Rig::new();
    rig.run("count_calls", 1, 1, &[rig.words(1)]).unwrap();
    let entry = rig.device.function(&rig.module, &IMAGE.kernels[0]).unwrap().code.entry as usize;
    let maps = || std::fs::read_to_string("/proc/self/maps").unwrap();
    let holds_entry = |line: &&str| {
        let mut bounds = line.split(['-', ' ']).map(|hex| usize::from_str_radix(hex, 16).unwrap());
        (bounds.next().unwrap()..bounds.next().unwrap()).contains(&entry)
    };
    let mapping = maps().lines().find(holds_entry).unwrap().to_owned();
    drop(rig);
    assert!(mapping.contains("hipscen-module") && !maps().contains(&mapping));
}

#[test]
fn printed_calls_arrive_whole_however_long() {
    for width in [5, 508, 509, 3000] {
        let rig = Rig::new();
        rig.run("greet", 16, 64, &[width as u64]).unwrap();
        rig.cpu.flush_output();
        let mut lines: Vec<_> = rig.stdout.text().lines().map(str::to_owned).collect();
        lines.sort();
        assert_eq!(lines, (0..1024).map(|id| format!("<{id:0width$}>")).collect::<Vec<_>>());
        assert_eq!(rig.device.confirm_output(&rig.module), Ok(()));
    }
}

#[test]
fn output_that_cannot_be_written_is_reported() {
    let full = io::Cursor::new([0; 8]);
    let cpu = Cpu::on(Machine::new(Box::new(full), Box::new(io::sink())));
    let rig = Rig::open(Arc::new(cpu), Captured::default(), Captured::default());
    rig.run("greet", 1, 2, &[5]).unwrap();
    assert_eq!(rig.device.confirm_output(&rig.module).unwrap_err().kind, ErrorKind::OutputLost);
}

#[test]
fn a_refused_launch_leaves_the_device_usable() {
    let rig = Rig::new();
    let out = rig.words(1);
    let grids = [[0, 1, 1], [1, 65_536, 1], [u32::MAX; 3]].map(|grid| (grid, [1; 3]));
    let blocks = [[1, 1, 0], [1025, 1, 1], [32, 32, 2], [u32::MAX; 3]].map(|block| ([1; 3], block));
    for shape in grids.into_iter().chain(blocks) {
        let refusal = rig.launch(&Stream::Null, "number", shape, &[out]).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::InvalidLaunch, "{shape:?}");
    }
    assert_eq!(rig.run("number", 1, 1, &[]).unwrap_err().kind, ErrorKind::InvalidValue);
    rig.run("number", 1, 1, &[out]).unwrap();
    assert_eq!(read(out, 1), [1]);
}

#[test]
fn foreign_images_and_other_warps_are_refused() {
    let device = Cpu::new().open(0).unwrap();
    let foreign = Image { bytes: b"not a library".to_vec(), ..IMAGE.clone() };
    assert_eq!(device.load(&foreign).err().unwrap().kind, ErrorKind::InvalidImage);
    let narrow = Cpu::with_warps_of(32).open(0).unwrap();
    assert_eq!(narrow.load(&IMAGE).err().unwrap().kind, ErrorKind::InvalidImage);
}
