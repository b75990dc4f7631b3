//! The kernel language on the CPU device, and the loading of its modules.

use super::*;
use crate::device::{Bug, Extent};

#[test]
fn threads_that_have_returned_hold_up_no_barrier() {
    let fixture = on_cores(4);
    for threads in [62, 63, 64] {
        let found = fixture.output("leave_early", threads as u32, threads as usize, &[]);
        let expected = (0..threads).map(|i| if i % 3 == 1 { 100 + threads } else { 100 });
        assert_eq!(found, expected.collect::<Vec<_>>());
    }
}

#[test]
fn barriers_order_accesses_through_restrict_pointers() {
    assert_eq!(on_cores(4).output("through_restrict", 3, 4, &[]), [5; 4]);
}

#[test]
fn the_clock_runs_no_faster_than_its_stated_rate() {
    let fixture = on_cores(4);
    let start = std::time::Instant::now();
    fixture.run("idle", 1, 1, &[20 * u64::from(Cpu::new().devices()[0].clock_rate)]).unwrap();
    assert!(start.elapsed().as_millis() >= 20);
}

#[test]
fn shared_memory_starts_poisoned() {
    let fixture = on_cores(4);
    for _ in 0..3 {
        assert_eq!(fixture.output("read_unwritten_shared", 1, 1, &[]), [-1]);
    }
}

#[test]
fn atomics_lose_no_update_across_cores() {
    let fixture = on_cores(4);
    let out = fixture.zeros(13);
    store(out + 4 * 12, 0xff);
    fixture.run("atomics", 256, 256, &[out]).unwrap();
    let n = 65_536;
    assert_eq!(read(out, 13), [n, -2 * n, n - 1, 1 - n, 0xff, n, 536, 464, 5, 1, 3, 1, 0xf0]);
}

#[test]
fn maths_keeps_its_types_and_fuses_nothing_unasked() {
    let [half, nearly_one] = [0.5_f32, 1.0 + 1.0 / 8192.0].map(|x| x.to_bits().into());
    assert_eq!(on_cores(4).output("maths", 1, 4, &[half, nearly_one]), [1; 4]);
}

#[test]
fn a_library_that_cannot_be_unloaded_is_never_mistaken_for_the_next() {
    let source = "int n; __global__ void k(int* out) { *out = ++n; }";
    let cpu = Cpu::new();
    let image = compile(&cpu, source, |request| request.options.push("-Wl,-z,nodelete".into()));
    for _ in 0..3 {
        let fixture = Fixture::loading(&image, cpu.open(0).unwrap());
        assert_eq!(fixture.output("k", 1, 1, &[]), [1]);
    }
}

#[test]
fn unloading_unmaps_the_module() {
    let fixture = on_cores(4);
    fixture.run("count_calls", 1, 1, &[fixture.zeros(1)]).unwrap();
    let entry = fixture.functions["number"].code.entry as usize;
    let maps = || std::fs::read_to_string("/proc/self/maps").unwrap();
    let holds_entry = |line: &&str| {
        let mut bounds = line.split(['-', ' ']).map(|hex| usize::from_str_radix(hex, 16).unwrap());
        (bounds.next().unwrap()..bounds.next().unwrap()).contains(&entry)
    };
    let mapping = maps().lines().find(holds_entry).unwrap().to_owned();
    drop(fixture);
    assert!(mapping.contains("hipscen-module") && !maps().contains(&mapping));
}

#[test]
fn printed_calls_arrive_whole_however_long() {
    for width in [5, 508, 509, 3000] {
        let (cpu, stdout, _) = capturing(4);
        let fixture = open(&cpu);
        fixture.run("greet", 16, 64, &[width as u64]).unwrap();
        cpu.flush_output();
        let mut lines: Vec<_> = stdout.text().lines().map(str::to_owned).collect();
        lines.sort();
        assert_eq!(lines, (0..1024).map(|id| format!("<{id:0width$}>")).collect::<Vec<_>>());
        assert_eq!(fixture.device.confirm_output(&fixture.module), Ok(()));
    }
}

#[test]
fn output_that_cannot_be_written_is_reported() {
    let full = io::Cursor::new([0; 8]);
    let cpu = Cpu::on(PhysicalCpu::new(Box::new(full), Box::new(io::sink())));
    let fixture = open(&cpu);
    fixture.run("greet", 1, 2, &[5]).unwrap();
    let doubt = fixture.device.confirm_output(&fixture.module).unwrap_err();
    assert_eq!(doubt.kind, ErrorKind::OutputLost);
}

#[test]
fn a_launch_beyond_the_limits_or_short_of_arguments_is_refused() {
    let fixture = on_cores(4);
    for shape in [[[1, 65_536, 1], [1; 3]], [[u32::MAX; 3], [1; 3]], [[1; 3], [u32::MAX; 3]]] {
        let refusal = fixture.run_3d("number", shape, &[0]).unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::InvalidLaunch, "{shape:?}");
    }
    assert_eq!(fixture.run("number", 1, 1, &[]).unwrap_err().kind, ErrorKind::InvalidValue);
}

#[test]
fn blocks_that_write_one_word_race_only_if_their_values_differ() {
    let source = "__global__ void k(int *p, int step) { *p = 1 + step * blockIdx.x; }";
    let cpu = capturing(4).0;
    let image = compile(&cpu, source, |request| request.sanitize = true);
    for (step, expected) in [(0, &[][..]), (1, &[Bug::Race])].repeat(10) {
        cpu.sanitize(Vec::new()).unwrap();
        let fixture = Fixture::loading(&image, cpu.open(0).unwrap());
        let address = fixture.zeros(1);
        fixture.device.name_memory(&Extent { label: "p", address, stride: 4, len: 1 });
        fixture.run("k", 8, 256, &[address, step]).unwrap();
        assert_eq!(Vec::from_iter(cpu.take_findings().iter().map(|it| it.bug)), expected);
    }
}

#[test]
fn foreign_images_and_other_warps_are_refused() {
    let device = Cpu::new().open(0).unwrap();
    let foreign = Image { bytes: b"not a library".to_vec(), ..IMAGE.clone() };
    assert_eq!(device.load(&foreign).err().unwrap().kind, ErrorKind::InvalidImage);
    let warps_of_32 = Cpu::with_warps_of(32).open(0).unwrap();
    assert_eq!(warps_of_32.load(&IMAGE).err().unwrap().kind, ErrorKind::InvalidImage);
}
