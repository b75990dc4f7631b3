"""A test format for lit in which each spec is one test."""

import re
import subprocess
from collections.abc import Iterator
from typing import Any

from lit import Test  # type: ignore[import-untyped]
from lit.formats import FileBasedTest  # type: ignore[import-untyped]

NOT_A_SPEC = re.compile(r"(_.*|hipscen|Cargo|.*\.(known|fleet))\.toml")
RESULTS = {0: Test.PASS, 1: Test.FAIL, 4: Test.UNSUPPORTED}


class SpecFormat(FileBasedTest):  # type: ignore[misc]
    def __init__(self, backend: str) -> None:
        self.backend = backend

    def getTestsInDirectory(self, *arguments: Any) -> Iterator[Test.Test]:
        for test in super().getTestsInDirectory(*arguments):
            if not NOT_A_SPEC.fullmatch(test.path_in_suite[-1]):
                yield test

    def execute(self, test: Test.Test, _config: object) -> Test.Result:
        command = ["hipscen", "run", test.getSourcePath(), "--backend", self.backend]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        code = RESULTS.get(done.returncode, Test.UNRESOLVED)
        return Test.Result(code, done.stdout + done.stderr)
