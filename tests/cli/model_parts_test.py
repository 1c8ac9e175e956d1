"""Each part of a model counts where it should, and only there."""

import math

from program import BUILD, ProgramTest, example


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
