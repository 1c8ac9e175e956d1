"""The approximate likelihood, from a file and from our own fit; and long alignments."""

import json
import math
import re
import subprocess
import unittest

from program import DATA, PROGRAM, SHARED, SIGMAS, ProgramTest, example, five_tips
from program import monte_carlo_error

APES = SHARED / "data" / "apes"


def five_taxon_hessian(
    lengths, curvatures, tree="(((A: {2}, B: {3}): {1}, C: {4}): {0}, D: {5}, E: {6});"
):
    rows = [
        " ".join(str(value if i == j else 0) for j in range(7))
        for i, value in enumerate(curvatures)
    ]
    return (
        "\n\n".join(
            [
                "5",
                tree.format(*lengths),
                " ".join(map(str, lengths)),
                "0 " * 7,
                "Hessian",
                "\n".join(rows),
            ]
        )
        + "\n"
    )


def first_block(text):
    """The branch lengths and the diagonal of the Hessian."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    lengths = list(map(float, lines[2]))
    return lengths, [float(lines[5 + i][i]) for i in range(len(lengths))]


class HessianFiles(ProgramTest):
    def test_a_zero_length_and_a_positive_eigenvalue(self):
        self.write(
            "in.BV",
            five_taxon_hessian(
                [0.05, 0, 0.1, 0.1, 0.1, 0.15, 0.3], [-2e4, -5e4, -1e4, -1e4, 300, -7e3, -3e3]
            ),
        )
        result = self.stemcrown("run", five_tips(data=[{"hessian": "in.BV"}]))
        self.assertRegex(result.messages, r"length is 0.*A\+B")
        self.assertRegex(result.messages, r"warning: .*\bC\b")
        self.assertIs(result.summary["converged"], True)
        self.assertLess(max(result.column("likelihood")), 1)

    def test_branches_are_matched_by_their_tips(self):
        lengths, curvatures = [0.05, 0.02, 0.1, 0.12, 0.13, 0.15, 0.3], [
            -1e3 * i for i in range(1, 8)
        ]
        order = [6, 0, 4, 1, 3, 2, 5]
        texts = (
            five_taxon_hessian(lengths, curvatures),
            five_taxon_hessian(
                [lengths[i] for i in order],
                [curvatures[i] for i in order],
                "(E: {0}, (C: {2}, (B: {4}, A: {5}): {3}): {1}, D: {6});",
            ),
        )
        config = {
            "tree": "((((A:0.2,B:0.1):0.1,C:0.2):0.1,D:0.1):0.1,E:0.1);",
            "data": [{"hessian": "in.BV"}],
        }
        values = []
        for text in texts:
            self.write("in.BV", text)
            values.append(self.stemcrown("likelihood", config).summary["log_likelihood"])
        self.assertAlmostEqual(values[0], values[1], places=9)
        self.assertLess(values[0], -10)
        self.assert_refused(five_tips(tree="((((A,C),B),D),E);", data=config["data"]), "in.BV")


class StatisticalOwnFit(ProgramTest):
    def test_it_is_close_to_the_exact_likelihood_and_its_file_is_the_same(self):
        gene = {"alignment": str(DATA / "gene1.fasta"), "model": {"type": "hky"}}
        exact = self.stemcrown("run", example(data=[gene], mcmc={"target_ess": 1000}))
        fitted = self.stemcrown(
            "run",
            example(
                data=[{**gene, "approximate": True, "approximation": "plain"}],
                mcmc={"target_ess": 1000},
            ),
            out="fit",
        )
        again = self.stemcrown(
            "run", example(data=[{"hessian": "fit/in.BV"}], mcmc={"target_ess": 1000})
        )
        self.assertAlmostEqual(
            fitted.summary["fits"][0]["model"]["kappa"],
            exact.summary["parameters"]["kappa"]["mean"],
            delta=0.1,
        )
        for right, ours, reread in zip(
            *(result.summary["nodes"] for result in (exact, fitted, again))
        ):
            error = SIGMAS * math.hypot(monte_carlo_error(ours), monte_carlo_error(reread))
            self.assertAlmostEqual(ours["mean"], reread["mean"], delta=error)
            self.assertAlmostEqual(ours["mean"], right["mean"], delta=error + 0.02 * right["mean"])

    @unittest.skipUnless(APES.exists(), "no public data sets")
    def test_it_has_the_lengths_of_baseml(self):
        tree = re.sub("'.*?'", "", (APES / "calibrated.tree").read_text().split(";")[0])
        config = five_tips(
            tree=tree[tree.index("(") :] + ";",
            mcmc={"samples": 1},
            data=[
                {
                    "alignment": str(APES / "alignment.phy"),
                    "model": {"type": "hky"},
                    "approximate": True,
                }
            ],
        )
        ours, _ = first_block((self.stemcrown("run", config).folder / "in.BV").read_text())
        theirs, _ = first_block((APES / "in.BV").read_text())
        self.assertEqual(len(ours), len(theirs))
        for a, b in zip(ours, theirs):
            self.assertAlmostEqual(a, b, delta=0.01 * b)

    # baseml's matrix is no reference: it holds products of the sites' scores instead.
    def test_its_hessian_is_the_curvature_of_the_exact_likelihood(self):
        gene = {
            "alignment": str(DATA / "gene1.fasta"),
            "model": {"type": "hky", "kappa": 4, "gamma_shape": 0.5},
        }
        config = example(data=[{**gene, "approximate": True}], mcmc={"samples": 1})
        text = (self.stemcrown("run", config).folder / "in.BV").read_text()
        lengths, curvatures = first_block(text)
        tree = text.split()[1:]
        tree = "".join(tree[: 1 + next(i for i, word in enumerate(tree) if ";" in word)])

        def exact(length, step):
            def moved(match):
                written = float(match[1])
                return f":{written + step * math.isclose(written, length, rel_tol=1e-5)}"

            changed = {"tree": re.sub(r":([^,)]+)", moved, tree), "data": [gene]}
            return self.stemcrown("likelihood", changed).summary["log_likelihood"]

        for length, curvature in zip(lengths[:6], curvatures):
            step = length / 100
            second = (exact(length, step) - 2 * exact(length, 0) + exact(length, -step)) / step**2
            self.assertAlmostEqual(curvature, second, delta=1e-3 * abs(second))


class StatisticalLongAlignment(ProgramTest):
    def test_threads_share_one_chain_and_change_nothing(self):
        made = self.stemcrown(
            "simulate",
            {
                "tree_prior": {"birth": 0.1, "death": 0},
                "clock": {"rate": 0.2, "variance": 0.1},
                "mcmc": {"chains": 1, "samples": 3},
                "simulate": {
                    "tips": 11,
                    "root_age": 10,
                    "sites": 9500,
                    "model": {"type": "jc", "gamma_categories": 1},
                },
            },
        )
        rows = (made.folder / "simulated1.fasta").read_text().split()[1::2]
        self.assertGreater(len(set(zip(*rows))), 8000)
        one, three = (
            self.stemcrown("run", made.folder / "simulated1.json", "--threads", count)
            for count in (1, 3)
        )
        self.assertEqual(one.files(), three.files())
        line = next(
            line
            for line in (one.folder / "chain1.trees").read_text().splitlines()
            if line.startswith("tree ")
        )
        tree = re.sub(
            r"\[&rate=(.*?)\]:([^,)]+)",
            lambda m: f":{float(m[1]) * float(m[2])}",
            line[line.index("(") :],
        )
        whole = self.stemcrown(
            "likelihood",
            {"tree": re.sub(r"(?<=[(,])(?=\d)", "t", tree), "data": one.summary["config"]["data"]},
        )
        self.assertAlmostEqual(
            whole.summary["log_likelihood"], one.column("likelihood")[0], places=3
        )

    def test_a_long_run_names_its_worst_column_and_the_time_left(self):
        config = example(mcmc={"target_ess": 1e6, "max_seconds": 120})
        config["data"][0]["approximate"] = True
        path = self.write("long.json", json.dumps(config))
        with subprocess.Popen(
            [PROGRAM, "run", path, "--out", self.folder / "out", "--threads", "1", "--seed", "1"],
            text=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as process:
            line = next((line for line in process.stderr if re.search("left.*ESS", line)), "")
            process.kill()
        self.assertRegex(line, r"about \d+ (s|min) left.* worst ESS \d+ at \w+")
