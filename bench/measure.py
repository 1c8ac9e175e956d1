"""Times whole programs, and reads effective sample sizes from their logs with R's coda."""

import dataclasses
import json
import os
import pathlib
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from typing import Any

Config = dict[str, Any]

# Below this, an ESS is too uncertain to give more than a bound.
RELIABLE_ESS = 100

STOPPED_BY_A_LIMIT = 3

CODA = r"""
arguments <- commandArgs(TRUE)
ess <- 0
for (file in arguments[-(1:2)]) {
  trace <- read.delim(file, comment.char = "#", check.names = FALSE, quote = "")
  kept <- seq_len(nrow(trace)) > as.numeric(arguments[2]) * nrow(trace)
  ess <- ess + sapply(trace[kept, grep(arguments[1], names(trace)), drop = FALSE], function(x) {
    if (sd(x) > 0) coda::effectiveSize(scale(x)) else 0
  })
}
cat(ess)
"""


@dataclasses.dataclass
class Usage:
    cpu: float
    wall: float
    megabytes: float
    stopped: bool = False  # By a limit.


@dataclasses.dataclass
class Sampled:
    """One run of a sampler. The effective sample sizes are of the node ages."""

    usage: Usage
    worst: float
    median: float
    steps: int
    folder: pathlib.Path = pathlib.Path()  # Of our own results.

    @property
    def speed(self) -> float:
        return self.worst / self.usage.cpu

    @property
    def reliable(self) -> bool:
        return self.worst >= RELIABLE_ESS

    def describe(self) -> str:
        figure = three_digits(self.speed)
        return figure if self.reliable else f"at most {figure} (ESS {self.worst:.0f})"


@dataclasses.dataclass
class Bench:
    program: pathlib.Path
    data: pathlib.Path
    mcmctree: str
    rscript: str  # One that has phylolm and PhylogeneticEM.
    seconds: float  # For each run of a peer.
    scratch: pathlib.Path
    release: pathlib.Path | None = None
    orc: pathlib.Path | None = None  # A folder of BEAST packages that has ORC.
    seed: int = 1
    rows: Sequence[str] = ("*",)  # Patterns for the rows of the survey and the faults.
    cap: float = 8  # The seconds after which a job of the survey is stopped.

    def folder(self) -> pathlib.Path:
        return pathlib.Path(tempfile.mkdtemp(dir=self.scratch))

    def stemcrown(
        self, command: str, config: Config, threads: int = 1
    ) -> tuple[Usage, pathlib.Path]:
        """Returns the cost, and the folder of the results."""
        folder = self.folder()
        (folder / "config.json").write_text(json.dumps(config, default=str))
        usage = timed(
            [
                self.program,
                command,
                "config.json",
                "--out",
                "out",
                "--seed",
                self.seed,
                "--threads",
                threads,
            ],
            folder,
        )
        return usage, folder / "out"

    def sample(self, config: Config) -> Sampled:
        usage, out = self.stemcrown("run", config)
        logs = sorted(out.glob("chain*.log"))
        samples = len(logs) * read_summary(out)["sampling"]["samples_per_chain"]
        return Sampled(usage, *coda_ess(logs, "^age"), samples, out)


def read_summary(folder: pathlib.Path) -> Any:
    return json.loads((folder / "summary.json").read_text())


def timed(command: Sequence[object], folder: pathlib.Path, check: bool = True) -> Usage:
    start = time.monotonic()
    with open(folder / "output.txt", "w", encoding="utf-8") as output:
        # A child of this process would inherit its peak memory, so GNU time stands between.
        words = ["time", "--quiet", "-f", "%M", "-o", "memory.txt", *map(str, command)]
        process = subprocess.Popen(
            words, cwd=folder, stdout=output, stderr=output, stdin=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if check and process.returncode not in (0, STOPPED_BY_A_LIMIT):
        raise RuntimeError(f"{command[0]} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
    return Usage(
        usage.ru_utime + usage.ru_stime,
        time.monotonic() - start,
        int((folder / "memory.txt").read_text()) / 1024,
        process.returncode == STOPPED_BY_A_LIMIT,
    )


def ess_by_column(logs: Sequence[pathlib.Path], columns: str, burn_in: float = 0) -> list[float]:
    """Of the columns that match, each summed over the logs. One that stands still has 0."""
    answer = subprocess.run(
        ["Rscript", "-e", CODA, columns, str(burn_in), *map(str, logs)],
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    return [float(word) for word in answer.split()]


def coda_ess(logs: Sequence[pathlib.Path], columns: str, burn_in: float = 0) -> tuple[float, float]:
    """The least and the median of ess_by_column."""
    sizes = ess_by_column(logs, columns, burn_in)
    return min(sizes), statistics.median(sizes)


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def ratio(ours: float, peer: Sampled) -> str:
    return ("" if peer.reliable else "at least ") + three_digits(ours / peer.speed)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))
