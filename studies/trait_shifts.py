#!/usr/bin/env python3
"""How often the search for shifts in traits finds false ones, and how often true ones."""

import argparse
import csv
import json
import math
import pathlib
import random
import statistics
import subprocess
import tempfile
from typing import Any

TIPS = 100
PULL = 3  # On trees of height 1. The stationary standard deviation is 1.
PLANTED = 3


class Study:
    def __init__(self, program: pathlib.Path, folder: pathlib.Path) -> None:
        self.program = program
        self.folder = folder

    def stemcrown(self, command: str, config: dict[str, Any], seed: int) -> pathlib.Path:
        (self.folder / "config.json").write_text(json.dumps(config, default=str))
        subprocess.run(
            [
                str(self.program),
                command,
                "config.json",
                "--out",
                command,
                "--overwrite",
                "--seed",
                str(seed),
            ],
            cwd=self.folder,
            check=True,
            capture_output=True,
        )
        return self.folder / command

    def replicate(self, seed: int, kind: str, traits: int, size: float) -> tuple[int, int]:
        """The true and the false shifts that are found."""
        recipe = {
            "tree_prior": {"type": "yule", "birth": 4},
            "simulate": {"tips": TIPS, "root_age": 1},
        }
        tree = self.stemcrown("simulate", recipe, seed) / "simulated.nwk"
        generator = random.Random(seed)
        planted = [] if size == 0 else pick_clades(tree.read_text(), generator)
        nodes = Evolution(tree.read_text(), planted, kind, size, generator)
        with open(self.folder / "table.csv", "w", encoding="utf-8") as table:
            csv.writer(table).writerows(
                [tip, *values]
                for tip, *values in zip(nodes.tips, *(nodes.trait() for _ in range(traits)))
            )
        config = {"tree": tree, "traits": {"table": "table.csv", "shifts": {"type": kind}}}
        summary = json.loads((self.stemcrown("traits", config, seed) / "summary.json").read_text())
        result = summary["trait_shifts"]
        hits = max(
            sum(
                any(nodes.are_adjacent(clade, shift["taxa"]) for shift in placement)
                for clade in planted
            )
            for placement in result.get("equivalent_placements", [result["shifts"]])
        )
        return hits, max(0, result["selected"] - hits)


def branches(newick: str) -> list[tuple[frozenset[str], float]]:
    """The tips below each branch and its duration, children first."""
    found: list[tuple[frozenset[str], float]] = []
    open_clades: list[set[str]] = [set()]
    for piece in newick.strip()[:-2].replace(")", ",)").split(","):
        name, _, duration = piece.partition(":")
        open_clades += [set() for _ in range(name.count("("))]
        tips = open_clades.pop() if name.startswith(")") else {name.lstrip("(")}
        open_clades[-1] |= tips
        found.append((frozenset(tips), float(duration)))
    return found


def pick_clades(newick: str, generator: random.Random) -> list[frozenset[str]]:
    """Up to three that share no tip, of 8 to 25 tips each."""
    candidates = [tips for tips, _ in branches(newick) if 8 <= len(tips) <= 25]
    generator.shuffle(candidates)
    picked: list[frozenset[str]] = []
    for tips in candidates:
        if len(picked) < PLANTED and not any(tips & other for other in picked):
            picked.append(tips)
    return picked


class Evolution:
    """A simulator of its own, so that the study does not rest on the code that it tests."""

    def __init__(
        self,
        newick: str,
        planted: list[frozenset[str]],
        kind: str,
        size: float,
        generator: random.Random,
    ) -> None:
        self.branches = branches(newick)[::-1]
        self.tips = [min(tips) for tips, _ in self.branches if len(tips) == 1]
        self.planted, self.kind, self.size, self.generator = planted, kind, size, generator

    def are_adjacent(self, clade: frozenset[str], taxa: list[str]) -> bool:
        """Whether the clade of the taxa is this one, its parent or its child."""
        other = min((tips for tips, _ in self.branches if tips >= set(taxa)), key=len)
        small, large = sorted((clade, other), key=len)
        return small <= large and not any(small < tips < large for tips, _ in self.branches)

    def trait(self) -> list[float]:
        values = dict.fromkeys(self.tips, self.generator.gauss(0, 1))
        signs = [self.generator.choice((-1, 1)) for _ in self.planted]
        for tips, duration in self.branches:
            sign = sum(own for own, clade in zip(signs, self.planted) if tips <= clade)
            above = values[min(tips)]
            if self.kind == "rate":
                value = self.generator.gauss(above, (duration * (self.size if sign else 1)) ** 0.5)
            else:
                kept = math.exp(-PULL * duration)
                value = self.generator.gauss(
                    kept * above + (1 - kept) * sign * self.size, (1 - kept**2) ** 0.5
                )
            values.update(dict.fromkeys(tips, value))
        return [values[tip] for tip in self.tips]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=pathlib.Path("build/stemcrown"))
    parser.add_argument("--replicates", type=int, default=100)
    arguments = parser.parse_args()
    print(
        "| Shifts in | Traits | Size | Data sets with a false shift | False shifts per data set "
        "| True ones found |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        study = Study(arguments.program.resolve(), pathlib.Path(scratch))
        for kind, traits, size in [
            (kind, traits, size)
            for kind, sizes in (("optimum", (0, 4, 8)), ("rate", (0, 4, 16)))
            for traits in (1, 3)
            for size in sizes
        ]:
            hits, false = zip(
                *(study.replicate(seed, kind, traits, size) for seed in range(arguments.replicates))
            )
            recall = f"{statistics.fmean(hits) / PLANTED:.0%}" if size else ""
            print(
                f"| {kind} | {traits} | {size or 'none'} "
                f"| {statistics.fmean(map(bool, false)):.0%} "
                f"| {statistics.fmean(false):.2f} | {recall} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
