"""Dating by branch lengths, on counts of substitutions simulated along a real tree."""

import dataclasses
import math
import random
import re
import statistics

from calibrated import Node
from measure import Bench, Config, print_header, print_row, read_summary, three_digits, timed

SITES = 5000
RATE = 0.0015
CALIBRATIONS = 12
CHRONOS_PATIENCE = 30  # It is stopped after so many times the seconds of other peers.

CHRONOS = """
library(ape)
tree <- read.tree("lengths.nwk")
bounds <- read.table("bounds.txt")
nodes <- apply(bounds[1:2], 1, function(taxa) getMRCA(tree, taxa))
calibration <- makeChronosCalib(tree, nodes, bounds[[3]], bounds[[4]])
dated <- chronos(tree, quiet = TRUE, calibration = calibration)
pairs <- read.table("nodes.txt")
ages <- branching.times(dated)
write(apply(pairs, 1, function(taxa) ages[getMRCA(dated, taxa) - Ntip(dated)]), "ages.txt", 1)
"""


def subsample(newick: str, count: int, generator: random.Random) -> Node:
    """The dated tree of so many random tips, with its root at 100."""
    tokens = re.findall(r"[(),]|:[^(),;]+|[^(),:;\s]+", newick)
    tips = [b for a, b in zip(tokens, tokens[1:]) if a in "(," and b != "("]
    kept = set(generator.sample(tips, min(count, len(tips))))
    open_nodes: list[list[Node]] = [[]]
    height = 0.0  # Of the end of the last branch that was read.
    for before, token in zip(["", *tokens], tokens):
        if token == "(":
            open_nodes.append([])
        elif token == ")":
            children = open_nodes.pop()
            age = max([height, *(1.0001 * child.age for child in children)])
            open_nodes[-1] += [Node("", children, age=age)] if len(children) > 1 else children
        elif token.startswith(":"):
            height += float(token[1:])
        elif before in ("(", ","):
            height = 0
            open_nodes[-1] += [Node(token)] if token in kept else []
    root = open_nodes[0][0]
    scale = 100 / root.age
    for node in root.internal():
        node.age *= scale
    return root


def poisson(mean: float, generator: random.Random) -> int:
    count, time = 0, generator.expovariate(1)
    while time < mean:
        count, time = count + 1, time + generator.expovariate(1)
    return count


def first_tip(node: Node) -> str:
    while node.children:
        node = node.children[0]
    return node.name


@dataclasses.dataclass
class Counted:
    config: Config
    lengths: str
    ages: dict[tuple[str, ...], float]


def fish(bench: Bench, tips: int, inherited: bool = False) -> Counted:
    return count_on(bench, (bench.data / "large" / "fish-11638.nwk").read_text(), tips, inherited)


def simulated_megatree(bench: Bench, tips: int) -> Counted:
    recipe = {
        "tree_prior": {"birth": math.log(tips) / 70, "death": 0.02},
        "simulate": {"tips": tips, "root_age": 100},
    }
    dated = (bench.stemcrown("simulate", recipe)[1] / "simulated.nwk").read_text()
    return count_on(bench, dated, tips, inherited=True)


def count_on(bench: Bench, dated: str, tips: int, inherited: bool) -> Counted:
    """Rates vary by 30%, independently or by drifting. The true ages lie anywhere in the bounds."""
    generator = random.Random(tips)
    root = subsample(dated, tips, generator)

    def evolve(node: Node, log_rate: float) -> str:
        texts = []
        for child in node.children:
            duration = node.age - child.age
            steps = [generator.gauss(0, math.sqrt(0.002 * duration) * inherited) for _ in range(2)]
            noise = 0 if inherited else generator.gauss(-0.045, 0.3)
            mean = SITES * RATE * duration * math.exp(log_rate + steps[0] + noise)
            texts.append(
                f"{evolve(child, log_rate + sum(steps))}:{poisson(mean, generator) / SITES}"
            )
        return f"({','.join(texts)})" if texts else node.name

    lengths = evolve(root, 0) + ";"
    ages = {tuple(map(first_tip, node.children)): node.age for node in root.internal()}
    oldest = sorted(ages, key=ages.__getitem__, reverse=True)
    calibrations = []
    for taxa in [oldest[0], *generator.sample(oldest[1 : len(oldest) // 2], CALIBRATIONS - 1)]:
        low = ages[taxa] / generator.uniform(1, 1.5)
        calibrations.append({"taxa": taxa, "min": low, "max": 1.5 * low})
    path = bench.folder() / "lengths.nwk"
    path.write_text(lengths)
    data = [{"lengths": path, "sites": SITES}]
    return Counted({"tree": path, "calibrations": calibrations, "data": data}, lengths, ages)


def growth(bench: Bench) -> None:
    print_header(
        "Lengths on the fish tree, lognormal clock",
        "Tips",
        "CPU seconds",
        "MB",
        "Worst ESS per second",
    )
    for tips in (300, 3000, 11_638):
        usage, out = bench.stemcrown(
            "run", {**fish(bench, tips).config, "clock": {"type": "lognormal"}}
        )
        worst = min(node["ess"] for node in read_summary(out)["nodes"])
        print_row(tips, *map(three_digits, (usage.cpu, usage.megabytes, worst / usage.cpu)))


def megatree(bench: Bench) -> None:
    print_header(
        "Lengths on 100,000 simulated tips, all defaults",
        "Converged",
        "CPU minutes",
        "MB",
        "MB of results",
        "Coverage",
    )
    made = simulated_megatree(bench, 100_000)
    usage, out = bench.stemcrown("run", made.config, 4)
    summary = read_summary(out)
    held = [n["q025"] <= made.ages[tuple(n["taxa"])] <= n["q975"] for n in summary["nodes"]]
    files = sum(path.stat().st_size for path in out.iterdir()) / 2**20
    figures = usage.cpu / 60, usage.megabytes, files, statistics.mean(held)
    print_row(summary["converged"], *map(three_digits, figures))


def chronos(bench: Bench) -> None:
    print_header(
        "Fish, all defaults, beside ape's chronos",
        "Tips",
        "True rates",
        "Our error",
        "Our CPU seconds",
        "Its error",
        "Its CPU seconds",
    )
    for tips, inherited in ((300, False), (300, True), (3000, True)):
        made = fish(bench, tips, inherited)

        def error(ages: list[float]) -> str:
            pairs = zip(ages, made.ages.values())
            return f"{statistics.mean(abs(math.log(max(a, 1e-9) / b)) for a, b in pairs):.3f}"

        ours, out = bench.stemcrown("run", made.config)
        medians = {tuple(node["taxa"]): node["median"] for node in read_summary(out)["nodes"]}
        folder = bench.folder()
        (folder / "lengths.nwk").write_text(re.sub(r":0\.0(?=[,)])", ":1e-8", made.lengths))
        (folder / "nodes.txt").write_text("".join(f"{a} {b}\n" for a, b in made.ages))
        (folder / "bounds.txt").write_text(
            "".join(
                f"{' '.join(c['taxa'])} {c['min']} {c['max']}\n"
                for c in made.config["calibrations"]
            )
        )
        limit = CHRONOS_PATIENCE * bench.seconds
        its = timed(["timeout", limit, "Rscript", "-e", CHRONOS], folder, check=False)
        finished = its.wall < limit
        print_row(
            tips,
            "Inherited" if inherited else "Independent",
            error([medians[taxa] for taxa in made.ages]),
            three_digits(ours.cpu),
            error(list(map(float, (folder / "ages.txt").read_text().split())))
            if finished
            else "no answer",
            three_digits(its.cpu) if finished else f"over {limit:,.0f}",
        )
