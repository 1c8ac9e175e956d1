"""What our operator does for BEAST 2. It needs a build with STEMCROWN_BEAST."""

import dataclasses

from beast import Beast, read_blocks
from calibrated import read_tree
from dating_suite import apes
from measure import Bench, print_header, print_row, ratio
from prior_suite import RATES


def operator(bench: Bench) -> None:
    print_header(
        "BEAST 2: the worst node's ESS per CPU second",
        "Data",
        "Its own operators",
        "With ours too",
        "Ratio",
    )
    # On the primates, BEAST's own operators need this long for an ESS that gives a figure.
    bench = dataclasses.replace(bench, seconds=5 * bench.seconds)
    problem = apes(bench, "alignment.phy")
    nothing: list[dict[str, str]] = []
    for label, tree, rates, blocks in (
        ("330 primates, prior", bench.data / "primates" / "330s-hard-bounds.tree", RATES, nothing),
        ("7 apes, sequences", problem.tree, (1.001, 1, 0.1), read_blocks(problem.data)),
    ):
        own = Beast(bench, read_tree(tree), rates, blocks).sample()
        helped = Beast(bench, read_tree(tree), rates, blocks)
        helped.use_exact_operator(rates, weight=36)  # As much as its own tree operators together.
        helped.samples_per_second = 135
        ours = helped.sample()
        print_row(label, own.describe(), ours.describe(), ratio(ours.speed, own))
