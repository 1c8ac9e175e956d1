"""Constraints between nodes, form C, a root with no bound, and `matched` where densities clash."""

import math
import random

from program import SHORT, ProgramTest, clade, example, five_tips

TREE = "(((A,B),C),((D,E),F));"


def older(first, second):
    return {"older": {"taxa": list(first)}, "younger": {"taxa": list(second)}}


def same_age(*clades):
    return {"same_age": [{"taxa": list(taxa)} for taxa in clades]}


def six_tips(*constraints, calibrations=(), **keys):
    """Without constraints, each side's two ages are the order statistics of uniform ones."""
    return {
        "tree": TREE,
        "calibrations": [{"node": "root", "age": 1}, *calibrations],
        "tree_prior": {"type": "uniform"},
        "constraints": list(constraints),
        **keys,
    }


class StatisticalConstraints(ProgramTest):
    def assert_means(self, config, **means):
        sampled = self.stemcrown("run", {**config, "mcmc": {"target_ess": 4000}})
        prior = self.stemcrown("prior", config)
        self.assertIn("sampled, not exact", prior.table)
        for name, mean in means.items():
            name = "+".join(name)
            self.assert_mean(sampled.node(name), mean)
            self.assert_mean(
                {**prior.node(name), "ess": prior.summary["sampled_prior"]["ess"]}, mean
            )
        return sampled

    def test_an_order_leaves_four_order_statistics(self):
        self.assert_means(six_tips(older("AB", "DF")), DE=0.2, DF=0.4, AB=0.6, AC=0.8)

    def test_a_shared_age_counts_once(self):
        """The tied age x has the density (1 - x)^2."""
        result = self.assert_means(six_tips(same_age("AB", "DE")), AB=1 / 4, DF=5 / 8)
        self.assertEqual(result.column("age(A+B)"), result.column("age(D+E)"))

    def test_marks_tie_and_a_repeated_calibration_counts_once(self):
        """It would be exponential with twice the rate if it counted twice."""
        label = "'#1 G(1,1000)'"
        config = six_tips(tree=f"(((A,B){label},C),((D,E){label},F));")
        self.assert_means(config, AB=1 / 1002, DE=1 / 1002)


class Constraints(ProgramTest):
    def test_a_cycle_is_named(self):
        self.assert_refused(
            six_tips(older("AB", "DF"), older("DE", "AC")),
            "cycle",
            "A+B is older than D+F",
            "D+F is an ancestor of D+E",
            "constraints[1]",
        )
        self.assert_refused(six_tips(same_age("AB", "AC")), "cycle", "same age")

    def test_a_chain_between_two_bounds_is_named(self):
        bounds = [clade("AC", max=0.3), clade("DE", min=0.5)]
        config = six_tips(older("AB", "DF"), calibrations=bounds)
        self.assert_refused(config, "AC is at most 0.3", "DE is at least 0.5", "constraints[0]")

    def test_bad_entries(self):
        for entry, phrase in (
            (older("A", "DE"), "is a tip"),
            (older("AC", "BC"), "the same node"),
            ({"older": {"taxa": ["A", "B"]}}, '"younger"'),
            (same_age("AB"), "from 2"),
        ):
            self.assert_refused(six_tips(entry), "constraints[0]", phrase)

    def test_a_set_that_no_draw_would_meet_starts_at_once(self):
        cherries = [(f"a{i}", f"b{i}") for i in range(40)]
        tree = "(a0,b0)"
        for pair in cherries[1:]:
            tree = "({},({},{}))".format(tree, *pair)
        chain = [older(*pair) for pair in zip(cherries, cherries[1:])]
        result = self.stemcrown("run", six_tips(*chain, tree=tree + ";", mcmc=SHORT))
        columns = [result.column("age({}+{})".format(*pair)) for pair in cherries]
        for ages in zip(*columns):
            self.assertEqual(list(ages), sorted(ages, reverse=True))

    def test_caches_stay_right_with_data(self):
        ties = [same_age(["Brona", "Dolma"], ["Ivora", "Lumia"])]
        order = [older(["Ivora", "Lumia"], ["Brona", "Dolma"])]
        for keys in (
            {"constraints": ties},
            {"constraints": order, "tree_prior": {"construction": "mcmctree_c"}},
        ):
            self.stemcrown("run", example(mcmc={"chains": 1, "samples": 5}, **keys), "--verify")


class StatisticalFormC(ProgramTest):
    def test_a_calibration_on_a_ladder_is_kept_as_written(self):
        """On a ladder the nodes have only one order, so none can press on another."""
        config = five_tips(clade("AC", min=10, max=30), tree_prior={"construction": "mcmctree_c"})
        result = self.stemcrown("run", {**config, "mcmc": {"target_ess": 3000}})
        self.assert_mean(result.node("AC"), 20)
        self.assert_mean(result.node("Root"), 100)
        self.assertIn("effective prior (sampled)", result.table)

    def test_ties_take_a_root_with_only_a_maximum(self):
        """One age is free below the root, whose density is therefore in proportion to its age."""
        config = {
            "tree": "((A,B),(C,D));",
            "calibrations": [{"node": "root", "max": 90}],
            "constraints": [{"same_age": [{"taxa": ["A", "B"]}, {"taxa": ["C", "D"]}]}],
            "tree_prior": {"construction": "mcmctree_c"},
        }
        self.assert_mean(self.stemcrown("run", config).node("root"), 60)


class RootWithoutBound(ProgramTest):
    def test_one_inner_calibration_is_enough(self):
        """Above a fixed node, the root of three tips waits for the rate 2 * birth."""
        config = {
            "tree": "((A,B),C);",
            "calibrations": [clade("AB", age=5)],
            "tree_prior": {"type": "yule", "birth": 0.1},
        }
        result = self.stemcrown("prior", config)
        self.assertEqual(result.summary["config"]["tree_prior"]["origin"], "flat")
        self.assertAlmostEqual(result.node("root")["mean"], 10, 6)

    def test_minima_alone_or_a_uniform_prior_are_refused(self):
        self.assert_refused(five_tips(clade("AB", min=5), root=None), "nothing limits")
        uniform = five_tips(clade("AB", min=5, max=6), root=None, tree_prior={"type": "uniform"})
        self.assert_refused(uniform, "nothing limits")

    def test_the_summary_reruns_the_same(self):
        config = example(mcmc=SHORT)
        config["calibrations"] = [c for c in config["calibrations"] if c.get("node") != "root"]
        first = self.stemcrown("run", config)
        again = self.stemcrown("run", first.folder / "summary.json")
        self.assertEqual(first.column("age(root)"), again.column("age(root)"))


class StatisticalRootWithoutBound(ProgramTest):
    def test_a_known_rate_is_enough(self):
        lengths = "((A:0.1,B:0.1):0.2,(C:0.25,D:0.25):0.05);"
        config = {
            "tree": lengths,
            "data": [{"lengths": lengths, "sites": 1_000_000}],
            "clock": {"type": "strict", "rate": 0.01},
        }
        self.assertAlmostEqual(self.stemcrown("run", config).node("root")["mean"], 30, delta=0.02)


class MatchedWithClashes(ProgramTest):
    def test_the_distance_from_what_was_written_is_reported(self):
        """The greater of two uniform ages has the distribution function p^2, at most 1/4 from p."""
        bounds = {"min": 10, "max": 30}
        config = five_tips(
            clade("AB", **bounds), clade("AC", **bounds), tree_prior={"construction": "matched"}
        )
        result = self.stemcrown("prior", config)
        entries = {entry["name"]: entry for entry in result.summary["calibrations"]}
        self.assertEqual(entries["AC"]["clashes_with"], ["AB"])
        self.assertAlmostEqual(entries["AC"]["distance"], 0.25, 3)
        self.assertLess(entries["Root"]["distance"], 1e-4)
        self.assertIn("a clash with AB", result.messages)

    def test_random_sets_all_get_an_answer(self):
        rng = random.Random(1)
        tips = [f"t{i}" for i in range(9)]
        tree = "(" * 8 + tips[0] + "".join(f",{tip})" for tip in tips[1:]) + ";"

        def density(age):
            return rng.choice(
                [
                    {"type": "soft_uniform", "min": age * rng.uniform(0.6, 1), "max": 1.4 * age},
                    {"type": "soft_uniform", "min": age * 0.9, "max": 120},
                    {"type": "soft_min", "min": 0.8 * age},
                    {
                        "type": "lognormal",
                        "offset": age / 2,
                        "meanlog": math.log(age / 2),
                        "sdlog": 0.5,
                    },
                    {"type": "exponential", "offset": 0.8 * age, "mean": age / 4},
                    {"type": "uniform", "min": age / 2, "max": 120},
                ]
            )

        for _ in range(8):
            calibrations = [
                {"taxa": [tips[0], tips[i]], "density": density(10 * i)}
                for i in [*rng.sample(range(1, 8), 4), 8]
            ]
            config = {"tree": tree, "calibrations": calibrations}
            result = self.stemcrown("prior", {**config, "tree_prior": {"construction": "matched"}})
            for entry in result.summary["calibrations"]:
                if "clashes_with" not in entry:
                    self.assertLess(entry["distance"], 0.005, calibrations)


class NamedClades(ProgramTest):
    def test_a_label_may_hold_a_name_and_a_calibration(self):
        for label in ("'pair >10<20'", "'B(10,20) pair'", "'pair>10<20'"):
            result = self.stemcrown("prior", five_tips(tree=f"((((A,B){label},C),D),E);"))
            self.assertAlmostEqual(result.node("pair")["median"], 15, delta=2)

    def test_a_name_alone_changes_no_age(self):
        named = self.stemcrown("prior", five_tips(clade("ABC")))
        self.assertEqual(
            named.node("ABC")["mean"], self.stemcrown("prior", five_tips()).node("A+C")["mean"]
        )
