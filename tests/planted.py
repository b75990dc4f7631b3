#!/usr/bin/env python3
"""Shows on a backend that each shipped spec passes, and fails once its error is planted.

The plants are in planted.toml. Exits with 0 only if some were tried and all of those were caught.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import tomllib

REPOSITORY = Path(__file__).resolve().parent.parent


@dataclass
class Plant:
    spec: str
    file: str
    old: str
    new: str
    settings: list[str]
    code: str
    says: str


@dataclass
class Outcome:
    statuses: list[str]
    # The code and the message of each diagnostic.
    diagnostics: list[tuple[str, str]]
    log: str


def read_plants() -> list[Plant]:
    table = tomllib.loads((REPOSITORY / "tests/planted.toml").read_text())
    return [
        Plant(
            spec=entry["spec"],
            file=entry.get("file", f"specs/{entry['spec']}.toml"),
            old=entry["from"],
            new=entry["to"],
            settings=entry.get("set", []),
            code="hipscen::" + entry.get("code", "expect::mismatch"),
            says=entry["says"],
        )
        for entry in table["plants"]
    ]


def run(command: list[str], plant: Plant, folder: Path) -> Outcome:
    report = folder / "report.json"
    report.unlink(missing_ok=True)
    settings = [f"--set={setting}" for setting in plant.settings]
    ended = subprocess.run(
        [*command, f"specs/{plant.spec}.toml", f"--json={report}", *settings],
        cwd=folder,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    cases = json.loads(report.read_text())["cases"] if report.exists() else []
    return Outcome(
        [case["status"] for case in cases],
        [(d["code"], d["message"]) for case in cases for d in case["diagnostics"]],
        ended.stdout + ended.stderr,
    )


def judge(command: list[str], plant: Plant, folder: Path) -> tuple[str, str]:
    """Returns `caught`, `untried` or `FAILED`, and the reason."""
    sound = run(command, plant, folder)
    if sound.statuses == ["skip"]:
        return "untried", "; ".join(message for _, message in sound.diagnostics)
    if sound.statuses != ["pass"]:
        return (
            "FAILED",
            f"without the plant it is not one case that passes\n{sound.log}",
        )

    file = folder / plant.file
    text = file.read_text()
    if text.count(plant.old) != 1:
        return "FAILED", f"{plant.file} must hold {plant.old!r} once"
    file.write_text(text.replace(plant.old, plant.new))
    planted = run(command, plant, folder)
    file.write_text(text)
    for code, message in planted.diagnostics:
        if (
            planted.statuses == ["fail"]
            and code == plant.code
            and plant.says in message
        ):
            return "caught", message.splitlines()[0]
    return "FAILED", f"no failure is {plant.code} with {plant.says!r}\n{planted.log}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("backend")
    parser.add_argument("specs", nargs="*", help="such as memory/fill; by default, all")
    parser.add_argument("--devices", help="2 lets one GPU try the specs that need two")
    arguments = parser.parse_intermixed_args()
    binary = shutil.which(arguments.binary)
    if binary is None:
        parser.error(f"{arguments.binary} is not a program")
    plants = read_plants()
    if unknown := set(arguments.specs) - {plant.spec for plant in plants}:
        parser.error(f"there is no plant for {', '.join(sorted(unknown))}")
    command = [str(Path(binary).absolute()), "run", f"--backend={arguments.backend}"]
    if arguments.devices:
        command.append(f"--devices={arguments.devices}")

    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name in ("specs", "kernels"):
            shutil.copytree(REPOSITORY / name, folder / name)
        for plant in plants:
            if not arguments.specs or plant.spec in arguments.specs:
                verdict, reason = judge(command, plant, folder)
                print(f"{verdict:8}{plant.spec}: {reason}", flush=True)
                verdicts[verdict] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    return 0 if verdicts["caught"] and not verdicts["FAILED"] else 1


if __name__ == "__main__":
    sys.exit(main())
