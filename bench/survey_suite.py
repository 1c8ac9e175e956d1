"""What every command and feature costs, at a usual size and at ten times that."""

import dataclasses
import fnmatch
import json
import pathlib
import statistics

from measure import Bench, Usage, print_header, print_row, read_summary, three_digits, timed
from survey_rows import Result, Rows

# The folders of inputs that release 0.1 was slow on, with the command and the target in units.
FAULTS = (
    ("slow-fit", "run", 6),
    ("slow-strict-clock", "run", 6),
    ("slow-partitions", "run", 20),
    ("slow-undated-shifts", "shifts", 4),
    ("slow-missing-cell", "traits", 0.5),
)


@dataclasses.dataclass
class Cost:
    usage: Usage
    megabytes_written: float
    speed: float | None  # The worst age's ESS per CPU second, if it sampled.

    @staticmethod
    def of(result: Result) -> "Cost":
        usage, out = result
        written = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
        summary = read_summary(out) if (out / "summary.json").exists() else {}
        sizes = [node["ess"] for node in summary.get("nodes", []) if node.get("ess")]
        if summary.get("config", {}).get("mcmc", {}).get("marginal_likelihood"):
            sizes = []  # The ages are not what takes its time.
        return Cost(usage, written / 1e6, min(sizes) / usage.cpu if sizes else None)

    def describe(self) -> str:
        seconds = three_digits(self.usage.cpu)
        if not self.usage.stopped:
            return seconds
        return f"stopped at {seconds}" + (f"; {self.speed:.3g} ESS/s" if self.speed else "")


def growth(usual: Cost, large: Cost) -> str:
    """Of the time; for a run that was stopped, of the time for each effective sample."""
    if not (usual.usage.stopped or large.usage.stopped):
        return f"{large.usage.cpu / usual.usage.cpu:.1f}"
    if usual.speed and large.speed:
        return f"{usual.speed / large.speed:.1f} per ESS"
    return "" if usual.usage.stopped else f"over {large.usage.cpu / usual.usage.cpu:.0f}"


def survey(bench: Bench) -> None:
    print_header(
        f"The survey: a usual size, and ten times that. Long jobs stop after {bench.cap:g} s.",
        "Job",
        "Usual size",
        "CPU seconds",
        "Ten times",
        "Growth",
        "MB of memory",
        "MB on disk",
        "Peer",
    )
    failures = []
    for row in Rows(bench).all():
        if not any(fnmatch.fnmatch(row.name, pattern) for pattern in bench.rows):
            continue
        sizes = (row.size, 10 * row.size)
        try:
            costs = [Cost.of(row.job(size)) for size in sizes]
            peers = [row.peer(size) for size in sizes] if row.peer else [""]
        except RuntimeError as error:
            failures.append(f"{row.name}: {error}")
            continue
        print_row(
            f"`{row.name}`",
            f"{row.size:,} {row.unit}",
            *(cost.describe() for cost in costs),
            growth(*costs),
            " → ".join(f"{cost.usage.megabytes:.0f}" for cost in costs),
            " → ".join(f"{cost.megabytes_written:.1f}" for cost in costs),
            " → ".join([peers[0], *(own.split(": ")[-1] for own in peers[1:] if own)]),
        )
    if failures:
        raise RuntimeError("\n".join(failures))


def faults(bench: Bench) -> None:
    """The unit is the release's CPU time on its own minimal config, which has not changed since."""
    if not bench.release:
        print("\nThe suite `faults` needs --release.")
        return

    def run(program: pathlib.Path, command: str, config: pathlib.Path, seed: int = 1) -> Usage:
        words = [program, command, config, "--out", "out", "--seed", seed, "--threads", 1]
        return timed(words, bench.folder())

    minimal = pathlib.Path(__file__).resolve().parents[1] / "configs" / "minimal.json"
    unit = statistics.median(run(bench.release, "run", minimal, seed).cpu for seed in range(1, 6))
    print_header(
        f"Where release 0.1 was slow. A unit is its {unit:.2f} s for configs/minimal.json.",
        "Input",
        "CPU seconds",
        "Units",
        "Target",
    )
    for name, command, target in FAULTS:
        if not any(fnmatch.fnmatch(name, pattern) for pattern in bench.rows):
            continue
        source = bench.data.parent / "faults" / name
        config = json.loads((source / "config.json").read_text())
        # The config is changed, so it goes in a folder of links from which its paths still hold.
        folder = bench.folder() / "faults" / name
        folder.mkdir(parents=True)
        (folder.parents[1] / "data").symlink_to(bench.data)
        for path in source.iterdir():
            (folder / path.name).symlink_to(path)
        config["mcmc"] = {**config.get("mcmc", {}), "max_seconds": 4 * target * unit + 2}
        cases = [(name, config)]
        if command == "shifts":
            cases.append((f"{name}`, with 99 `simulations", {**config, "shifts": {}}))
        for label, own in cases:
            (folder / "timed.json").write_text(json.dumps(own))
            usage = run(bench.program, command, folder / "timed.json")
            prefix = "over " if usage.stopped else ""
            figures = (prefix + three_digits(value) for value in (usage.cpu, usage.cpu / unit))
            print_row(f"`{label}`", *figures, target)
