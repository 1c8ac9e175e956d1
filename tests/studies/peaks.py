#!/usr/bin/env python3
"""How often a run says "converged" and is wrong, when calibrations conflict with the data."""

import argparse
import bisect
import collections
import concurrent.futures
import csv
import json
import math
import pathlib
import random
import subprocess
import tempfile
import time
from typing import Any

Json = dict[str, Any]

LEVELS = (0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.975)
SIGMAS = 4.5
REFERENCE = {"chains": 8, "target_ess": 1500}
SHAPES = (*["skew_t"] * 4, *["mixture"] * 3, "soft_min", "soft_uniform", "lognormal")


def density(shape: str, age: float, width: float, generator: random.Random) -> Json:
    """A density around `age`, whose bulk has about this relative width."""
    narrow = {"type": "lognormal", "meanlog": math.log(age), "sdlog": width}
    tail = 10 ** generator.uniform(-3, -1.3)
    keys: dict[str, Json] = {
        "skew_t": {
            "location": age,
            "scale": age * width,
            "shape": generator.choice([0, 0, 2]),
            "df": generator.uniform(2.5, 5),
        },
        "soft_min": {"min": age * (1 - width), "p": width, "c": width / 2, "below": 0.05},
        "soft_uniform": {"min": age * (1 - width), "max": age * (1 + width)},
        "mixture": {"weights": [1 - tail, tail], "components": [narrow, {**narrow, "sdlog": 0.6}]},
        "lognormal": narrow,
    }
    return {"type": shape, **keys[shape]}


class Conflict:
    """Simulated data, and calibrations of which some are wrong by a common factor."""

    def __init__(self, number: int, program: pathlib.Path, folder: pathlib.Path) -> None:
        self.folder = folder
        generator = random.Random(number)
        clock = generator.choice(["mixed", "lognormal", "autocorrelated", "strict"])
        variance = generator.choice([0.003, 0.02, 0.1]) / (100 if clock == "autocorrelated" else 1)
        model = {"type": "jc", "gamma_categories": 1}
        tips = generator.choice([6, 8, 10, 14, 20])
        sites = generator.choice([200, 600, 1500])
        recipe = {
            "tree_prior": {"birth": 0.03, "death": 0.01},
            "clock": {"type": clock, "rate": 0.002}
            | ({} if clock == "strict" else {"variance": variance}),
            "simulate": {"tips": tips, "root_age": 100, "sites": sites, "model": model},
        }
        self.call(program, "simulate", recipe, 1 + number)
        self.config = json.loads((folder / "simulate" / "simulated1.json").read_text())
        with open(folder / "simulate" / "simulated-nodes.tsv", encoding="utf-8") as table:
            nodes = [row for row in csv.DictReader(table, delimiter="\t") if float(row["age"]) > 15]
        nodes.sort(key=lambda row: float(row["age"]))
        count = min(len(nodes) - 1, generator.choice([1, 1, 1, 1, 2, 3]))
        factor = generator.choice([generator.uniform(0.4, 0.8), generator.uniform(1.25, 2)])
        width = generator.choice([0.01, 0.02, 0.04])
        common = generator.choice(SHAPES)
        # Calibrations with the same tails are evenly matched, which is the hard case.
        calibrations = []
        for i, row in enumerate([nodes[-1], *generator.sample(nodes[:-1], count)]):
            shape = common if generator.random() < 0.9 else generator.choice(SHAPES)
            age = float(row["age"]) * (factor if i % 2 else 1)
            calibrations.append(
                {
                    "name": f"c{i}",
                    "taxa": [row["taxon1"], row["taxon2"]],
                    "density": density(shape, age, width, random.Random(number)),
                }
            )
        self.config |= {
            "calibrations": calibrations,
            "clock": {"type": clock},
            "tree_prior": {"type": "yule"},
        }
        self.config["data"][0]["alignment"] = "simulate/simulated1.fasta"
        self.text = f"{tips} tips, {sites} sites, {clock} clock, {count + 1} x {common}"

    def call(self, program: pathlib.Path, command: str, config: Json, seed: int) -> Json:
        (self.folder / "config.json").write_text(json.dumps(config))
        options = ["--out", command, "--overwrite", "--seed", str(seed), "--threads", "1"]
        process = subprocess.run(
            [program, command, "config.json", *options],
            cwd=self.folder,
            check=False,
            capture_output=True,
            text=True,
        )
        if process.returncode not in (0, 3):
            raise RuntimeError(process.stderr)
        summary: Json = json.loads((self.folder / command / "summary.json").read_text())
        return summary

    def run(
        self, program: pathlib.Path, seed: int, mcmc: Json
    ) -> tuple[Json, dict[str, list[float]]]:
        """The summary, and the sorted samples of each calibrated node."""
        summary = self.call(program, "run", {**self.config, "mcmc": mcmc}, seed)
        samples: dict[str, list[float]] = {c["name"]: [] for c in self.config["calibrations"]}
        for path in (self.folder / "run").glob("chain*.log"):
            for row in csv.DictReader(path.read_text().splitlines()[1:], delimiter="\t"):
                for name, values in samples.items():
                    values.append(float(row[f"age({name})"]))
        return summary, {name: sorted(values) for name, values in samples.items()}


def is_wrong(summary: Json, samples: dict[str, list[float]], truth: dict[str, list[float]]) -> bool:
    """Whether a distribution function is off by more than its stated ESS allows, or a whole 5% of
    the posterior was never visited."""
    for node in summary["nodes"]:
        if node["name"] not in samples:
            continue
        own, right = samples[node["name"]], truth[node["name"]]
        error = 1 / min(node["ess"], node["ess_tail"]) + 1 / REFERENCE["target_ess"]
        for level in LEVELS:
            share = bisect.bisect(own, right[int(level * len(right))]) / len(own)
            variance = max(level * (1 - level), share * (1 - share)) * error
            if abs(share - level) > SIGMAS * math.sqrt(variance):
                return True
            if share in (0, 1) and 0.05 <= level <= 0.95:
                return True
    return False


def study(number: int, arguments: argparse.Namespace) -> collections.Counter[str]:
    tally: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        conflict = Conflict(number, arguments.program, pathlib.Path(folder))
        limit = {"max_seconds": arguments.max_seconds}
        longer = {**REFERENCE, "max_seconds": 2 * arguments.max_seconds}
        reference, truth = conflict.run(arguments.program, 0, longer)
        clock = conflict.config["clock"]["type"]
        shares = [round(peak["share"], 2) for peak in reference.get("peaks", [])]
        kind = "no reference" if not reference["converged"] else "peaks" if shares else "one peak"
        tally[f"{kind}: conflicts"] += 1
        seeds = arguments.seeds if shares else 1
        control_seeds = 2 if shares and arguments.control and clock != "mixed" else 0
        for label, count in (("program", seeds), ("control", control_seeds)):
            program = getattr(arguments, label)
            for seed in range(1, 1 + count):
                began = time.monotonic()
                summary, samples = conflict.run(program, seed, limit)
                verdict = "right" if summary["converged"] else "not converged"
                if summary["converged"] and is_wrong(summary, samples, truth):
                    verdict = "WRONG"
                tally[f"{kind}: {label}: {verdict}"] += 1
                tally[f"{kind}: {label}: milliseconds"] += int(1000 * (time.monotonic() - began))
    print(number, conflict.text, shares, dict(tally), flush=True)
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)

    def path(text: str) -> pathlib.Path:
        return pathlib.Path(text).resolve()

    parser.add_argument("--program", type=path, default="build/stemcrown")
    parser.add_argument("--control", type=path, help="release 0.1, to run beside it")
    parser.add_argument("--first", type=int, default=3000, help="the first conflict's number")
    parser.add_argument("--conflicts", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=8, help="runs of a conflict with peaks")
    parser.add_argument("--max-seconds", type=float, default=15, help="for each run")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    numbers = range(arguments.first, arguments.first + arguments.conflicts)
    total: collections.Counter[str] = collections.Counter()
    with concurrent.futures.ProcessPoolExecutor(arguments.jobs) as pool:
        for tally in pool.map(study, numbers, [arguments] * len(numbers)):
            total += tally
    for key, count in sorted(total.items()):
        print(f"{key}: {count}")


if __name__ == "__main__":
    main()
