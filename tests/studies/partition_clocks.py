#!/usr/bin/env python3
"""Should partitions share their branch rates? Dates truths in which they do and do not."""

import argparse
import json
import math
import pathlib
import random
import statistics
import subprocess
import tempfile
from collections.abc import Iterator

from wrong_fossils import BIRTH, ROOT, ROOT_AGE, SITES, WIDTH, Config, Node
from wrong_fossils import estimated_tree, yule_tree

TIPS = 20
PARTITIONS = 5
CALIBRATIONS = 4
VARIANCE = 0.2  # Of a tip's log rate. Half of it is inherited.


def log_rates(
    nodes: list[Node], variance: float, rng: random.Random
) -> dict[tuple[int, int], float]:
    """Of the branch above each node, by its first and last tips."""
    drifted = {nodes[-1][:2]: 0.0}
    found = {}
    for node in reversed(nodes):
        for child in node[3]:
            half = variance / 2 * (node[2] - child[2]) / ROOT_AGE / 2
            middle = drifted[node[:2]] + rng.gauss(-half / 2, math.sqrt(half))
            drifted[child[:2]] = middle + rng.gauss(-half / 2, math.sqrt(half))
            found[child[:2]] = middle + rng.gauss(-variance / 4, math.sqrt(variance / 2))
    return found


def data_set(seed: int, shared: float) -> tuple[Config, list[Node]]:
    """A config, and the true ages. So much of the variance is common to all partitions."""
    rng = random.Random(seed)
    nodes = yule_tree(TIPS, rng)
    calibrations = []
    for first, last, age, _ in [nodes[-1], *rng.sample(nodes[:-1], CALIBRATIONS - 1)]:
        low = age / (1 + WIDTH * rng.random())
        calibrations.append(
            {"taxa": [f"t{first}", f"t{last}"], "min": low, "max": low * (1 + WIDTH)}
        )
    common = log_rates(nodes, shared * VARIANCE, rng)
    trees = []
    for _ in range(PARTITIONS):
        pace, own = rng.gauss(-1, 0.5), log_rates(nodes, (1 - shared) * VARIANCE, rng)
        rates = {key: math.exp(pace + common[key] + own[key]) for key in own}
        trees.append(estimated_tree(nodes, lambda node: rates[node[:2]], rng))
    config = {
        "tree": trees[0],
        "calibrations": calibrations,
        "tree_prior": {"type": "yule", "birth": BIRTH},
        "data": [{"lengths": tree, "sites": SITES} for tree in trees],
        "mcmc": {"chains": 2, "target_ess": 100},
        "seed": seed,
    }
    return config, nodes


def date(
    program: pathlib.Path, config: Config, nodes: list[Node]
) -> Iterator[tuple[bool, float, float]]:
    """For each node, whether its interval holds the truth, its error, and the interval's width."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        (folder / "config.json").write_text(json.dumps(config))
        command = [str(program), "run", "config.json", "--out", "out", "--threads", "1"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        rows = json.loads((folder / "out" / "summary.json").read_text())["nodes"]
    for row in rows:
        low, high = sorted(int(tip[1:]) for tip in row["taxa"])
        age = min(node[2] for node in nodes if node[0] <= low and high <= node[1])
        yield (
            row["q025"] <= age <= row["q975"],
            abs(math.log(row["median"] / age)),
            math.log(row["q975"] / row["q025"]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build" / "stemcrown")
    parser.add_argument("--replicates", type=int, default=30)
    arguments = parser.parse_args()
    print("| Variation that is shared | Clocks | Ages within their 95% interval | Error | Width |")
    print("|---|---|---|---|---|")
    for shared in (1, 0.5, 0):
        data_sets = [data_set(seed, shared) for seed in range(1, arguments.replicates + 1)]
        for name, apart in (("One", False), ("One for each", True)):
            scores = [
                score
                for config, nodes in data_sets
                for score in date(
                    arguments.program.resolve(),
                    {**config, "clock": {"per_partition": apart}},
                    nodes,
                )
            ]
            held, error, width = map(statistics.fmean, zip(*scores))
            print(f"| {shared:.0%} | {name} | {held:.0%} | {error:.3f} | {width:.2f} |", flush=True)


if __name__ == "__main__":
    main()
