"""`compare`: each calibration against the rest."""

import csv
import math
import sys

from compare_test import FIXED_RATES, by_name, dated
from program import FIVE_SEQUENCES, PROGRAM, ROOT, SIGMAS, ProgramTest, clade, five_tips

sys.path.append(str(ROOT / "tests" / "studies"))
import wrong_fossils  # noqa: E402


def lognormal(median, sdlog):
    return {"type": "lognormal", "meanlog": math.log(median), "sdlog": sdlog}


def tested(test, config, *names, status=0, **section):
    section = {"alternatives": [], "calibrations": list(names) or True, **section}
    test.result = test.stemcrown("compare", {**config, "compare": section}, status=status)
    return by_name(test.result, "calibrations")


def assert_same_mean(test, view, other):
    """`other` is a node of a run, or of an exact prior."""
    error = other["sd"] * math.sqrt(1 / view["ess"] + 1 / other.get("ess", math.inf))
    test.assertAlmostEqual(view["mean"], other["mean"], delta=SIGMAS * error)
    return error


class StatisticalReweighting(ProgramTest):
    """Without data, `prior` gives the exact answer."""

    def check(self, config, name, method, command="prior"):
        test = tested(self, config, name, target_ess=2000)[name]
        self.assertEqual(test["method"], method)
        scale = self.result.summary["config"]["age_scale"]
        other = self.stemcrown(command, {**config, "leave_out": [name], "age_scale": scale}, seed=2)
        error = assert_same_mean(self, test["without"], other.node(name))
        root = {**test["root_without"], "ess": test["without"]["ess"]}
        assert_same_mean(self, root, other.node("Root"))
        # Leaving it out made a difference that the test can see.
        self.assertGreater(
            abs(test["posterior"]["mean"] - other.node(name)["mean"]), 2 * SIGMAS * error
        )
        return test

    def test_the_normaliser_counts_under_conditioned_only(self):
        # Over rates so uncertain, the calibration has weight in some and hardly any in others.
        slope = {"type": "exponential", "mean": 40}
        means = []
        for construction in ("conditioned", "joint"):
            prior = {"birth": lognormal(0.03, 1), "construction": construction}
            config = five_tips(
                clade("ABCD", density=slope), tree_prior=prior, mcmc={"target_ess": 20_000}
            )
            means.append(self.check(config, "ABCD", "reweighted")["posterior"]["mean"])
        self.assertGreater(means[0] - means[1], 3)

    def test_with_data_it_agrees_with_a_run(self):
        # A steeper slope would leave so few effective samples that some seeds are rerun.
        slope = clade("ABC", density={"type": "exponential", "mean": 12})
        self.check(
            dated(slope, mcmc={"target_ess": 8000}, tree_prior={}), "ABC", "reweighted", "run"
        )

    def test_what_no_weight_can_undo_is_rerun(self):
        nearly_hard = {"type": "soft_uniform", "min": 1, "max": 25, "below": 1e-9, "above": 1e-9}
        for ages in (
            {"max": 25},
            {"age": 10},
            {"density": nearly_hard},
            {"density": lognormal(9, 0.1)},
        ):
            with self.subTest(ages):
                config = five_tips(
                    clade("AB", **ages), tree_prior=FIXED_RATES, mcmc={"target_ess": 4000}
                )
                self.check(config, "AB", "rerun")

    def test_priors_that_are_no_product_are_rerun(self):
        for construction in ("matched", "mcmctree_c"):
            with self.subTest(construction):
                prior = {**FIXED_RATES, "construction": construction}
                config = five_tips(clade("ABCD", density=lognormal(30, 0.5)), tree_prior=prior)
                self.check(config, "ABCD", "rerun")

    def test_the_p_value_of_a_fixed_age_and_of_a_minimum(self):
        bare = five_tips(clade("AB"), tree_prior=FIXED_RATES, prior={"cdf_ages": [50]})
        tail = 1 - self.stemcrown("prior", bare).node("AB")["cdf"][0]
        for ages in ({"age": 50}, {"min": 50}):
            config = five_tips(clade("AB", **ages), tree_prior=FIXED_RATES)
            test = tested(self, config, "AB", target_ess=4000)["AB"]
            error = math.sqrt(tail / test["without"]["ess"])
            self.assertAlmostEqual(test["p_value"] / 2, tail, delta=SIGMAS * error)


class LeftOut(ProgramTest):
    def test_a_bound_that_no_sample_is_near_needs_no_rerun(self):
        test = tested(self, dated(clade("ABCD", min=5)), "ABCD")["ABCD"]
        self.assertEqual((test["method"], test["p_value"]), ("reweighted", 1))
        self.assertEqual(test["without"]["median"], test["posterior"]["median"])

    def test_the_only_calibration(self):
        tests = tested(self, dated(clade("AB", min=5)))
        self.assertEqual(tests["Root"]["verdict"], "untestable")
        self.assertIn("every date rests on it", self.result.table)
        with open(self.result.folder / "left-out.tsv", encoding="utf-8") as file:
            rows = {row["name"]: row for row in csv.DictReader(file, delimiter="\t")}
        self.assertEqual((rows["Root"]["p_value"], rows["AB"]["written_high"]), ("NA", "NA"))

    def test_the_only_bound_on_the_root(self):
        for prior, phrase in ((FIXED_RATES, "a flat prior"), ({"type": "uniform"}, "a maximum of")):
            config = dated(clade("ABC", min=9, max=11), tree_prior=prior, clock={"type": "strict"})
            tests = tested(self, config)
            self.assertIn(phrase, self.result.table + tests["Root"]["note"])
            # The root is twice as deep as ABC.
            self.assertTrue(15 < tests["Root"]["without"]["median"] < 30, tests["Root"])
            self.assertEqual({test["verdict"] for test in tests.values()}, {"conflicts"})
            self.assertIn("no other calibration can tell whether it or", self.result.table)

    def test_two_fossils_on_a_node_and_a_label_in_the_tree(self):
        fossils = [
            {"name": n, "taxa": ["A", "B"], "min": age} for n, age in (("Low", 2), ("High", 60))
        ]
        config = dated(*fossils, tree="((((A,B),C),D)'B(70,95)',E);", clock={"type": "strict"})
        verdicts = {name: test["verdict"] for name, test in tested(self, config).items()}
        self.assertEqual(set(verdicts), {"Low", "High", "A+D", "Root"})
        self.assertEqual([name for name in verdicts if verdicts[name] == "conflicts"], ["High"])
        self.assertIn("High (too old)", self.result.table)

    def test_a_repeat_on_a_tied_node_goes_too(self):
        config = five_tips(
            *(clade(name, min=1, max=2) for name in ("AB", "CD")),
            tree="(((A,B),(C,D)),E);",
            tree_prior=FIXED_RATES,
            constraints=[{"same_age": [{"taxa": ["A", "B"]}, {"taxa": ["C", "D"]}]}],
        )
        tests = tested(self, config)
        self.assertEqual(set(tests), {"AB", "Root"})
        self.assertGreater(tests["AB"]["without"]["median"], 5)

    def test_the_root_of_a_prior_with_ties_and_no_process(self):
        config = five_tips(
            clade("AB", min=10, max=20),
            tree="(((A,B),(C,D)),E);",
            tree_prior={**FIXED_RATES, "construction": "mcmctree_c"},
            constraints=[{"same_age": [{"taxa": ["A", "B"]}, {"taxa": ["C", "D"]}]}],
        )
        self.assertGreater(tested(self, config, "Root")["Root"]["without"]["median"], 500)

    def test_stems_of_a_free_topology(self):
        stems = [
            {"name": tip, "taxa": [tip], "node": "stem", "max": age}
            for tip, age in (("A", 1), ("E", 80))
        ]
        config = five_tips(*stems, tree_prior=FIXED_RATES, mcmc={"prior_only": True})
        config["data"] = [{"alignment": self.write("a.fasta", FIVE_SEQUENCES).name}]
        del config["tree"]
        tests = tested(self, config, "A", "E")
        self.assertEqual((tests["E"]["taxa"], tests["E"]["node"]), (["E", "E"], "stem"))
        self.assertGreater(tests["A"]["without"]["median"], 10)
        self.assertGreater(tests["E"]["without"]["q975"], 80)

    def test_reruns_that_have_not_converged_are_flagged(self):
        tested(self, dated(clade("AB", max=20), mcmc={"samples": 15}), status=3)
        self.assert_mentions(self.result.table + self.result.messages, "agrees*", "NOT finished")


class StatisticalWrongFossils(ProgramTest):
    def test_wrong_ones_are_named_and_sound_ones_seldom(self):
        counts = wrong_fossils.count(PROGRAM, range(1, 21), 2.5, tips=10, calibrations=5)
        self.assertEqual((counts["wrong"], counts["sound"]), (20, 80))
        # At rates of 95% and 5%, each of these fails less than 1 time in 100.
        self.assertGreaterEqual(counts["wrong", "named"], 16)
        self.assertLessEqual(counts["sound", "named"], 9)
        self.assertGreater(counts["sound", "suspected"], counts["sound", "named"])
