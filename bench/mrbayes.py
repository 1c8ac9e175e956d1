"""Runs MrBayes: on any commands, or without data on a fixed topology."""

import pathlib
import subprocess

from calibrated import Node, set_feasible_ages
from measure import Bench, Sampled, Usage, coda_ess, timed

TOPOLOGY_MOVES = ("ExtSPRClock", "NNIClock", "ParsSPRClock")

# MrBayes logs trees but no ages.
AGES = r"""
trees <- ape::read.nexus("run.t")
ages <- t(sapply(trees, function(tree) {
  clades <- sapply(ape::prop.part(tree), function(tips) paste(sort(tree$tip.label[tips]),
                                                              collapse = " "))
  ape::branching.times(tree)[order(clades)]
}))
colnames(ages) <- paste0("age", seq_len(ncol(ages)))
write.table(ages, "ages.tsv", sep = "\t", quote = FALSE, row.names = FALSE)
"""


def commands(tree: Node, rates: tuple[float, float, float]) -> str:
    birth, death, sampling = rates
    clades = [node for node in tree.internal() if node.bounds and node is not tree]
    lines = ["set seed=1 swapseed=1 autoclose=yes nowarnings=yes"]
    for i, node in enumerate(clades):
        lines += [
            f"constraint clade{i} = {' '.join(node.tips())}",
            f"calibrate clade{i} = uniform{node.bounds}",
        ]
    names = ",".join(f"clade{i}" for i in range(len(clades)))
    lines += [
        f"prset topologypr=constraints({names}) brlenspr=clock:birthdeath "
        f"nodeagepr=calibrated treeagepr=uniform{tree.bounds} clockratepr=fixed(1) "
        f"speciationpr=fixed({birth - death}) extinctionpr=fixed({death / birth}) "
        f"sampleprob={sampling}",
        "lset nst=1",
        "prset statefreqpr=fixed(equal)",
        "mcmcp nruns=1 nchains=1 data=no",
        "startvals tau=start V=start",
    ]
    lines += [f"propset {move}(Tau,V)$prob=0" for move in TOPOLOGY_MOVES]
    return "".join(line + ";\n" for line in lines)


def run_on(folder: pathlib.Path, rows: dict[str, str], start: str, script: str) -> Usage:
    """The script may name the tree `start`."""
    matrix = "".join(f"{tip} {row}\n" for tip, row in rows.items())
    (folder / "run.nex").write_text(
        f"#NEXUS\nbegin data;\ndimensions ntax={len(rows)} nchar={len(min(rows.values()))};\n"
        f"format datatype=dna gap=- missing=?;\nmatrix\n{matrix};\nend;\n"
        f"begin trees;\ntree start = [&R] {start}\nend;\nbegin mrbayes;\n{script}end;\n"
    )
    return timed(["mb", "run.nex"], folder)


def run_for(
    seconds: float,
    folder: pathlib.Path,
    rows: dict[str, str],
    start: str,
    settings: str,
    samples: int,
) -> tuple[Usage, int]:
    """Leaves its trees in run.t. Returns the cost and the number of steps."""

    def run(steps: int, kept: int) -> Usage:
        return run_on(
            folder,
            rows,
            start,
            f"{settings}mcmc ngen={steps} checkpoint=no samplefreq={max(1, steps // kept)} "
            f"printfreq={steps} filename=run;\n",
        )

    steps = 5000
    while (taken := run(steps, 10).cpu) < 1:
        steps *= 4
    steps = int(seconds * steps / taken)
    return run(steps, samples), steps


def sample(bench: Bench, tree: Node, rates: tuple[float, float, float]) -> Sampled:
    folder = bench.folder()
    set_feasible_ages(tree)
    rows = {tip: "A" for tip in tree.tips()}
    usage, steps = run_for(bench.seconds, folder, rows, tree.newick(), commands(tree, rates), 1000)
    subprocess.run(["Rscript", "-e", AGES], cwd=folder, check=True)
    return Sampled(usage, *coda_ess([folder / "ages.tsv"], "^age", 0.1), steps)
