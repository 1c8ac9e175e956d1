"""The checked approximation agrees with the exact likelihood on data that break a quadratic."""

import math
import random

from program import SIGMAS, ProgramTest, monte_carlo_error

# A node is a tip's name, or its age and its two children.
TREE = (60, (40, (25, (12, "A", "B"), "C"), (18, "D", "E")), (35, "F", (20, "G", (8, "H", "I"))))
TRANSITION = {"A": "G", "G": "A", "C": "T", "T": "C"}
FEW_PERCENT = 0.03


def newick(node):
    return node if isinstance(node, str) else f"({newick(node[1])},{newick(node[2])})"


def evolve(sites, rate=0.003, stretch=None, seed=1):
    """Rows by name. `stretch` multiplies the branches above the nodes with these names or ages."""
    rng = random.Random(seed)
    speeds = [rng.gammavariate(0.7, 1 / 0.7) for _ in range(sites)]
    rows = {}

    def change(letter, length):
        while (length := length - rng.expovariate(1.2)) > 0:
            letter = TRANSITION[letter] if rng.random() < 0.5 else rng.choice("ACGT")
        return letter

    def descend(node, row):
        if isinstance(node, str):
            rows[node] = "".join(row)
            return
        for child in node[1:]:
            key, age = (child, 0) if isinstance(child, str) else (child[0], child[0])
            length = (node[0] - age) * rate * rng.lognormvariate(0, 0.25)
            length *= (stretch or {}).get(key, 1)
            descend(child, [change(x, length * speed) for x, speed in zip(row, speeds)])

    descend(TREE, rng.choices("ACGT", k=sites))
    return rows


def keep(rows, **ranges):
    """The same, with gaps in the named rows outside their (first, end)."""
    cut = {name: "-" * a + rows[name][a:b] for name, (a, b) in ranges.items()}
    return {name: cut.get(name, row).ljust(len(row), "-") for name, row in rows.items()}


class Comparison(ProgramTest):
    def config(self, entry, ess=1000, **keys):
        return {
            "tree": newick(TREE) + ";",
            "calibrations": [{"node": "root", "min": 55, "max": 65}],
            "tree_prior": {"birth": 0.05, "death": 0},
            "data": [entry],
            "mcmc": {"chains": 2, "target_ess": ess},
            **keys,
        }

    def date(self, entry, **keys):
        return self.stemcrown("run", self.config(entry, **keys), "--threads", 1)

    def entry(self, rows, **model):
        self.write("a.fa", "".join(f">{name}\n{row}\n" for name, row in rows.items()))
        return {"alignment": "a.fa", "model": {"type": "hky", **model}}

    def excess(self, exact, other):
        """The greatest share by which a mean age differs beyond its Monte Carlo error."""
        return max(
            (abs(a["mean"] - b["mean"]) - SIGMAS * math.hypot(*map(monte_carlo_error, (a, b))))
            / a["mean"]
            for a, b in zip(exact.summary["nodes"], other.summary["nodes"])
        )

    def compare(self, entry, exact_sites, **keys):
        exact = self.date(entry, **keys)
        checked = self.date({**entry, "approximate": True}, **keys)
        self.assertEqual(checked.summary["fits"][0]["exact_sites"], exact_sites)
        self.assertLess(self.excess(exact, checked), FEW_PERCENT)
        return exact, checked


class StatisticalGaps(Comparison):
    def test_fragments_and_a_row_of_gaps(self):
        entry = self.entry(keep(evolve(2000), C=(100, 120), F=(900, 912), I=(0, 0)))
        exact, checked = self.compare(entry, exact_sites=32)
        self.assert_mentions(checked.messages, "32 sites are evaluated exactly", "in.BV")

        # The file holds the plain quadratic, which is wrong here and says so.
        plain = self.date({**entry, "approximate": True, "approximation": "plain"})
        reread = self.date({"hessian": str(checked.folder / "in.BV")})
        self.assertLess(self.excess(plain, reread), 0)
        for result in plain, reread:
            self.assertGreater(self.excess(exact, result), FEW_PERCENT)
            self.assertRegex(result.messages, "warning: .*too little about the branches")

    def test_sisters_that_share_no_site(self):
        entry = self.entry(keep(evolve(3000), D=(0, 1500), E=(1500, 3000)))
        self.compare(entry, exact_sites=0, ess=3000)

    def test_the_caches_of_several_groups_pass_verification(self):
        entry = self.entry(keep(evolve(3000), C=(100, 120), D=(0, 1500), E=(1500, 3000)))
        config = self.config({**entry, "approximate": True}, mcmc={"chains": 1, "samples": 5})
        summary = self.stemcrown("run", config, "--verify").summary
        self.assertEqual(summary["fits"][0]["exact_sites"], 20)


class StatisticalExtremeLengths(Comparison):
    def test_branches_without_a_substitution(self):
        rows = evolve(2000, stretch={"H": 0, "I": 0, 25: 0, "D": 0.02})
        self.compare(self.entry(rows), exact_sites=0)

    def test_a_few_substitutions_on_every_branch(self):
        self.compare(self.entry(evolve(3000, rate=4e-5)), exact_sites=0, ess=3000)

    def test_a_saturated_branch(self):
        _, checked = self.compare(self.entry(evolve(600, stretch={"C": 200})), exact_sites=600)
        self.assertIn("the exact likelihood is used", checked.messages)


class StatisticalModelParameters(Comparison):
    def test_a_short_gene_has_them_sampled(self):
        exact, checked = self.compare(self.entry(evolve(80)), exact_sites=80)
        self.assertEqual(checked.column("kappa"), exact.column("kappa"))

    def test_their_priors_count(self):
        prior = {"type": "uniform", "min": 3, "max": 9}
        self.compare(self.entry(evolve(1500, rate=0.008), gamma_shape=prior), exact_sites=0)

    def test_a_prior_on_each_exchangeability(self):
        prior = {"type": "lognormal", "meanlog": 0, "sdlog": 0.05}
        entry = self.entry(evolve(1500, rate=0.008), type="gtr", exchangeabilities=prior)
        self.compare(entry, exact_sites=0)


class StatisticalLengthsFarFromTheirFit(Comparison):
    def test_a_strict_clock_that_the_data_reject(self):
        entry = self.entry(evolve(1000, stretch={"C": 3, "H": 0.1, 18: 4}), gamma_categories=1)
        exact, _ = self.compare(entry, exact_sites=0, clock={"type": "strict"})
        plain = {**entry, "approximate": True, "approximation": "plain"}
        self.assertGreater(
            self.excess(exact, self.date(plain, clock={"type": "strict"})), FEW_PERCENT
        )

    def test_partitions_that_share_rates_which_they_do_not_have(self):
        first, second = evolve(1200), evolve(1200, stretch={"A": 4, 25: 3, "G": 0.2}, seed=2)
        entry = self.entry({name: first[name] + second[name] for name in first})
        entry["partitions"] = ["1-1200", "1201-2400"]
        self.compare(entry, exact_sites=0)

    def test_threads_change_nothing(self):
        entry = self.entry(keep(evolve(2000, stretch={"C": 3}), F=(900, 912)))
        entry.update(approximate=True, partitions=["1-1000", "1001-2000"])
        config = self.config(entry, clock={"type": "strict"}, mcmc={"chains": 1, "samples": 5})
        one, two = (self.stemcrown("run", config, "--threads", count) for count in (1, 2))
        self.assertEqual(one.files(), two.files())
