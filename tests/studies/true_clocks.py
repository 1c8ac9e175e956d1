#!/usr/bin/env python3
"""How often do marginal likelihoods prefer the clock that made the data?"""

import argparse
import collections
import json
import pathlib
import subprocess
import tempfile
from typing import Any

from wrong_fossils import ROOT, ROOT_AGE, Config

CLOCKS: dict[str, Config] = {
    "strict": {},
    "lognormal": {"variance": 0.2},
    "autocorrelated": {"variance": 0.2 / ROOT_AGE},
}
MODEL = {"type": "jc", "gamma_categories": 1}
TREE_PRIOR = {"type": "yule", "birth": 0.03}


def call(
    program: pathlib.Path, folder: pathlib.Path, command: str, config: Config, out: str
) -> Any:
    (folder / f"{out}.json").write_text(json.dumps(config))
    words = [str(program), command, f"{out}.json", "--out", out, "--threads", "1"]
    subprocess.run(words, cwd=folder, capture_output=True, check=True)
    return json.loads((folder / out / "summary.json").read_text())


def preferred(program: pathlib.Path, truth: str, seed: int, tips: int, sites: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        design = {
            "tips": tips,
            "root_age": ROOT_AGE,
            "calibrations": 3,
            "sites": sites,
            "model": MODEL,
        }
        clock = {"type": truth, "rate": 0.001, **CLOCKS[truth]}
        simulation = {"tree_prior": TREE_PRIOR, "clock": clock, "simulate": design, "seed": seed}
        call(program, folder, "simulate", simulation, "made")
        config = json.loads(next((folder / "made").glob("simulated*.json")).read_text())
        config.update(seed=seed, mcmc={"chains": 2, "target_ess": 50, "marginal_likelihood": 1})
        fits = {
            name: call(program, folder / "made", "run", {**config, "clock": {"type": name}}, name)
            for name in CLOCKS
        }
    return max(fits, key=lambda name: float(fits[name]["log_marginal_likelihood"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build" / "stemcrown")
    parser.add_argument("--replicates", type=int, default=10)
    parser.add_argument("--tips", type=int, default=24)
    parser.add_argument("--sites", type=int, default=10_000)
    arguments = parser.parse_args()
    print("| True clock |", " | ".join(f"{name} preferred" for name in CLOCKS), "|")
    print("|---" * (1 + len(CLOCKS)) + "|")
    for truth in CLOCKS:
        counts = collections.Counter(
            preferred(arguments.program.resolve(), truth, seed, arguments.tips, arguments.sites)
            for seed in range(1, arguments.replicates + 1)
        )
        print(f"| {truth} |", " | ".join(str(counts[name]) for name in CLOCKS), "|", flush=True)


if __name__ == "__main__":
    main()
