"""Runs and times commands in a scratch copy of the benchmarks' files, and prints rows."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Usage:
    seconds: float
    # The peak memory of the command's largest process.
    peak_bytes: int
    output: str


@dataclass
class Bench:
    binary: Path
    backend: str
    folder: Path
    rounds: int
    edits: int = 0

    def environment(self) -> dict[str, str]:
        return {**os.environ, "HIPSCEN_CACHE_DIR": str(self.folder / "cache")}

    def measure(self, *command: str | Path) -> Usage:
        """Times a command. If it fails the benchmark ends, so only right answers are timed."""
        with tempfile.TemporaryFile("w+") as log:
            environment = self.environment()
            began = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.folder, env=environment, stdout=log, stderr=log
            )
            _, status, resources = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            log.seek(0)
            if process.returncode != 0:
                raise SystemExit(f"{command} failed:\n{log.read()[-4000:]}")
            return Usage(seconds, resources.ru_maxrss * 1024, log.read())

    def command(self, *arguments: str) -> list[str | Path]:
        return [
            self.binary,
            "run",
            f"--backend={self.backend}",
            "--deny-skips",
            *arguments,
        ]

    def run(self, *arguments: str) -> Usage:
        return self.measure(*self.command(*arguments))

    def steps_seconds(self, *arguments: str) -> list[float]:
        """Each case's seconds from its first submission to its last completion."""
        self.run(*arguments, "--json=report.json")
        cases = json.loads((self.folder / "report.json").read_text())["cases"]
        return [case["steps_seconds"] for case in cases]

    def edit_kernel(self) -> None:
        self.edits += 1
        with (self.folder / "specs/square.hip").open("a") as kernel:
            kernel.write(f"constexpr int edit_{self.edits} = 0;\n")

    def watched_edits(self) -> list[float]:
        """The seconds from each save to its verdict."""
        command = self.command("specs/square.toml", "--watch")
        with subprocess.Popen(
            command,
            cwd=self.folder,
            env=self.environment(),
            stdout=subprocess.PIPE,
            text=True,
        ) as watcher:

            def verdict() -> None:
                line = next(
                    line for line in watcher.stdout or [] if line.startswith("Watching")
                )
                if "1 pass" not in line:
                    raise SystemExit(line)

            try:
                verdict()
                times = []
                for _ in range(self.rounds):
                    time.sleep(0.1)
                    began = time.perf_counter()
                    self.edit_kernel()
                    verdict()
                    times.append(time.perf_counter() - began)
                return times
            finally:
                watcher.terminate()

    def small_cases(self, count: int) -> str:
        """Writes a spec with that many cases, which differ in their data."""
        name = f"specs/small_{count}.toml"
        spec = (
            (self.folder / "specs/square.toml").read_text().replace("offset = 0\n", "")
        )
        spec = (
            spec.replace("1_000_000", "1000")
            + f"[matrix]\noffset = {list(range(count))}\n"
        )
        (self.folder / name).write_text(spec)
        return name

    def sample(self, *sides: Callable[[], float]) -> list[list[float]]:
        """Times each side once a round, so that a slow spell of the machine affects all."""
        rounds = [[side() for side in sides] for _ in range(self.rounds)]
        return [list(times) for times in zip(*rounds, strict=True)]


def spread(values: Sequence[float], scale: float = 1.0) -> str:
    """Formats the median, with the least and the greatest value."""
    middle, low, high = (scale * pick(values) for pick in (statistics.median, min, max))
    digits = 0 if middle >= 100 else 1 if middle >= 10 else 2
    return f"{middle:,.{digits}f} ({low:,.{digits}f} to {high:,.{digits}f})"


def heading(*columns: str) -> None:
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}")


def row(work: str, ours: Sequence[float], theirs: Sequence[float] = ()) -> None:
    """Prints hipscen's times, and any native times with their ratios to those."""
    beside = ["", ""]
    if theirs:
        ratios = [other / own for own, other in zip(ours, theirs, strict=True)]
        beside = [spread(theirs, 1e3), spread(ratios)]
    print(f"| {work} | {spread(ours, 1e3)} | {' | '.join(beside)} |", flush=True)
