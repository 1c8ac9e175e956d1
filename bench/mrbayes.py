"""Runs MrBayes without data, on a fixed topology."""

import pathlib
import subprocess

from calibrated import Node, set_feasible_ages
from measure import Bench, Sampled, Usage, coda_ess, timed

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
    lines += [
        f"propset {move}(Tau,V)$prob=0" for move in ("ExtSPRClock", "NNIClock", "ParsSPRClock")
    ]
    return "".join(line + ";\n" for line in lines)


def sample(bench: Bench, tree: Node, rates: tuple[float, float, float]) -> Sampled:
    folder: pathlib.Path = bench.folder()
    set_feasible_ages(tree)
    tips = tree.tips()
    rows = "".join(f"{tip} A\n" for tip in tips)

    def run(steps: int, samples: int) -> Usage:
        (folder / "run.nex").write_text(
            f"#NEXUS\nbegin data;\ndimensions ntax={len(tips)} nchar=1;\nformat datatype=dna;\n"
            f"matrix\n{rows};\nend;\nbegin trees;\ntree start = [&R] {tree.newick()}\nend;\n"
            f"begin mrbayes;\n{commands(tree, rates)}mcmc ngen={steps} checkpoint=no "
            f"samplefreq={steps // samples} printfreq={steps} filename=run;\nend;\n"
        )
        return timed(["mb", "run.nex"], folder)

    steps = int(bench.seconds * 50_000 / run(50_000, 10).cpu)
    usage = run(steps, 1000)
    subprocess.run(["Rscript", "-e", AGES], cwd=folder, check=True)
    return Sampled(usage, *coda_ess([folder / "ages.tsv"], "^age", 0.1), steps)
