"""Calibrations that conflict with the data give several peaks, which every run must weigh."""

import math
import unittest

from checkpoints import read_checkpoint, write_checkpoint
from program import SHARED, SIGMAS, ProgramTest

RATIO = 0.6  # Of the inner node's age to the root's, which the data fix almost exactly.
THREE_TIPS = {"A": RATIO, "B": RATIO, "C": 2 - RATIO}  # The lengths of branches, by their tips.
FOUR_TIPS = {**THREE_TIPS, "A": RATIO / 2, "D": RATIO / 2, "AD": RATIO / 2}


def student(age, location, scale, df):
    return (1 + ((age - location) / scale) ** 2 / df) ** (-(df + 1) / 2)


class StatisticalPeaks(ProgramTest):
    def conflict(self, lengths=THREE_TIPS, **mcmc):
        """Changes in proportion to time, and calibrations that want a ratio of 0.3."""
        counts = {tip: round(2000 * length) for tip, length in lengths.items()}
        rows = {
            tip: "".join(("C" if tip in other else "A") * count for other, count in counts.items())
            for tip in lengths
            if len(tip) == 1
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

    def assert_weighs_both_time_scales(self, config, seeds, tree_prior=lambda root: 1):
        ages = [0.05 + i / 10 for i in range(2000)]
        weights = [
            student(age, 100, 1, 4) * student(RATIO * age, 30, 0.5, 4) * tree_prior(age)
            for age in ages
        ]
        young = sum(weight for age, weight in zip(ages, weights) if age < 75) / sum(weights)
        for seed in range(1, seeds + 1):
            result = self.stemcrown("run", config, seed=seed)
            roots = result.column("age(root)")
            error = math.sqrt(young * (1 - young) / result.node("root")["ess"])
            self.assertAlmostEqual(
                sum(r < 75 for r in roots) / len(roots), young, delta=SIGMAS * error
            )
            self.assertEqual(len(result.summary["peaks"]), 2)
            self.assert_mentions(result.messages, "has 2 peaks", "far outside its calibration")

    def test_every_seed_gives_both_time_scales_their_weights(self):
        self.assert_weighs_both_time_scales(self.conflict(target_ess=1000), 6)

    def test_also_if_the_topology_is_free(self):
        config = {**self.conflict(FOUR_TIPS, target_ess=1000), "tree": "((A,B,D),C);"}
        config["calibrations"][1]["taxa"] = ["A", "B", "D"]
        self.assert_weighs_both_time_scales(config, 3)

    def test_also_if_the_conflict_is_on_a_stem(self):
        config = {**self.conflict(FOUR_TIPS, target_ess=1000), "topology": "free"}
        config["tree"] = "(((A,D),B),C);"
        config["calibrations"][1].update(taxa=["A", "D"], node="stem")
        self.assert_weighs_both_time_scales(config, 3)

    def test_also_beside_a_fossil(self):
        """At rates this low, every set of ages is as likely as any other."""
        config = {**self.conflict(target_ess=1000), "tree": "((A,B),(C,F));"}
        config["calibrations"].append({"taxa": ["C", "F"], "age": 2})
        config["tip_ages"] = [{"taxon": "F", "age": 1}]
        config["tree_prior"] = {"birth": 1e-6, "death": 1e-7, "fossil_rate": 1e-6, "origin": 300}
        self.assert_weighs_both_time_scales(config, 3, lambda root: root)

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
