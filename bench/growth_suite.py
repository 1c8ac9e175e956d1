"""How the cost of dating grows with the tips, and falls with threads."""

from measure import Bench, print_header, print_row, read_summary, three_digits
from simulated import simulate


def tips(bench: Bench) -> None:
    print_header(
        "Simulated data, 200 sites, to convergence",
        "Tips",
        "ms per sweep",
        "MB",
        "CPU seconds per effective sample",
    )
    rows = []
    for count in (300, 3000):
        run = bench.sample(simulate(bench, count, 200))
        summary = read_summary(run.folder)
        sweep = summary["moves"]["branch_sweep"]
        sweeps = sweep["frequency"] * summary["sampling"]["thinning"] * run.steps
        rows.append((1000 * sweep["seconds"] / sweeps, run.usage.megabytes, 1 / run.speed))
        print_row(count, *map(three_digits, rows[-1]))
    print_row("Ratio", *(three_digits(large / small) for small, large in zip(*rows)))


def threads(bench: Bench) -> None:
    print_header(
        "The same run on one thread and on two", "Run", "Seconds on one", "On two", "Ratio"
    )
    for label, sites, chains in (
        ("300 tips, 200 sites, four chains", 200, 4),
        ("30 tips, 30,000 sites, one chain", 30_000, 1),
    ):
        config = simulate(bench, 300 if chains > 1 else 30, sites)
        config["mcmc"] = {"chains": chains, "samples": 200 if chains > 1 else 3000}
        one, two = (bench.stemcrown("run", config, count)[0].wall for count in (1, 2))
        print_row(label, three_digits(one), three_digits(two), three_digits(one / two))
