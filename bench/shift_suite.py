"""Scans for shifts in diversification. No other program runs this test on a given tree."""

from measure import Bench, print_header, print_row, three_digits


def scans(bench: Bench) -> None:
    print_header(
        "`shifts` on all clades: CPU seconds", "Tree", "Simulations", "Yule", "Birth-death"
    )
    whales = bench.data / "whales" / "slater-84.nwk"
    for label, tree, simulations in (
        ("84 whales", whales, 0),
        ("84 whales", whales, 999),
        ("4,705 mammals", bench.data / "large" / "mammals-4705.nwk", 0),
    ):
        usages = [
            bench.stemcrown(
                "shifts",
                {
                    "tree": tree,
                    "tree_prior": {"type": kind},
                    "shifts": {"simulations": simulations},
                },
            )[0]
            for kind in ("yule", "birth_death")
        ]
        print_row(label, simulations, *(three_digits(usage.cpu) for usage in usages))
