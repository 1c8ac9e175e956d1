"""A run's report on what the data have added, and on whether more would help."""

import re

from compare_test import FIXED_RATES, LENGTHS, dated
from pitfalls_test import balanced
from program import SHORT, ProgramTest, clade, five_tips


def bars(result, kind):
    """Each node's low end, high end and median."""
    figure = (result.folder / "report-figures" / "node-priors.svg").read_text()
    found = re.findall(rf"<title>(\S+), {kind}: (\S+) to (\S+), median (\S+)</title>", figure)
    return {name: [float(number) for number in numbers] for name, *numbers in found}


class PrecisionReport(ProgramTest):
    def test_each_prior_stands_beside_its_posterior(self):
        order = [{"older": {"taxa": ["A", "C"]}, "younger": {"taxa": ["A", "B"]}}]
        # The constraint changes nothing, but has the prior sampled.
        for keys, tolerance in (({}, 0.05), ({"tree_prior": {}}, 2), ({"constraints": order}, 10)):
            config = dated(clade("AB", min=15, max=30), **keys)
            run = self.stemcrown("run", config)
            exact = self.stemcrown("prior", {**config, "constraints": []})
            for result, kind in ((run, "Posterior"), (exact, "Prior")):
                self.assertEqual(len(bars(run, kind)), 4)
                for name, numbers in bars(run, kind).items():
                    for number, key in zip(numbers, ("q025", "q975", "median")):
                        delta = tolerance if kind == "Prior" else 0.05
                        self.assertAlmostEqual(number, result.node(name)[key], delta=delta)

    def test_a_large_tree_has_its_named_and_largest_clades(self):
        tree = balanced(0, 300) + ";"
        config = five_tips(
            {"name": "Pair", "taxa": ["t298", "t299"]},
            tree=tree,
            data=[{"lengths": re.sub(r"([,)])", r":0.01\1", tree), "sites": 100}],
            tree_prior=FIXED_RATES,
            clock={"type": "strict"},
            mcmc={"chains": 1, "samples": 3},
        )
        result = self.stemcrown("run", config)
        self.assertEqual(len(bars(result, "Prior")), 120)
        self.assertIn("Pair", bars(result, "Prior"))
        self.assertIn("120 of the 299 nodes", (result.folder / "report.html").read_text())

    def test_whether_more_sequence_would_help(self):
        for sites, phrase in ((100, "would help: at best"), (1e7, "would help little")):
            config = dated(data=[{"lengths": LENGTHS, "sites": sites}], clock={"type": "strict"})
            page = (self.stemcrown("run", config).folder / "report.html").read_text()
            self.assert_mentions(page, "The infinite-sites plot", phrase)

    def test_a_run_without_data_has_neither(self):
        page = (self.stemcrown("run", five_tips(mcmc=SHORT)).folder / "report.html").read_text()
        self.assertNotRegex(page, "infinite-sites|Priors and posteriors")
