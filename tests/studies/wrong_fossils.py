#!/usr/bin/env python3
"""How often does `stemcrown compare` name a wrong calibration, and how often a sound one?"""

import argparse
import collections
import json
import math
import pathlib
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

Config = dict[str, Any]
Node = tuple[int, int, float, tuple[Any, ...]]  # Its first tip, last tip, age and children.

ROOT = pathlib.Path(__file__).resolve().parents[2]
ROOT_AGE = 100
RATE = 0.002
SITES = 20_000
WIDTH = 0.2  # Of a calibration, as a share of its minimum.
BIRTH = 0.02
# The model that makes the data, whose runs are several times quicker than those of the defaults.
TRUE_MODEL: Config = {
    "tree_prior": {"type": "yule", "birth": BIRTH},
    "clock": {"type": "lognormal"},
    "mcmc": {"chains": 2},
}


def yule_tree(tips: int, rng: random.Random) -> list[Node]:
    """Its internal nodes, the youngest first. The ages between adjacent tips are independent."""
    top = 1 - math.exp(-BIRTH * ROOT_AGE)
    gaps = [-math.log(1 - top * rng.random()) / BIRTH for _ in range(tips - 2)]
    gaps.insert(rng.randrange(tips - 1), ROOT_AGE)
    open_clades: list[Node] = [(tip, tip, 0, ()) for tip in range(tips)]
    nodes: list[Node] = []
    for age in sorted(gaps):
        left = next(node for node in open_clades if node[1] == gaps.index(age))
        right = open_clades.pop(open_clades.index(left) + 1)
        nodes.append((left[0], right[1], age, (left, right)))
        open_clades[open_clades.index(left)] = nodes[-1]
    return nodes


def estimated_tree(
    nodes: list[Node], relative_rate: Callable[[Node], float], rng: random.Random
) -> str:
    """Newick text, with lengths that have Poisson noise. The branch above a node has that rate."""
    texts: dict[tuple[int, int], str] = {}
    for node in nodes:
        parts = []
        for child in node[3]:
            rate = RATE * relative_rate(child)
            changes, left = 0, SITES * rate * (node[2] - child[2])
            while (left := left - rng.expovariate(1)) > 0:
                changes += 1
            parts.append(f"{texts.get(child[:2], f't{child[0]}')}:{changes / SITES}")
        texts[node[:2]] = f"({','.join(parts)})"
    return texts[nodes[-1][:2]] + ";"


def data_set(
    seed: int, factor: float, tips: int = 16, calibrations: int = 6, variance: float = 0.03
) -> Config:
    """With a factor other than 1, one fossil, named wrong, is that much too old or too young."""
    rng = random.Random(seed)
    nodes = yule_tree(tips, rng)
    tree = estimated_tree(nodes, lambda _: rng.lognormvariate(-variance / 2, variance**0.5), rng)
    chosen = [nodes[-1], *rng.sample([n for n in nodes[:-1] if n[2] > 5], calibrations - 1)]
    wrong = rng.randrange(calibrations) if factor != 1 else None
    entries = []
    for i, (first, last, age, _) in enumerate(chosen):
        # The truth lies in a tail of the soft bounds 1 time in 20, as they say.
        place = rng.random()
        if rng.random() < 0.05:
            beyond = rng.expovariate(0.95 / 0.025)
            place = rng.choice((-beyond, 1 + beyond))
        low = age / (1 + WIDTH * place) * (factor ** rng.choice((-1, 1)) if i == wrong else 1)
        entries.append(
            {
                "name": "wrong" if i == wrong else f"sound{i}",
                "taxa": [f"t{first}", f"t{last}"],
                "density": {"type": "soft_uniform", "min": low, "max": low * (1 + WIDTH)},
            }
        )
    return {
        "tree": tree,
        "calibrations": entries,
        "data": [{"lengths": tree, "sites": SITES}],
        "compare": {"alternatives": []},
        "seed": seed,
    }


def count(
    program: pathlib.Path,
    seeds: Iterable[int],
    factor: float,
    model: Config = TRUE_MODEL,
    **design: Any,
) -> collections.Counter[object]:
    """The verdicts on the wrong and on the sound calibrations of so many data sets."""
    counts: collections.Counter[object] = collections.Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            folder = pathlib.Path(scratch)
            config = {**data_set(seed, factor, **design), **model}
            (folder / "config.json").write_text(json.dumps(config))
            command = [str(program), "compare", "config.json", "--out", "out", "--threads", "1"]
            process = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if process.returncode not in (0, 3):
                raise RuntimeError(process.stderr.decode())
            counts["unconverged"] += process.returncode == 3
            for test in json.loads((folder / "out" / "summary.json").read_text())["calibrations"]:
                kind = test["name"][:5]
                counts[kind] += 1
                counts[kind, "named"] += test["verdict"] == "conflicts"
                counts[kind, "suspected"] += test.get("p_value", 1) < 0.05
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build" / "stemcrown")
    parser.add_argument("--replicates", type=int, default=100)
    parser.add_argument("--factors", type=float, nargs="+", default=[1, 2, 1.5])
    parser.add_argument("--variance", type=float, default=0.03, help="of the log rates")
    parser.add_argument("--defaults", action="store_true", help="date with the default model")
    arguments = parser.parse_args()
    print("| Wrong by | Wrong ones named | Sound ones with p < 0.05 | and named | Unconverged |")
    print("|---|---|---|---|---|")
    for factor in arguments.factors:
        seeds = range(1, arguments.replicates + 1)
        model = {} if arguments.defaults else TRUE_MODEL
        counts = count(
            arguments.program.resolve(), seeds, factor, model, variance=arguments.variance
        )
        cells = [
            f"{counts[key]} of {counts[key[0]]}"
            for key in (("wrong", "named"), ("sound", "suspected"), ("sound", "named"))
        ]
        print("|", " | ".join([f"{factor:g}", *cells, str(counts["unconverged"])]), "|", flush=True)


if __name__ == "__main__":
    main()
