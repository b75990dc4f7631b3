#!/usr/bin/env python3
"""Times hipscen beside native programs, and prints a table in Markdown.

gpu     needs an NVIDIA GPU and nvcc
cpu     needs a C++ compiler and taskset
scale   shows how time and memory grow with ten times the job
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import Bench, heading, row

COLUMNS = ("Work", "hipscen, ms", "Native, ms", "Times faster")
SQUARE = "specs/square.toml"
FLOATS_IN_A_GIB = 2**28
# The native side of 1,000 small cases takes minutes, so this many are run and scaled up.
SAMPLED_PROCESSES = 16


def gpu(bench: Bench) -> None:
    def nvcc(name: str, *more: str) -> float:
        flags = ["-O2", f"-arch={arch}", f"native/{name}.cu", "-o", name, *more]
        return bench.measure("nvcc", *flags).seconds

    def native(*arguments: str) -> float:
        return bench.measure("./square", *arguments).seconds

    def edited() -> float:
        bench.edit_kernel()
        return bench.run(SQUARE).seconds

    def processes() -> float:
        began = time.perf_counter()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(native, ["1000"] * SAMPLED_PROCESSES))
        return (time.perf_counter() - began) * 1000 / SAMPLED_PROCESSES

    devices = bench.measure(bench.binary, "devices", "--backend=cuda", "0").output
    arch = next(
        line.split()[1] for line in devices.splitlines() if line.split()[:1] == ["arch"]
    )
    nvcc("driver", "-lcuda")
    bench.run(SQUARE)
    heading(*COLUMNS)
    ours, rebuilt = bench.sample(edited, lambda: nvcc("square") + native())
    row("Edit the kernel, get a verdict", ours, rebuilt)
    row("The same under `--watch`", bench.watched_edits(), rebuilt)
    row(
        "The same spec, cached",
        *bench.sample(lambda: bench.run(SQUARE).seconds, native),
    )
    small = bench.small_cases(1000)
    row("1,000 small cases", *bench.sample(lambda: bench.run(small).seconds, processes))
    large = (SQUARE, f"--set=n={FLOATS_IN_A_GIB}")
    sides = (lambda: bench.run(*large).seconds, partial(native, str(FLOATS_IN_A_GIB)))
    row("Square on 1 GiB", *bench.sample(*sides))

    for work, times in zip(
        [
            "10,000 launches on a stream",
            "10,000 launches as a graph",
            "Five 1 GiB pinned copies",
        ],
        zip(*(driver_round(bench) for _ in range(bench.rounds)), strict=True),
        strict=True,
    ):
        row(work, *zip(*times, strict=True))
    branches = ("suite/specs/streams/branches.toml", "--set=ms=50")
    serial, parallel = zip(
        *(bench.steps_seconds(*branches) for _ in range(bench.rounds))
    )
    row("Eight 50 ms branches, beside one stream", parallel, serial)
    extra = bench.run(*large).peak_bytes - bench.measure("./square", "1").peak_bytes
    print(
        f"\nSquare on 1 GiB takes {extra >> 20} MiB of host memory beyond the runtime's own."
    )


def driver_round(bench: Bench) -> list[tuple[float, float]]:
    """The seconds of hipscen and of raw calls, for each job in native/driver.cu."""
    ours = [
        *bench.steps_seconds("specs/launches.toml"),
        *bench.steps_seconds("specs/launches.toml", "--mode=graph"),
        *bench.steps_seconds(
            "suite/specs/timing/bandwidth.toml", f"--set=bytes={2**30}"
        ),
    ]
    return list(
        zip(ours, map(float, bench.measure("./driver").output.split()), strict=True)
    )


def cpu(bench: Bench) -> None:
    def edited() -> float:
        bench.edit_kernel()
        return bench.run(SQUARE).seconds

    def alone(work: str, side: Callable[[], float]) -> None:
        """Prints a row with no native side, after one run to warm the cache."""
        side()
        row(work, *bench.sample(side))

    def launch(turns: int, *arguments: str) -> float:
        return bench.steps_seconds(*arguments, f"--set=turns={turns}")[0] / turns

    heading(*COLUMNS)
    alone("Edit the kernel, get a verdict", edited)
    row("The same under `--watch`", bench.watched_edits())
    one, many = bench.small_cases(1), bench.small_cases(1001)
    alone("A small cached spec", lambda: bench.run(one).seconds)
    alone(
        "Each further case",
        lambda: (bench.run(many, "--jobs=1").seconds - bench.run(one).seconds) / 1000,
    )
    reduce = "specs/reduce.toml"
    kernels = [
        ("Add one", 200, ["specs/add_one.toml"]),
        ("Add one if `i < n`", 200, ["specs/add_one.toml", "--set=has_bound=true"]),
        ("Tiled matmul", 3, ["specs/matmul.toml"]),
        ("Tree reduce", 10, [reduce, "--set=kernel=tree_reduce"]),
        ("Shuffle reduce", 10, [reduce, "--set=kernel=shuffle_reduce<true>"]),
        ("The same with no mask", 1, [reduce, "--set=kernel=shuffle_reduce<false>"]),
    ]
    for work, turns, arguments in kernels:
        alone(work, partial(launch, turns, *arguments))
    for work, _, arguments in kernels[:-1]:
        smaller = ["--set=n=128"] if work == "Tiled matmul" else []
        alone(
            f"{work}, sanitized", partial(launch, 1, *arguments, "--sanitize", *smaller)
        )

    pinned = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    count = 2**26
    bench.measure("c++", "-O2", "native/loops.cpp", "-o", "loops")
    sides = (
        lambda: (
            bench.measure(*pinned, *bench.command(SQUARE, f"--set=n={count}")).seconds
        ),
        lambda: float(bench.measure(*pinned, "./loops", str(count)).output),
    )
    row("Generating and checking 2^26 floats on one core", *bench.sample(*sides))

    def check(*arguments: str) -> float:
        return bench.measure(bench.binary, "check", *arguments).seconds

    alone(
        "Planning 100,000 steps",
        partial(check, "specs/launches.toml", "--set=n=100000"),
    )
    alone(
        "The same, written out one by one",
        partial(check, written_steps(bench, 100_000)),
    )
    alone("Checking 1,000 specs", partial(check, many_specs(bench, 1000)))


def written_steps(bench: Bench, count: int) -> str:
    spec = (
        (bench.folder / "specs/launches.toml").read_text().replace("10_000", str(count))
    )
    head, step, tail = spec.split("\n[[")
    step = "\n[[" + step.replace('for = { k = "0..n" }\n', "")
    (bench.folder / "specs/written.toml").write_text(f"{head}{step * count}\n[[{tail}")
    return "specs/written.toml"


def many_buffers(bench: Bench, count: int) -> str:
    buffers = "".join(
        f"b{k} = {{ type = 'i32', len = 4, init = {k} }}\n" for k in range(count)
    )
    checks = "".join(
        f"[[expect]]\nbuffer = 'b{k}'\nequals = {k}\n" for k in range(count)
    )
    (bench.folder / "specs/buffers.toml").write_text(f"[buffers]\n{buffers}{checks}")
    return "specs/buffers.toml"


def many_specs(bench: Bench, count: int) -> str:
    for k in range(count):
        shutil.copy(bench.folder / SQUARE, bench.folder / f"specs/many_{k}.toml")
    return "specs/many_*.toml"


def scale(bench: Bench) -> None:
    jobs: dict[str, tuple[int, Callable[[int], list[str]]]] = {
        "steps": (10_000, lambda n: ["specs/launches.toml", f"--set=n={n}"]),
        "written steps": (10_000, lambda n: [written_steps(bench, n)]),
        "buffers": (2_000, lambda n: [many_buffers(bench, n)]),
        "cases": (1_000, lambda n: [bench.small_cases(n), "--json=report.json"]),
        "printed lines": (50_000, lambda n: ["specs/lines.toml", f"--set=n={n}"]),
        "elements": (20_000_000, lambda n: [SQUARE, f"--set=n={n}"]),
    }
    heading("Job", "ms", "MiB", "Time at ten times the job", "Peak memory at ten times")
    for name, (size, arguments) in jobs.items():
        figures = []
        for n in (size, 10 * size):
            runs = [bench.run(*arguments(n)) for _ in range(bench.rounds + 1)][1:]
            seconds = statistics.median(run.seconds for run in runs)
            figures.append((seconds, statistics.median(run.peak_bytes for run in runs)))
        (seconds, peak), (more_seconds, more_peak) = figures
        growth = f"{more_seconds / seconds:.1f} | {more_peak / peak:.1f}"
        print(
            f"| {size:,} {name} | {seconds * 1e3:.0f} | {peak / 2**20:.0f} | {growth} |"
        )


def main() -> None:
    tables = {"gpu": gpu, "cpu": cpu, "scale": scale}
    here = Path(__file__).resolve().parent
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", choices=tables)
    parser.add_argument(
        "--binary", type=Path, default=here.parent / "target/release/hipscen"
    )
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("specs", "native"):
            shutil.copytree(here / name, folder / name)
        (folder / "suite").symlink_to(here.parent)
        backend = "cuda" if options.table == "gpu" else "cpu"
        tables[options.table](
            Bench(options.binary.resolve(), backend, folder, options.rounds)
        )


if __name__ == "__main__":
    main()
