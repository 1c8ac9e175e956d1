"""Each part of a model counts where it should, and only there."""

import html
import math
import re

from program import BUILD, ProgramTest, clade, example, five_tips


def report_text(result):
    return (result.folder / "report.html").read_text(encoding="utf-8")


class PluginClock(ProgramTest):
    def test_moves_of_the_tree_prior_do_not_skip_its_likelihood(self):
        config = example(
            plugins=[str(BUILD / "tests" / "cli" / "libclock_plugin.so")],
            clock={"type": "epoch"},
            tree_prior={"type": "yule"},
        )
        config["data"][0]["model"] = {"type": "jc", "gamma_categories": 1}
        self.stemcrown("run", {**config, "mcmc": {"chains": 1, "samples": 20}}, "--verify")


class PriorOnly(ProgramTest):
    def run_pair(self, **mcmc):
        self.write("pair.csv", "species,x\nA,0\nB,6\n")
        config = {
            "tree": "(A,B);",
            "calibrations": [{"name": "Root", "node": "root", "min": 1, "max": 10}],
            "tree_prior": {"type": "uniform"},
            "factors": [{"type": "traits", "table": "pair.csv", "sigma2": 1}],
            "mcmc": {"prior_only": True, "target_ess": 4000, **mcmc},
        }
        return self.stemcrown("run", config)

    def test_the_traits_are_left_out(self):
        result = self.run_pair()
        self.assert_mean(result.node("Root"), 5.5)
        self.assertEqual(set(result.column("likelihood")), {0})

    def test_they_can_be_kept(self):
        ages = [1 + 9 * (i + 0.5) / 1000 for i in range(1000)]
        weights = [math.exp(-9 / age) / math.sqrt(age) for age in ages]
        mean = sum(map(math.prod, zip(ages, weights))) / sum(weights)
        self.assert_mean(self.run_pair(prior_only_drops="sequences").node("Root"), mean)


class NoData(ProgramTest):
    def test_the_prior_is_never_called_a_posterior(self):
        tree = "((((A:1,B:1):1,C:2):1,D:3):1,E:4);"
        result = self.stemcrown("run", five_tips(tree=tree))
        self.assert_mentions(result.messages, "there are no data", '"data"')
        self.assertIn("no data", result.table)
        self.assertFalse(result.summary["has_data"])
        self.assertNotIn("posterior", (result.table + report_text(result)).lower())


class Warnings(ProgramTest):
    def test_each_reaches_the_summary_and_the_report(self):
        tree = "((((A:1,B:1):1,C:2):1,D:3):1,E:4);"
        pushed = {
            "name": "<b>",
            "taxa": ["A", "D"],
            "density": {"type": "normal", "mean": 30, "sd": 5},
        }
        config = five_tips(pushed, clade("ABC", min=40), tree=tree, mcmc={"samples": 20})
        for command, least in (("run", 3), ("prior", 1)):
            result = self.stemcrown(command, config)
            shown = re.findall("(?m)^warning: (.*)", result.messages)
            self.assertGreaterEqual(len(shown), least)
            self.assertEqual(result.summary["warnings"], shown)
            self.assert_mentions(html.unescape(report_text(result)), *shown)
            self.assertNotIn("<b>", report_text(result))
