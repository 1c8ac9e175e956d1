"""The marginal likelihood of the apes, beside MrBayes's stepping stones on the same model."""

import dataclasses
import math
import re
import statistics

import mrbayes
from calibrated import Node, read_tree, set_feasible_ages
from measure import Bench, Config, print_header, print_row, read_summary, three_digits

ERROR = 0.5
SEEDS = range(1, 7)
ROOT = (0.15, 0.25)
RATE_LOG, RATE_SDLOG = 0.0, 1.0
# Each with whether it is the full model, and the share of the bench's seconds that MrBayes gets.
MODELS = (("GTR+G for each codon position", True, 2), ("JC", False, 0.5))
ASTRAY = 10  # With BEAGLE in single precision, a run of MrBayes is now and then so far off.


def apes(bench: Bench) -> tuple[Node, dict[str, str]]:
    """The tree with a start for MrBayes, and the three codon positions end to end."""
    tree = read_tree(bench.data / "apes" / "calibrated.tree")
    tree.bounds = ROOT
    set_feasible_ages(tree)
    rows = dict.fromkeys(tree.tips(), "")
    for words in map(str.split, (bench.data / "apes" / "alignment.phy").read_text().splitlines()):
        if words and words[0] in rows:
            rows[words[0]] += "".join(words[1:])
    return tree, rows


def our_estimate(bench: Bench, is_full: bool) -> tuple[float, float]:
    """The estimate and its cost, which includes the dates."""
    tree, rows = apes(bench)
    joined = bench.folder() / "apes.fasta"
    joined.write_text("".join(f">{tip}\n{row}\n" for tip, row in rows.items()))
    model = {"frequencies": "estimated", "gamma_shape": {"type": "exponential", "mean": 1}}
    full = {"alignment": bench.data / "apes" / "alignment.phy", "model": model}
    rate = {"type": "lognormal", "meanlog": RATE_LOG, "sdlog": RATE_SDLOG}
    config: Config = {
        "tree": re.sub(r":[\d.]+", "", tree.newick()),
        "calibrations": [{"node": "root", "min": ROOT[0], "max": ROOT[1]}],
        "tree_prior": {"type": "uniform"},
        "data": [full if is_full else {"alignment": joined, "model": "JC"}],
        "clock": {"type": "strict", "rate": rate},
        "mcmc": {"marginal_likelihood": ERROR},
    }
    usage, out = bench.stemcrown("run", config)
    return read_summary(out)["log_marginal_likelihood"], usage.cpu


def peer_estimate(bench: Bench, is_full: bool, steps: int) -> tuple[float, float]:
    tree, rows = apes(bench)
    sites = len(rows["human"]) // 3
    full = [
        *(f"charset p{i} = {i * sites + 1}-{(i + 1) * sites}" for i in range(3)),
        "partition codons = 3: p0, p1, p2",
        "set partition=codons",
        "lset applyto=(all) nst=6 rates=gamma",
        "unlink revmat=(all) statefreq=(all) shape=(all)",
        "prset applyto=(all) ratepr=variable shapepr=exponential(1)",
    ]
    tau, lengths = ("Tau{all}", "V{all}") if is_full else ("Tau", "V")
    lines = [
        f"set seed={bench.seed} swapseed=1 autoclose=yes nowarnings=yes",
        *(full if is_full else ["prset statefreqpr=fixed(equal)"]),
        f"prset applyto=(all) brlenspr=clock:uniform treeagepr=uniform{ROOT} "
        f"clockratepr=lognormal({RATE_LOG},{RATE_SDLOG})",
        "mcmcp nruns=1 nchains=1",
        f"startvals {tau}=start {lengths}=start",
        *(f"propset {move}({tau},{lengths})$prob=0" for move in mrbayes.TOPOLOGY_MOVES),
        f"ss ngen={steps} samplefreq=20 checkpoint=no printfreq={steps} filename=run",
    ]
    folder = bench.folder()
    usage = mrbayes.run_on(folder, rows, tree.newick(), "".join(line + ";\n" for line in lines))
    output = (folder / "output.txt").read_text()
    return float(re.findall(r"Marginal likelihood \(ln\)\s+-+\s+1\s+(\S+)", output)[0]), usage.cpu


def stepping_stones(bench: Bench) -> None:
    """MrBayes states no error, so its time is scaled by the spread of its seeds."""
    print_header(
        f"The apes' log marginal likelihood, with {len(SEEDS)} seeds",
        "Model",
        "Program",
        "Runs that count",
        "Mean",
        "Standard deviation",
        "CPU seconds for each",
        f"For an error of {ERROR}",
    )
    benches = [dataclasses.replace(bench, seed=seed) for seed in SEEDS]
    for model, is_full, seconds in MODELS:
        pace = 40_000 / peer_estimate(bench, is_full, 40_000)[1]
        steps = int(pace * seconds * bench.seconds / len(SEEDS))
        ours = [our_estimate(one, is_full) for one in benches]
        theirs = [peer_estimate(one, is_full, steps) for one in benches]
        needed = []
        for name, runs in (("Stemcrown", ours), ("MrBayes", theirs)):
            middle = statistics.median(value for value, _ in runs)
            values, costs = zip(*(run for run in runs if abs(run[0] - middle) < ASTRAY))
            spread, cost = statistics.stdev(values), statistics.fmean(costs)
            needed.append(cost * (1 if runs is ours else (spread / ERROR) ** 2))
            mean = f"{statistics.fmean(values):.2f} ± {spread / math.sqrt(len(values)):.2f}"
            times = map(three_digits, (cost, needed[-1]))
            print_row(model, name, len(values), mean, f"{spread:.2f}", *times)
        print_row(model, "Ratio", "", "", "", "", three_digits(needed[1] / needed[0]))
