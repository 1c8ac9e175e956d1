#!/usr/bin/env python3
"""Simulation-based calibration of `stemcrown run` with fossils, ancestors and a free topology.

The truths come from running the process forwards, with no part of Stemcrown.
"""

import argparse
import dataclasses
import json
import math
import pathlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
ORIGIN = 10
LIVING = 3
MOST_FOSSILS = 5
STAGE = 2  # A fossil's age is known only to its stage, of this length.
SITES, FOSSIL_SITES = 80, 30
CHAINS, DRAWS, SPACING = 3, 9, 20
LEVEL = 0.001
MEDIANS = {"birth": 0.2, "fossil_rate": 0.15, "rate": 0.03, "variance": 0.2}
SDLOG = 0.4
TURNOVER = 0.5


@dataclasses.dataclass
class Node:
    age: float
    children: list["Node"] = dataclasses.field(default_factory=list)
    is_sample: bool = False

    def samples(self) -> list["Node"]:
        return [self] * self.is_sample + [s for child in self.children for s in child.samples()]


def grow(age: float, birth: float, fossil_rate: float, rng: random.Random) -> Node | None:
    """A lineage's first sample or split that shows in the tree; None if it leaves no sample."""
    total = birth * (1 + TURNOVER) + fossil_rate
    age -= rng.expovariate(total)
    if age <= 0:
        return Node(0, is_sample=True)
    event = rng.random() * total
    lineages = 2 if event < birth else 1 if event < birth + fossil_rate else 0
    children = [child for _ in range(lineages) if (child := grow(age, birth, fossil_rate, rng))]
    if lineages == 1 or len(children) == 2:
        return Node(age, children, is_sample=lineages == 1)
    return children[0] if children else None


def draw_truth(rng: random.Random) -> tuple[dict[str, float], Node]:
    """The model takes the number of living tips as given. The number of fossils is data."""
    while True:
        values = {name: median * rng.lognormvariate(0, SDLOG) for name, median in MEDIANS.items()}
        samples: list[Node] = []
        while sum(sample.age == 0 for sample in samples) != LIVING:
            root = grow(ORIGIN, values["birth"], values["fossil_rate"], rng)
            samples = root.samples() if root else []
        if root and LIVING < len(samples) <= LIVING + MOST_FOSSILS:
            return values, root


def evolve(
    node: Node, row: list[str], mean: float, variance: float, rng: random.Random
) -> Iterator[tuple[Node, list[str]]]:
    """Each sample, with its sequence."""
    if node.is_sample:
        yield node, row
    for child in node.children:
        rate = mean * rng.lognormvariate(-variance / 2, math.sqrt(variance))
        stay = math.exp(-4 / 3 * rate * (node.age - child.age))
        below = [base if rng.random() < stay else rng.choice("ACGT") for base in row]
        yield from evolve(child, below, mean, variance, rng)


def ranks_of(program: pathlib.Path, seed: int, clock: str, drops_ancestors: bool) -> dict[str, int]:
    rng = random.Random(seed)
    values, root = draw_truth(rng)
    variance = 0 if clock == "strict" else values["variance"]
    rows = list(evolve(root, rng.choices("ACGT", k=SITES), values["rate"], variance, rng))
    if drops_ancestors:
        rows = [(node, row) for node, row in rows if not node.children]
    rng.shuffle(rows)
    fossils = {f"t{i}": node for i, (node, _) in enumerate(rows) if node.age > 0}
    if not fossils:
        return {}
    prior: dict[str, Any] = {
        name: {"type": "lognormal", "meanlog": math.log(median), "sdlog": SDLOG}
        for name, median in MEDIANS.items()
    }
    of_clock = ["rate"] if clock == "strict" else ["rate", "variance"]
    of_tree = ["birth", "fossil_rate"]
    config: dict[str, object] = {
        "tip_ages": [
            {
                "taxon": name,
                "min": node.age // STAGE * STAGE,
                "max": (node.age // STAGE + 1) * STAGE,
            }
            for name, node in fossils.items()
        ],
        "tree_prior": {"origin": ORIGIN, "turnover": TURNOVER, **{k: prior[k] for k in of_tree}},
        "clock": {"type": clock, **{key: prior[key] for key in of_clock}},
        "data": [{"alignment": "a.fasta", "model": "JC"}],
        "mcmc": {"chains": CHAINS, "samples": DRAWS * SPACING // CHAINS},
        "seed": seed,
    }
    first = next(iter(fossils))
    truth = {
        **{name: values[name] for name in of_tree + of_clock},
        "age(root)": root.age,
        "sampled_ancestors": sum(bool(node.children) for node in fossils.values()),
        f"tip_age({first})": fossils[first].age,
        f"ancestor({first})": bool(fossils[first].children),
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        with open(folder / "a.fasta", "w", encoding="utf-8") as file:
            for i, (node, row) in enumerate(rows):
                known = "".join(row[: FOSSIL_SITES if node.age > 0 else SITES])
                print(f">t{i}\n{known.ljust(SITES, '?')}", file=file)
        (folder / "config.json").write_text(json.dumps(config))
        command = [str(program), "run", "config.json", "--out", "out", "--threads", "1"]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        draws = []
        for log in sorted(folder.glob("out/chain*.log")):
            lines = [line.split() for line in log.read_text().splitlines() if line[0] != "#"]
            draws += [dict(zip(lines[0], map(float, line))) for line in lines[SPACING::SPACING]]
    # The truth takes a random place among the draws that equal it.
    return {
        name.replace(first, "a fossil"): sum(draw[name] < value for draw in draws)
        + rng.randint(0, sum(draw[name] == value for draw in draws))
        for name, value in truth.items()
    }


def p_value(ranks: list[int]) -> float:
    """Neyman's smooth test, of a slope and a bend among the counts of the ranks."""
    statistic = 0.0
    slope = [rank - DRAWS / 2 for rank in range(DRAWS + 1)]
    for trend in (slope, [x * x - DRAWS * (DRAWS + 2) / 12 for x in slope]):
        variance = len(ranks) * sum(x * x for x in trend) / len(trend)
        statistic += sum(trend[rank] for rank in ranks) ** 2 / variance
    return math.exp(-statistic / 2)


def study(
    program: pathlib.Path, replicates: int, clock: str, drops_ancestors: bool = False
) -> float:
    """Prints a table, and gives the least p-value times their number."""
    found = [ranks_of(program, seed, clock, drops_ancestors) for seed in range(1, replicates + 1)]
    print(f"\nThe {clock} clock" + (", with the ancestors left out" if drops_ancestors else ""))
    p_values = []
    for name in max(found, key=len):
        ranks = [one[name] for one in found if one]
        p_values.append(p_value(ranks))
        print(
            f"  {name:22} {p_values[-1]:8.2g} ", *(f"{ranks.count(r):4}" for r in range(DRAWS + 1))
        )
    overall = min(1.0, min(p_values) * len(p_values))
    print(f"  overall p = {overall:.2g}", flush=True)
    return overall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build" / "stemcrown")
    parser.add_argument("--replicates", type=int, default=300)
    arguments = parser.parse_args()
    program, replicates = arguments.program.resolve(), arguments.replicates
    least = min(study(program, replicates, clock) for clock in ("strict", "lognormal"))
    if study(program, replicates // 3, "strict", drops_ancestors=True) >= LEVEL:
        sys.exit("FAILED: the control went unnoticed. Use more replicates.")
    if least < LEVEL:
        sys.exit("FAILED: the ranks of a model are not uniform.")


if __name__ == "__main__":
    main()
