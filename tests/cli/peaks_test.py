"""Calibrations that conflict with the data give several peaks, which every run must weigh."""

import math
import unittest

from checkpoints import read_checkpoint, write_checkpoint
from program import SHARED, SIGMAS, ProgramTest

RATIO = 0.6  # Of the inner node's age to the root's, which the data fix almost exactly.


def student(age, location, scale, df):
    return (1 + ((age - location) / scale) ** 2 / df) ** (-(df + 1) / 2)


class StatisticalPeaks(ProgramTest):
    def conflict(self, **mcmc):
        """Three tips, with changes in proportion to time, and calibrations that want 0.3."""
        lengths = {"A": RATIO, "B": RATIO, "C": 2 - RATIO}
        counts = {tip: round(2000 * length) for tip, length in lengths.items()}
        rows = {
            tip: "".join(("C" if other == tip else "A") * count for other, count in counts.items())
            for tip in lengths
        }
        self.write("a.fasta", "".join(f">{t}\n{row}{'A' * 2_000_000}\n" for t, row in rows.items()))
        narrow = {"type": "skew_t", "shape": 0}
        return {
            "tree": "((A,B),C);",
            "calibrations": [
                {"node": "root", "density": {**narrow, "location": 100, "scale": 1, "df": 4}},
                {"taxa": ["A", "B"], "density": {**narrow, "location": 30, "scale": 0.5, "df": 4}},
            ],
            "tree_prior": {"type": "uniform"},
            "clock": {"type": "strict", "rate": {"type": "log_uniform", "min": 1e-7, "max": 1}},
            "data": [{"alignment": "a.fasta", "model": {"type": "jc", "gamma_categories": 1}}],
            "mcmc": mcmc,
        }

    def test_every_seed_gives_both_time_scales_their_weights(self):
        ages = [0.05 + i / 10 for i in range(2000)]
        weights = [student(age, 100, 1, 4) * student(RATIO * age, 30, 0.5, 4) for age in ages]
        young = sum(weight for age, weight in zip(ages, weights) if age < 75) / sum(weights)
        for seed in range(1, 7):
            result = self.stemcrown("run", self.conflict(target_ess=1000), seed=seed)
            roots = result.column("age(root)")
            error = math.sqrt(young * (1 - young) / result.node("root")["ess"])
            self.assertAlmostEqual(
                sum(r < 75 for r in roots) / len(roots), young, delta=SIGMAS * error
            )
            self.assertEqual(len(result.summary["peaks"]), 2)
            self.assert_mentions(result.messages, "has 2 peaks", "far outside its calibration")

    def test_samples_that_never_crossed_do_not_pass_for_converged(self):
        """As an earlier release would have left them."""
        blind = self.conflict(chains=1, moves=["branch_sweep", "time_scale", "clock_scale"])
        blind["mcmc"]["target_ess"] = 1000
        first = self.stemcrown("run", blind)
        self.assertTrue(first.summary["converged"])
        self.assertEqual(len({root < 75 for root in first.column("age(root)")}), 1)
        content = read_checkpoint(first.folder)
        content["inputs"] = {k: v for k, v in content["inputs"].items() if "/moves/" not in k}
        write_checkpoint(first.folder, content)
        again = self.stemcrown("run", self.conflict(chains=1), "--resume", out=first.folder)
        self.assertEqual(len(again.summary["peaks"]), 2)

    def test_such_a_run_resumes_exactly(self):
        self.stemcrown("run", self.conflict(samples=50), out="first")
        self.assertEqual(
            self.stemcrown("run", self.conflict(samples=4000), "--resume", out="first").files(),
            self.stemcrown("run", self.conflict(samples=4000)).files(),
        )


@unittest.skipUnless((SHARED / "faults").exists(), "the input is not at hand")
class StatisticalPeaksOfARelaxedClock(ProgramTest):
    def test_a_sixth_of_the_posterior_is_young(self):
        result = self.stemcrown("run", SHARED / "faults" / "two-peaks" / "config.json", seed=10)
        roots = result.column("age(root)")
        error = math.sqrt(5 / 36 / result.node("root")["ess"])
        self.assertAlmostEqual(sum(r < 75 for r in roots) / len(roots), 1 / 6, delta=SIGMAS * error)
