"""Trait models beside R's phylolm and PhylogeneticEM."""

import pathlib

from measure import Bench, Config, print_header, print_row, read_summary, three_digits, timed

# Only the fit is timed in R. Our time is that of the whole command, and that less its reading
# and writing, which a command with a single likelihood measures.
PHYLOLM = """
data <- read.delim("{table}", row.names = "taxon")
seconds <- system.time(fit <- phylolm::phylolm(x ~ 1, data, tree, model = "OUfixedRoot"))
value <- fit$logLik
"""
PHYLOEM = """
library(PhylogeneticEM)
data <- t(read.csv("{table}", row.names = 1))[, tree$tip.label]
seconds <- system.time(fit <- PhyloEM(tree, data, process = "scOU", K_max = 10))
value <- fit$alpha_max$results_summary$log_likelihood[11]
"""


def in_r(bench: Bench, code: str, tree: pathlib.Path, table: pathlib.Path) -> tuple[float, float]:
    """The CPU seconds and the log-likelihood."""
    folder = bench.folder()
    (folder / "fit.R").write_text(
        f'tree <- ape::read.tree("{tree}")'
        + code.format(table=table)
        + 'cat(sum(seconds[1:2]), format(value, digits = 12), file = "out")'
    )
    timed(["env", "OPENBLAS_NUM_THREADS=1", bench.rscript, "fit.R"], folder)
    seconds, value = map(float, (folder / "out").read_text().split())
    return seconds, value


def simulated_trait(bench: Bench, tips: int) -> tuple[pathlib.Path, pathlib.Path]:
    """A pure-birth tree of height 1, and a table of an OU trait with an alpha of 2."""
    recipe = {
        "tree_prior": {"type": "yule", "birth": 11},
        "simulate": {"tips": tips, "root_age": 1},
    }
    tree = bench.stemcrown("simulate", recipe)[1] / "simulated.nwk"
    blank = tree.with_name("blank.csv")
    blank.write_text("taxon,x\n" + "".join(f"t{i + 1},{i % 2}\n" for i in range(tips)))
    model = {"type": "ou", "alpha": 2, "sigma2": 1, "optimum": 0, "simulate": 1}
    folder = bench.stemcrown(
        "traits", {"tree": tree, "traits": {"table": blank, "models": [model]}}
    )[1]
    return tree, folder / "traits-simulated.tsv"


def fits(bench: Bench) -> None:
    print_header(
        "Trait models",
        "Job",
        "Our CPU seconds",
        "Less reading",
        "Peer",
        "Its CPU seconds",
        "Ratio",
        "Less reading",
        "Our log-likelihood",
        "Its",
    )
    monkeys = bench.data / "traits" / "monkeys.nwk"
    one_fit: Config = {"columns": ["x"], "models": [{"type": "ou"}]}
    search: Config = {"shifts": {"max": 10}}
    for label, (tree, table), keys, peer, code in (
        ("OU on 100,000 tips", simulated_trait(bench, 100_000), one_fit, "phylolm", PHYLOLM),
        (
            "0 to 10 shifts in 49 monkeys",
            (monkeys, monkeys.with_suffix(".csv")),
            search,
            "PhyloEM",
            PHYLOEM,
        ),
    ):
        config = {"tree": tree, "traits": {"table": table, **keys}}
        usage, out = bench.stemcrown("traits", config)
        brownian = {"table": table, "columns": keys.get("columns"), "models": [{"type": "bm"}]}
        if keys is search:
            del brownian["columns"]
        reading, _ = bench.stemcrown("traits", {"tree": tree, "traits": brownian})
        summary = read_summary(out)
        best = summary["models"][0] if keys is one_fit else summary["trait_shifts"]["path"][-1]
        seconds, value = in_r(bench, code, tree, table)
        print_row(
            label,
            three_digits(usage.cpu),
            three_digits(usage.cpu - reading.cpu),
            peer,
            three_digits(seconds),
            three_digits(seconds / usage.cpu),
            three_digits(seconds / (usage.cpu - reading.cpu)),
            f"{best['log_likelihood']:.3f}",
            f"{value:.3f}",
        )
