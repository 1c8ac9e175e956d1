"""Dating beside MCMCtree and BEAST 2, on the same data, clock and calibrations."""

import dataclasses
import pathlib
import re

from beast import Beast, read_blocks
from calibrated import read_tree
from mcmctree import Mcmctree
from measure import Bench, Config, Sampled, print_header, print_row, ratio, three_digits


def gamma(shape: float, rate: float) -> Config:
    return {"type": "gamma", "shape": shape, "rate": rate}


@dataclasses.dataclass
class Problem:
    tree: pathlib.Path
    data: pathlib.Path
    partitions: int
    rate: float  # Of the gamma prior, with shape 2, on the clock's rate.
    clock: str = "lognormal"
    sampling: float = 0.1

    def config(self, target_ess: int) -> Config:
        model = {"type": "hky", "kappa": gamma(6, 2), "gamma_shape": gamma(1, 1)}
        return {"tree": self.tree,
                "tree_prior": {"birth": 1, "death": 1, "sampling": self.sampling}
                if self.sampling else {"type": "uniform"},
                "data": [{"hessian": self.data} if self.data.suffix == ".BV"
                         else {"alignment": self.data, "model": model}],
                "clock": {"type": self.clock, "per_partition": True, "rate": gamma(2, self.rate),
                          "variance": gamma(1, 10)},
                "mcmc": {"target_ess": target_ess}}

    def mcmctree(self, bench: Bench) -> Mcmctree:
        return Mcmctree(bench, self.tree, self.data, {
            "ndata": self.partitions, "clock": 2 if self.clock == "lognormal" else 3,
            "BDparas": f"1 1 {self.sampling}", "model": 4, "alpha": 0.5, "ncatG": 4,
            "kappa_gamma": "6 2", "alpha_gamma": "1 1", "rgene_gamma": f"2 {self.rate} 1",
            "sigma2_gamma": "1 10 1"})


def edited(bench: Bench, tree: pathlib.Path, *edits: tuple[str, str]) -> pathlib.Path:
    text = tree.read_text().split(";")[0] + ";"
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    path = bench.folder() / tree.name
    path.write_text(text)
    return path


def apes(bench: Bench, data: str) -> Problem:
    tree = edited(bench, bench.data / "apes" / "calibrated.tree", (";", "'B(0.0001,1)';"))
    return Problem(tree, bench.data / "apes" / data, 3, 20)


def primates(bench: Bench) -> Problem:
    """Soft bounds stand in for the skewed densities, at which MCMCtree 4.9j stops."""
    tree = edited(bench, bench.data / "primates" / "10s.tree",
                  (r"ST\(.*?\)", "B(0.41,0.621)"), (r"S2N\(.*?\)", "B(0.56,0.85)"))
    return Problem(tree, bench.data / "primates" / "10s.in.BV", 2, 40, sampling=0)


def mammals(bench: Bench, clock: str = "lognormal") -> Problem:
    folder = bench.data / "mammals"
    return Problem(folder / "calibrated.tree", folder / "in.BV", 4, 40, clock)


def compare(label: str, ours: Sampled, name: str, peer: Sampled) -> None:
    print_row(label, ours.describe(), name, peer.describe(), ratio(ours.speed, peer))


def small(bench: Bench) -> None:
    print_header("The worst node's ESS per CPU second", "Data", "Stemcrown", "Peer", "Its speed",
                 "Ratio")
    exact = apes(bench, "alignment.phy")
    ours = bench.sample(exact.config(5000))
    compare("7 apes, exact", ours, "MCMCtree", exact.mcmctree(bench).sample())
    beast = Beast(bench, read_tree(exact.tree), (1.001, 1, 0.1), read_blocks(exact.data))
    compare("7 apes, exact", ours, "BEAST 2", beast.sample())
    for label, problem in (("7 apes, Hessian", apes(bench, "in.BV")),
                           ("10 primates, Hessian", primates(bench))):
        compare(label, bench.sample(problem.config(50_000)), "MCMCtree",
                problem.mcmctree(bench).sample())


def large(bench: Bench) -> None:
    print_header("72 mammals, Hessian", "Model", "ESS", "CPU seconds",
                 "In MCMCtree's iterations", "ms per iteration")
    for clock, rates, target in (("lognormal", "fixed", 2000), ("lognormal", "estimated", 2000),
                                 ("autocorrelated", "fixed", 200)):
        problem = mammals(bench, clock)
        iteration = problem.mcmctree(bench).iteration_seconds()
        config = problem.config(target)
        if rates == "estimated":
            del config["tree_prior"]
        ours = bench.sample(config)
        print_row(f"{clock} clock, birth and death {rates}", round(ours.worst),
                  three_digits(ours.usage.cpu), round(ours.usage.cpu / iteration),
                  three_digits(1000 * iteration))


def longest(bench: Bench) -> None:
    folder = bench.data / "primates"
    print_header("330 primates, exact likelihood, all defaults", "Worst ESS", "CPU seconds", "MB")
    ours = bench.sample({"tree": folder / "330s-calibrated.tree",
                         "data": [{"alignment": folder / "330s.phys"}]})
    print_row(round(ours.worst), round(ours.usage.cpu), round(ours.usage.megabytes))
