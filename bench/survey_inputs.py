"""Simulated inputs of any size for the survey. Each is made once."""

import functools
import json
import math
import pathlib
import random

from calibrated import Node
from lengths_suite import first_tip, simulated_megatree, subsample
from measure import Bench, Config
from start_tree import read_fasta

HKY = {"type": "hky", "kappa": 4, "gamma_shape": 0.7}


def undated(root: Node, collapsed: float = 0) -> str:
    """Its Newick text without lengths, and without that share of the branches that join two inner
    nodes below the root's children."""
    generator = random.Random(1)

    def inside(node: Node, depth: int) -> str:
        if not node.children:
            return node.name
        text = ",".join(inside(child, depth + 1) for child in node.children)
        return text if depth > 1 and generator.random() < collapsed else f"({text})"

    return inside(root, 0) + ";"


def taxa(node: Node) -> list[str]:
    return [first_tip(child) for child in node.children]


class Inputs:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    def write(self, name: str, text: str) -> pathlib.Path:
        path = self.bench.folder() / name
        path.write_text(text)
        return path

    @staticmethod
    def recipe(tips: int, sites: int = 0, **keys: object) -> Config:
        """For `simulate`: a tree of age 100, with a calibration for every ten tips."""
        size: Config = {"tips": tips, "root_age": 100, "calibrations": max(1, tips // 10)}
        return {
            "tree_prior": {"birth": math.log(tips) / 70, "death": 0.02},
            "clock": {"type": "lognormal", "rate": 0.002, "variance": 0.1},
            "simulate": {**size, "sites": sites, **keys},
        }

    @functools.cache
    def simulated(self, tips: int, sites: int = 0, model: str = "hky") -> pathlib.Path:
        """The folder of the results."""
        chosen = HKY if model == "hky" else {"type": model}
        return self.bench.stemcrown("simulate", self.recipe(tips, sites, model=chosen))[1]

    @functools.cache
    def dated(self, tips: int, sites: int = 0) -> Node:
        text = (self.simulated(tips, sites) / "simulated.nwk").read_text()
        return subsample(text, tips, random.Random(1))

    def alignment(self, tips: int, sites: int) -> dict[str, str]:
        return read_fasta(self.simulated(tips, sites) / "simulated1.fasta")

    def dating(self, tips: int, sites: int = 0, model: str = "hky", **data: object) -> Config:
        """A tree, calibrations and any alignment. All else is left to the defaults."""
        folder = self.simulated(tips, sites, model)
        written = json.loads((folder / "simulated1.json").read_text())
        config = {key: written[key] for key in ("tree", "calibrations")}
        if sites:
            config["data"] = [{"alignment": folder / "simulated1.fasta", **data}]
        return config

    def fixed_rates(self, tips: int, **keys: object) -> Config:
        return {**self.dating(tips), "tree_prior": {**self.recipe(tips)["tree_prior"], **keys}}

    @functools.cache
    def lengths(self, tips: int) -> Config:
        """With twelve calibrations."""
        return simulated_megatree(self.bench, tips).config

    def hessian(self, tips: int, sites: int) -> Config:
        config = self.dating(tips, sites, approximate=True, model="hky")
        out = self.bench.stemcrown("run", {**config, "mcmc": {"chains": 1, "samples": 1}})[1]
        return {**config, "data": [{"hessian": out / "in.BV"}]}

    def constrained(self, tips: int, sites: int = 0) -> Config:
        """One true order for every ten tips, between nodes that are near in age."""
        nodes = sorted(self.dated(tips, sites).internal(), key=lambda node: node.age)
        pairs = [
            {"older": {"taxa": taxa(nodes[i + 3])}, "younger": {"taxa": taxa(nodes[i])}}
            for i in range(2, tips - 5, 10)
        ]
        return {**self.dating(tips, sites), "constraints": pairs}

    @functools.cache
    def fossils(self, tips: int, sites: int, characters: int) -> Config:
        """Total evidence, on about so many tips, of which about a third are fossils."""
        net = math.log(tips / 2) / 40
        rates: Config = {"birth": 2 * net, "death": net, "fossil_rate": net / 2}
        recipe = {
            "tree_prior": dict(rates, type="fossilized", origin=40),
            "clock": {"type": "lognormal", "rate": 0.004, "variance": 0.05},
            "simulate": {
                "min_tips": round(0.95 * tips),
                "max_tips": round(1.05 * tips),
                "fossil_range": 0.1,
                "sites": sites,
                "model": HKY,
                "characters": characters,
            },
        }
        folder = self.bench.stemcrown("simulate", recipe)[1]
        written = json.loads((folder / "simulated1.json").read_text())
        return {
            "tree": written["tree"],
            "tip_ages": written["tip_ages"],
            "tree_prior": {"origin": 40},
            "data": [{"alignment": folder / entry["alignment"]} for entry in written["data"]],
        }

    @functools.cache
    def traits(self, tips: int, count: int, missing: float = 0) -> Config:
        """The `tree` and `traits` of a config, for OU traits with an alpha of 2 over the height."""
        tree = self.simulated(tips) / "simulated.nwk"
        generator = random.Random(tips)
        columns = ["taxon", *(f"x{k}" for k in range(count))]
        rows = []
        waiting = [(self.dated(tips), [0.0] * count)]
        while waiting:
            node, values = waiting.pop()
            for child in node.children:
                kept = math.exp(-0.02 * (node.age - child.age))
                shared, spread = generator.gauss(0, 1), math.sqrt(1 - kept**2)
                own = [kept * x + spread * generator.gauss(shared, 1) for x in values]
                waiting.append((child, own))
            if not node.children:
                cells = ["NA" if generator.random() < missing else f"{x:.6f}" for x in values]
                rows.append([node.name, *cells])
        table = self.write("traits.csv", "".join(",".join(row) + "\n" for row in [columns, *rows]))
        return {"tree": tree, "traits": {"table": table}}

    def sampled_trees(self, tips: int, count: int) -> pathlib.Path:
        draws = {**self.fixed_rates(tips), "prior": {"draws": count}}
        return self.bench.stemcrown("prior", draws)[1] / "draws.trees"
