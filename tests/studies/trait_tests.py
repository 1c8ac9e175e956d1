#!/usr/bin/env python3
"""How often the p-values of trait models reject a true model, at the 5% level."""

import argparse
import dataclasses
import functools
import pathlib
import random

from trait_simulation import PULLS, Process, Tree, analyse, replicate

SIZES = ((12, 1), (12, 3), (30, 1), (30, 10), (100, 1), (100, 3), (100, 10), (100, 60), (400, 3))


@dataclasses.dataclass
class Case:
    tips: int
    traits: int
    pulls: tuple[float, ...] = (0,)  # Each data set gets one of them.
    first: str = "bm"

    def run(self, program: pathlib.Path, generator: random.Random) -> dict[str, float]:
        """The p-value of each model that extends the first."""
        tree = Tree(self.tips, generator, level=generator.random() < 0.5)
        clade = tree.clades(2, self.tips // 2, generator)
        largest = max(clade, key=lambda node: len(tree.below[node]))
        regimes: dict[str, object] = {"clades": [{"taxa": tree.taxa(largest), "regime": "own"}]}
        first: dict[str, object] = {"type": self.first}
        models: dict[str, dict[str, object]] = {
            "first": first,
            "`ou`": {"type": "ou"},
            "`lambda`": {"type": "bm", "lambda": True},
            "Two rates": {**first, "regimes": dict(regimes, vary=["sigma2"])},
            "Two optima": {"type": "ou", "regimes": regimes},
            "A predictor": {**first, "predictors": ["x"]},
        }
        if self.first == "ou":
            del models["`ou`"], models["`lambda`"]
        process = Process(generator.choice(self.pulls))
        traits = {f"y{i}": process.trait(tree, generator) for i in range(self.traits)}
        fits = analyse(
            program,
            tree,
            {**traits, "x": Process().trait(tree, generator)},
            models=[dict(model, name=name) for name, model in models.items()],
        )["models"]
        return {fit["name"]: fit["p_value"] for fit in fits[1:]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=pathlib.Path("build/stemcrown"))
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    def shares(case: Case) -> dict[str, float]:
        job = functools.partial(case.run, arguments.program)
        found = replicate(job, f"{arguments.seed} {case}", arguments.replicates, arguments.jobs)
        return {name: sum(own[name] <= 0.05 for own in found) / len(found) for name in found[0]}

    for first, pulls in (("bm", (0,)), ("ou", PULLS)):
        for tips, traits in SIZES:
            row = shares(Case(tips, traits, pulls, first))
            if (tips, traits) == SIZES[0]:
                print(f"\n| Tips | Traits | {' | '.join(row)} |\n" + "|---" * (2 + len(row)) + "|")
            cells = " | ".join(f"{share:.1%}" for share in row.values())
            print(f"| {tips} | {traits} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
