"""Trees and traits for the studies of `traits`, from a simulator that shares no code with it."""

import concurrent.futures
import dataclasses
import json
import math
import pathlib
import random
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")

PULLS = (0.5, 3, 20)  # Weak, moderate and strong, on trees of height 1.


class Tree:
    """A Yule tree of height 1. Node 0 is the root, and parents come before their children."""

    def __init__(self, tips: int, generator: random.Random, level: bool = True) -> None:
        """Unless `level`, each branch is then stretched or shrunk by a lognormal factor."""
        self.parents, ends, alive, now = [-1, 0, 0], [0.0] * 3, [1, 2], 0.0
        while True:
            now += generator.expovariate(len(alive))
            if len(alive) == tips:
                break
            node = alive.pop(generator.randrange(len(alive)))
            ends[node] = now
            alive += [len(ends), len(ends) + 1]
            self.parents += [node, node]
            ends += [0, 0]
        self.tips = sorted(alive)
        self.below: list[set[int]] = [set() for _ in ends]
        for tip in self.tips:
            ends[tip] = now
            self.below[tip] = {tip}
        for node in range(len(ends) - 1, 0, -1):
            self.below[self.parents[node]] |= self.below[node]
        self.lengths = [0.0] + [
            (end - ends[parent]) / now * (1 if level else generator.lognormvariate(0, 0.5))
            for end, parent in zip(ends[1:], self.parents[1:])
        ]

    def newick(self) -> str:
        children: list[list[str]] = [[] for _ in self.parents]
        for node in range(len(self.parents) - 1, 0, -1):
            text = f"({','.join(children[node])})" if children[node] else f"t{node}"
            children[self.parents[node]].append(f"{text}:{self.lengths[node]:.12f}")
        return f"({','.join(children[0])});"

    def taxa(self, node: int) -> list[str]:
        return [f"t{tip}" for tip in sorted(self.below[node])]

    def ancestor(self, taxa: list[str]) -> int:
        tips = {int(name[1:]) for name in taxa}
        return max(node for node, own in enumerate(self.below) if tips <= own)

    def clades(self, least: int, most: int, generator: random.Random) -> list[int]:
        """Some that share no tip, with that many tips each."""
        nodes = [node for node, own in enumerate(self.below) if least <= len(own) <= most]
        generator.shuffle(nodes)
        picked: list[int] = []
        for node in nodes:
            if not any(self.below[node] & self.below[other] for other in picked):
                picked.append(node)
        return picked


@dataclasses.dataclass
class Process:
    """Evolution at a rate of 1. In the `shifted` clades the rate or the optimum differs."""

    pull: float = 0
    shifted: Sequence[int] = ()
    rate: float = 1
    optimum: float = 0  # In stationary standard deviations, up or down at random.
    noise: float = 0  # The standard deviation of each measurement.

    def trait(self, tree: Tree, generator: random.Random) -> list[float]:
        signs = [0] * len(tree.parents)
        for node in self.shifted:
            signs[node] = generator.choice((-1, 1))
        values = [0.0]
        for node, parent in list(enumerate(tree.parents))[1:]:
            sign = signs[node] = signs[node] or signs[parent]
            mean, variance = values[parent], tree.lengths[node]
            if self.pull:
                kept = math.exp(-self.pull * tree.lengths[node])
                mean = kept * mean + (1 - kept) * sign * self.optimum / (2 * self.pull) ** 0.5
                variance = (1 - kept**2) / (2 * self.pull)
            values.append(generator.gauss(mean, (variance * (self.rate if sign else 1)) ** 0.5))
        return [generator.gauss(values[tip], self.noise) for tip in tree.tips]


def table(tree: Tree, columns: dict[str, Sequence[object]]) -> str:
    rows = [("taxon", *columns), *zip((f"t{tip}" for tip in tree.tips), *columns.values())]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def analyse(
    program: pathlib.Path, tree: Tree, columns: dict[str, Sequence[object]], **keys: object
) -> Any:
    """The summary of `stemcrown traits` with these keys."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        (folder / "table.csv").write_text(table(tree, columns))
        keys["table"] = "table.csv"
        config = {"tree": tree.newick(), "traits": keys}
        (folder / "config.json").write_text(json.dumps(config))
        command = [str(program.resolve()), *"traits config.json --out out --threads 1".split()]
        process = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
        if process.returncode != 0:
            raise RuntimeError(process.stderr)
        return json.loads((folder / "out" / "summary.json").read_text())


def replicate(
    job: Callable[[random.Random], Outcome], name: str, count: int, jobs: int = 1
) -> list[Outcome]:
    """Each replicate has a stream of its own, which follows from `name`."""
    with concurrent.futures.ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(job, (random.Random(f"{name} {i}") for i in range(count))))
