"""A tree's branch lengths as data, the mixed clock, and the defaults for large trees."""

import math
import statistics

from program import PROGRAM, SIGMAS, ProgramTest, example, five_tips, monte_carlo_error

ROOTED = "((((A:0.1,B:0.2):0,C:0.3):0.05,D:0.4):0.125,E:0.375);"


def with_lengths(lengths=ROOTED, **keys):
    return five_tips(data=[{"lengths": lengths, "sites": 100, **keys}], mcmc={"samples": 20})


class Lengths(ProgramTest):
    def log_likelihood(self, lengths, **keys):
        config = {**with_lengths(lengths, **keys), "tree": ROOTED.replace(":0,", ":0.01,")}
        return self.stemcrown("likelihood", config).summary["log_likelihood"]

    def test_the_likelihood_is_that_of_counts(self):
        given, at = (0.1, 0.2, 0, 0.3, 0.05, 0.4, 0.5), (0.1, 0.2, 0.01, 0.3, 0.05, 0.4, 0.5)
        right = sum(100 * (b * math.log(x) - x) for b, x in zip(given, at))
        for lengths in (
            ROOTED,
            "(((A:0.1,B:0.2):0,C:0.3):0.05,D:0.4,E:0.5);",
            "(B:0.2,A:0.1,C:0.3,(E:0.5,D:0.4)95:0.05);",
            "(A:0.04,((B:0.2,C:0.3):0,(D:0.4,E:0.5):0.05):0.06);",
        ):
            self.assertAlmostEqual(self.log_likelihood(lengths), right, places=9, msg=lengths)
        extra = "(((A:0.1,B:0.2):0,C:0.3):0.05,D:0.4,(E:0.2,X:1):0.3);"
        self.assertAlmostEqual(self.log_likelihood(extra, drop_unmatched=True), right, places=9)

    def test_a_missing_tip_joins_its_neighbours_branches(self):
        right = sum(100 * (b * math.log(x) - x) for b, x in ((0.2, 0.11), (0.3, 0.3), (0.5, 0.55)))
        lengths = "(A:0.2,C:0.3,E:0.5);"
        self.assertAlmostEqual(self.log_likelihood(lengths), right, places=9)
        self.stemcrown("run", with_lengths(lengths), "--verify")

    def test_faulty_trees_are_refused(self):
        for lengths, phrase in (
            ("(((A:0.1,C:0.2):0.1,B:0.3):0.05,D:0.4,E:0.5);", "one topology"),
            ("(((A:0.1,B):0,C:0.3):0.05,D:0.4,E:0.5);", "no length"),
            ("(((A:0.1,B:-1):0,C:0.3):0.05,D:0.4,E:0.5);", "negative"),
            ("(((A:0.1,X:0.2):0,C:0.3):0.05,D:0.4,E:0.5);", "lacks: X"),
            ("(((A:10,B:10):10,C:20):20,D:40,E:90);", "substitutions per site"),
        ):
            self.assert_refused(with_lengths(lengths), phrase)
        self.assert_refused(five_tips(data=[{"lengths": ROOTED}]), '"sites" is missing')

    def test_a_file_of_lengths_is_offered_checked_and_dated(self):
        self.write("ml.nwk", ROOTED)
        self.call(PROGRAM, "init", "ml.nwk")
        self.assertIn(
            '{"lengths": "ml.nwk", "sites": N}', (self.folder / "stemcrown.json").read_text()
        )
        partitions = self.stemcrown("check", with_lengths("ml.nwk")).summary["partitions"]
        self.assertEqual(
            partitions, [{"name": "ml", "sequences": 5, "sites": 100, "kind": "lengths"}]
        )
        result = self.stemcrown("run", with_lengths("ml.nwk"), "--verify")
        self.assertIn("joint_draw", result.summary["moves"])


class MixedClock(ProgramTest):
    def test_it_is_the_default_and_says_how_much_is_inherited(self):
        result = self.stemcrown("run", with_lengths())
        self.assertEqual(result.summary["config"]["clock"]["type"], "mixed")
        self.assertIn("% is inherited", result.table)

    def test_without_autocorrelation_it_is_the_lognormal_clock(self):
        mixed, lognormal = (
            self.stemcrown("run", {**with_lengths(), "clock": clock}).column("age(Root)")
            for clock in ({"autocorrelation": 0}, {"type": "lognormal"})
        )
        self.assertEqual(mixed, lognormal)

    def test_with_full_autocorrelation_it_is_the_autocorrelated_clock(self):
        config = {**with_lengths(), "mcmc": {"target_ess": 4000}}
        mixed, brownian = (
            self.stemcrown("run", {**config, "clock": clock}).summary["nodes"]
            for clock in (
                {"autocorrelation": 1, "variance": 0.8},
                {"type": "autocorrelated", "variance": 0.8 / 100},
            )
        )
        for a, b in zip(mixed, brownian):
            error = math.hypot(monte_carlo_error(a), monte_carlo_error(b))
            self.assertAlmostEqual(a["mean"], b["mean"], delta=SIGMAS * error)

    def test_simulated_rates_have_the_stated_variance(self):
        """Two tips of age T: each log rate has the variance (1 - a) V + a V / 2."""
        recipe = {
            "tree_prior": {"birth": 1},
            "clock": {"rate": 1, "variance": 0.8, "autocorrelation": 0.75},
            "simulate": {"trees": 2000, "tips": 2, "root_age": 1},
        }
        table = (self.stemcrown("simulate", recipe).folder / "simulated-nodes.tsv").read_text()
        rates = [row.split("\t")[4] for row in table.splitlines()[1:]]
        logs = [math.log(float(rate)) for rate in rates if rate != "NA"]
        self.assertAlmostEqual(statistics.mean(logs), -0.25, delta=SIGMAS * math.sqrt(0.5 / 4000))
        self.assertAlmostEqual(statistics.variance(logs), 0.5, delta=SIGMAS * 0.5 / math.sqrt(2000))


class Dispersion(ProgramTest):
    def test_a_node_has_the_stated_distribution(self):
        """With uniform ages z = log(root / age), and P(z > x) = 1 / (1 + x) up to the least age."""
        config = five_tips(
            tree="((A,B),C);",
            root={"node": "root", "age": 100},
            tree_prior={"type": "uniform", "dispersion": 1},
            mcmc={"target_ess": 4000},
        )
        result = self.stemcrown("run", config)
        ages = result.column("age(A+B)")
        beyond = 1 / (1 + math.log(1e9))
        right = (0.5 - beyond) / (1 - beyond)
        share = sum(age < 100 / math.e for age in ages) / len(ages)
        self.assertAlmostEqual(share, right, delta=SIGMAS * 0.5 / math.sqrt(4000))
        self.assertIn("dispersion", self.stemcrown("prior", config).summary["prior_omits"])

    def test_it_needs_the_joint_construction(self):
        prior = {"dispersion": 1, "construction": "conditioned"}
        self.assert_refused(example(tree_prior=prior), "needs the construction joint")


class StatisticalLargeTree(ProgramTest):
    def test_its_defaults_are_announced_and_keep_the_files_small(self):
        recipe = {"tree_prior": {"birth": 4}, "simulate": {"tips": 1001, "root_age": 1}}
        tree = str(self.stemcrown("simulate", recipe).folder / "simulated.nwk")
        config = {
            "tree": tree,
            "calibrations": [{"node": "root", "age": 1}],
            "data": [{"lengths": tree, "sites": 1000}],
            "mcmc": {"chains": 1, "samples": 5},
        }
        result = self.stemcrown("run", config)
        prior = result.summary["config"]["tree_prior"]
        self.assertEqual((prior["dispersion"], prior["construction"]), (1, "joint"))
        self.assertIn("dispersion is 1", result.messages)
        self.assertEqual((result.folder / "chain1.trees").read_text().count("tree STATE_"), 3)
        self.assertEqual(self.stemcrown("prior", config).summary["prior_omits"], ["dispersion"])
        for keys in (
            {"clock": {"type": "lognormal"}},
            {"tree_prior": {"construction": "conditioned"}},
        ):
            checked = self.stemcrown("check", {**config, **keys}).summary["config"]
            self.assertNotIn("dispersion", checked["tree_prior"])


class LengthsWithoutATree(ProgramTest):
    def test_check_refuses_what_run_would(self):
        data = [{"lengths": "(A:0.1,B:0.1,C:0.2);", "sites": 100}]
        config = {"data": data, "calibrations": [{"node": "root", "max": 10}]}
        result = self.stemcrown("check", config, status=2)
        self.assert_mentions(result.table + result.messages, 'need a "tree"')
        self.stemcrown("check", {"data": data})
