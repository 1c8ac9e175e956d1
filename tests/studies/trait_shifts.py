#!/usr/bin/env python3
"""How often the search for shifts in traits finds false ones, and how often true ones."""

import argparse
import dataclasses
import functools
import pathlib
import random

from trait_simulation import PULLS, Process, Tree, analyse, replicate

PLANTED = 3
SIZES = ((12, 1), (12, 3), (30, 10), (100, 1), (100, 3), (100, 10))
SLOW_SIZES = ((100, 60), (400, 1))  # These get a fifth of the replicates.


@dataclasses.dataclass
class Case:
    kind: str
    tips: int
    traits: int
    pulls: tuple[float, ...]  # Each data set gets one of them.
    size: float = 0
    noise: float = 0

    def run(self, program: pathlib.Path, generator: random.Random) -> tuple[int, int, int]:
        """The shifts that were planted, those of them that were found, and the false ones."""
        level = self.kind == "optimum" or generator.random() < 0.5
        tree = Tree(self.tips, generator, level)
        planted = tree.clades(8, 25, generator)[:PLANTED] if self.size else []
        process = Process(
            generator.choice(self.pulls), planted, noise=self.noise, **{self.kind: self.size}
        )
        result = analyse(
            program,
            tree,
            {f"y{i}": process.trait(tree, generator) for i in range(self.traits)},
            shifts={"type": self.kind},
        )["trait_shifts"]
        hits = 0
        for placement in result.get("equivalent_placements", [result["shifts"]]):
            found = [tree.ancestor(shift["taxa"]) for shift in placement]
            near = [
                any(node in (own, tree.parents[own]) or tree.parents[node] == own for own in found)
                for node in planted
            ]
            hits = max(hits, sum(near))
        return len(planted), hits, max(0, result["selected"] - hits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=pathlib.Path("build/stemcrown"))
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    def measure(case: Case) -> list[tuple[int, int, int]]:
        job = functools.partial(case.run, arguments.program)
        count = arguments.replicates // (5 if (case.tips, case.traits) in SLOW_SIZES else 1)
        return replicate(job, f"{arguments.seed} {case}", count, arguments.jobs)

    def false_share(outcomes: list[tuple[int, int, int]]) -> str:
        return f"{sum(false > 0 for _, _, false in outcomes) / len(outcomes):.0%}"

    truths: dict[str, tuple[tuple[float, ...], float]] = {
        "Brownian": ((0,), 0.0),
        "a pull": (PULLS, 0),
        "noise": ((0, *PULLS), 0.2),
    }
    kinds = ("optimum", "rate")
    print("| Tips | Traits |" + "".join(f" {a.title()}, {b} |" for a in kinds for b in truths))
    print("|---" * 8 + "|")
    for tips, traits in SIZES + SLOW_SIZES:
        shares = [
            false_share(measure(Case(kind, tips, traits, pulls, noise=noise)))
            for kind in kinds
            for pulls, noise in truths.values()
        ]
        print(f"| {tips} | {traits} | {' | '.join(shares)} |", flush=True)

    print("\n| Shifts in | Traits | Size | True ones found | Data sets with a false one |")
    print("|---" * 5 + "|")
    for kind, pull, sizes in (("optimum", 3, (4, 8)), ("rate", 0, (4, 16))):
        for traits in (1, 3):
            for size in sizes:
                outcomes = measure(Case(kind, 100, traits, (pull,), size))
                planted, hits, _ = map(sum, zip(*outcomes))
                print(
                    f"| {kind} | {traits} | {size} | {hits / planted:.0%} "
                    f"| {false_share(outcomes)} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
