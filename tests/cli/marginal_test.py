"""Marginal likelihoods, against averages of the likelihood over plain draws from the prior."""

import itertools
import math
import random
import statistics

from program import DATA, FIVE_SEQUENCES, SHORT, SIGMAS, ProgramTest, example, five_tips

JC = {"type": "jc", "gamma_categories": 1}
ROWS = {"A": "AAAAAAAAAAAACA", "B": "AAAAAAAAAAACAA", "C": "AAAAAAAAACGAAA", "D": "AAAAAAAATCGAAA"}


def pruned(node, column, rate):
    """A node is a tip's name or (age, left, right). Gives the likelihood for each of its bases."""
    if isinstance(node, str):
        return [float(base == column[node]) for base in "ACGT"]
    result = [1.0] * 4
    for child in node[1:]:
        below = pruned(child, column, rate)
        stay = math.exp(-4 / 3 * rate * (node[0] - (0 if isinstance(child, str) else child[0])))
        result = [r * (stay * b + (1 - stay) * sum(below) / 4) for r, b in zip(result, below)]
    return result


def likelihood(tree, rate, sites=slice(None)):
    product = 1
    for bases, same in itertools.groupby(zip(*(row[sites] for row in ROWS.values()))):
        product *= (sum(pruned(tree, dict(zip(ROWS, bases)), rate)) / 4) ** len(list(same))
    return product


class StatisticalMarginalLikelihoods(ProgramTest):
    def setUp(self):
        super().setUp()
        self.random = random.Random(1)
        self.write("a.fasta", "".join(f">{tip}\n{row}\n" for tip, row in ROWS.items()))

    def quartet(self, **keys):
        return {
            "tree": "((A,B),(C,D));",
            "calibrations": [{"node": "root", "min": 1, "max": 2}],
            "tree_prior": {"type": "uniform"},
            "clock": {"type": "strict", "rate": {"type": "exponential", "mean": 0.2}},
            "data": [{"alignment": "a.fasta", "model": JC}],
            "mcmc": {"marginal_likelihood": 0.03},
            **keys,
        }

    def assert_average(self, config, draw, *options):
        """`draw` gives a weight in the prior, and a likelihood."""
        weights, values = zip(*(draw() for _ in range(8000)))
        mean = sum(w * v for w, v in zip(weights, values)) / sum(weights)
        scatter = math.sqrt(sum((w * (v - mean)) ** 2 for w, v in zip(weights, values)))
        summary = self.stemcrown("run", config, *options).summary
        error = summary["log_marginal_likelihood_error"]
        self.assertLessEqual(error, config["mcmc"]["marginal_likelihood"])
        self.assertAlmostEqual(
            summary["log_marginal_likelihood"],
            math.log(mean),
            delta=SIGMAS * math.hypot(error, scatter / sum(weights) / mean),
        )

    def fit(self, root, left, right):
        return likelihood((root, (left, "A", "B"), (right, "C", "D")), self.random.expovariate(5))

    def test_a_constraint_leaves_a_proper_prior(self):
        def draw():
            root = self.random.uniform(1, 2)
            return 1, self.fit(root, *sorted(self.random.uniform(0, root) for _ in range(2)))

        order = {"older": {"taxa": ["C", "D"]}, "younger": {"taxa": ["A", "B"]}}
        self.assert_average(self.quartet(constraints=[order]), draw)

    def test_so_does_the_joint_construction(self):
        def draw():
            birth, root = self.random.uniform(0.1, 6), self.random.uniform(1, 2)
            shares = (self.random.random() * math.expm1(-birth * root) for _ in range(2))
            left, right = (-math.log1p(share) / birth for share in shares)
            return (1, self.fit(root, left, right)) if left > 0.3 else (0, 0)

        config = self.quartet()
        config["calibrations"].append({"taxa": ["A", "B"], "min": 0.3})
        birth = {"type": "uniform", "min": 0.1, "max": 6}
        config["tree_prior"] = {"type": "yule", "birth": birth, "construction": "joint"}
        self.assert_average(config, draw)

    def test_partitions_that_divide_a_known_rate(self):
        def draw():
            root, share = self.random.uniform(1, 2), self.random.random()
            left, right = (self.random.uniform(0, root) for _ in range(2))
            tree = (root, (left, "A", "B"), (right, "C", "D"))
            first = likelihood(tree, 0.4 * share, slice(7))
            return 1, first * likelihood(tree, 0.4 * (1 - share), slice(7, None))

        data = [{"alignment": "a.fasta", "model": JC, "partitions": ["1-7", "8-14"]}]
        self.assert_average(self.quartet(data=data, clock={"type": "strict", "rate": 0.2}), draw)

    def test_it_sums_over_topologies(self):
        def draw():
            root = self.random.uniform(1, 2)
            nodes = list(ROWS)
            for age in [*sorted(self.random.uniform(0, root) for _ in range(2)), root]:
                self.random.shuffle(nodes)
                nodes.append((age, nodes.pop(), nodes.pop()))
            return 1, likelihood(nodes[0], self.random.expovariate(5))

        self.assert_average(self.quartet(topology="free"), draw)

    def test_a_relaxed_clock_on_lengths(self):
        given, sites, variance = (0.1, 0.05, 0.3), 20, 0.3

        def draw():
            root = self.random.uniform(1, 2)
            inner = self.random.uniform(0, root)
            a, b, stem, c = (
                duration * 0.1 * self.random.lognormvariate(-variance / 2, math.sqrt(variance))
                for duration in (inner, inner, root - inner, root)
            )
            terms = (seen * math.log(x) - x for seen, x in zip(given, (a, b, stem + c)))
            return 1, math.exp(sites * sum(terms))

        config = self.quartet(
            tree="((A,B),C);",
            clock={"type": "lognormal", "rate": 0.1, "variance": variance},
            data=[{"lengths": "(A:{},B:{},C:{});".format(*given), "sites": sites}],
        )
        self.assert_average(config, draw, "--verify")


class StatisticalBayesFactors(ProgramTest):
    def marginal(self, config):
        config["mcmc"] = {"marginal_likelihood": 0.15}
        summary = self.stemcrown("run", config).summary
        return summary["log_marginal_likelihood"], summary["log_marginal_likelihood_error"]

    def test_the_two_routes_agree(self):
        """A fixed tree goes through a surrogate, and one with a polytomy does not."""
        data = [{"alignment": str(self.write("a.fasta", FIVE_SEQUENCES)), "model": "HKY+G4"}]
        keys = {"tree_prior": {"construction": "joint"}, "data": data}
        fixed = [
            self.marginal(five_tips(**keys, tree=f"((({a},{b}),{c}),(D,E));"))
            for a, b, c in ("ABC", "ACB", "BCA")
        ]
        free, error = self.marginal(five_tips(**keys, tree="((A,B,C),(D,E));"))
        mean = statistics.fmean(math.exp(value - free) for value, _ in fixed)
        self.assertAlmostEqual(math.log(mean), 0, delta=SIGMAS * math.hypot(error, fixed[0][1]))

    def test_a_hessian_gives_the_bayes_factor_of_its_alignment(self):
        entry = {"alignment": str(DATA / "gene1.fasta"), "model": JC}
        fitted = self.stemcrown("run", example(data=[{**entry, "approximate": True}], mcmc=SHORT))
        factors, errors = [], []
        for data in (entry, {"hessian": str(fitted.folder / "in.BV")}):
            (wide, first), (narrow, second) = (
                self.marginal(
                    example(data=[data], clock={"type": "lognormal", "variance": variance})
                )
                for variance in (2, 0.2)
            )
            factors.append(narrow - wide)
            errors += first, second
        self.assertGreater(factors[0], 2 * SIGMAS * math.hypot(*errors))
        self.assertAlmostEqual(*factors, delta=SIGMAS * math.hypot(*errors))

    def test_traits_count_as_data(self):
        """With every age and rate fixed, it is the likelihood."""
        self.write("t.csv", "species,size\nA,1\nB,2\nC,5\n")
        config = {
            "tree": "((A,B),C);",
            "calibrations": [{"node": "root", "age": 2}, {"taxa": ["A", "B"], "age": 1}],
            "factors": [{"type": "traits", "table": "t.csv", "sigma2": 2}],
            "mcmc": {"marginal_likelihood": True},
        }
        result = self.stemcrown("run", config)
        self.assertAlmostEqual(
            result.summary["log_marginal_likelihood"], result.column("likelihood")[0], places=4
        )


class MarginalLikelihoodRuns(ProgramTest):
    def config(self, **mcmc):
        self.write("a.fasta", FIVE_SEQUENCES)
        return five_tips(data=[{"alignment": "a.fasta"}], mcmc={"chains": 2, **mcmc})

    def test_a_finished_run_gains_one_as_if_it_had_been_asked_at_once(self):
        self.stemcrown("run", self.config(), out="first")
        wanted = self.config(marginal_likelihood=True)
        later = self.stemcrown("run", wanted, "--resume", "--threads", 2, out="first")
        self.assertEqual(later.files(), self.stemcrown("run", wanted, "--threads", 1).files())
        self.assert_mentions(later.table, "log marginal likelihood")
        self.assert_mentions((later.folder / "report.html").read_text(), "Marginal likelihood")
        closer = self.stemcrown(
            "run", self.config(marginal_likelihood=0.05), "--resume", out="first"
        )
        self.assertLessEqual(closer.summary["log_marginal_likelihood_error"], 0.05)

    def test_a_limit_on_time_keeps_the_dates(self):
        config = self.config(marginal_likelihood=0.001, max_seconds=3)
        result = self.stemcrown("run", config, status=3)
        self.assert_mentions(result.messages, "the marginal likelihood is")
        self.assertTrue((result.folder / "ages.tsv").exists())

    def test_an_approximation_gives_way_to_its_alignment(self):
        found = []
        for approximate in (False, True):
            data = [
                {"alignment": str(DATA / "gene1.fasta"), "model": JC, "approximate": approximate}
            ]
            config = example(data=data, mcmc={"marginal_likelihood": 1})
            found.append(self.stemcrown("run", config).summary["log_marginal_likelihood"])
        self.assertEqual(*found)

    def test_what_cannot_have_one_is_refused(self):
        for keys, phrase in (
            ({"marginal_likelihood": "yes"}, "must be true"),
            ({"marginal_likelihood": 0}, "at least 0.001"),
            ({"marginal_likelihood": True, "prior_only": True}, "needs data"),
            ({"marginal_likelihood": True, "moves": ["node_age"]}, "extra_moves"),
        ):
            self.assert_refused(self.config(**keys), "mcmc.marginal_likelihood", phrase)
