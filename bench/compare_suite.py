"""What it costs to leave out each calibration in turn."""

import collections
import dataclasses
import statistics

from measure import Bench, print_header, print_row, read_summary, three_digits
from study_suite import Study


def left_out(bench: Bench) -> None:
    print_header(
        "Each of the mammals' 32 calibrations left out",
        "Target ESS of the run",
        "CPU seconds of `run`",
        "Of `compare`, its own run included",
        "In ordinary runs",
        "Reweighted",
        "Rerun",
        "Named",
    )
    mammals = Study("72 mammals", "mammals", "calibrated.tree", 4, "lognormal")
    for target in (2000, 200):
        config = {**mammals.config(bench, "conditioned"), "mcmc": {"target_ess": target}}
        ordinary, compared = [], []
        for seed in (1, 2, 3):
            one = dataclasses.replace(bench, seed=seed)
            ordinary.append(one.stemcrown("run", config)[0].cpu)
            usage, out = one.stemcrown("compare", {**config, "compare": {"alternatives": []}})
            compared.append(usage.cpu)
        tests = read_summary(out)["calibrations"]
        counts = collections.Counter(test[key] for test in tests for key in ("method", "verdict"))
        print_row(
            f"{target:,}",
            three_digits(statistics.fmean(ordinary)),
            three_digits(statistics.fmean(compared)),
            f"{sum(compared) / sum(ordinary):.1f}",
            *(counts[word] for word in ("reweighted", "rerun", "conflicts")),
        )
