"""The `traits` command and the factor of `run`, on simulated data."""

import math
import random

from experiment_test import table_of
from program import DATA, FIVE_TIPS, SHORT, ProgramTest, example, five_tips

TREE = "(((A:1,B:1):1,C:2):1,(D:2.5,E:2.5):0.5);"
TABLE = "taxon,x,y\nA,1.5,3\nB,2.25,1\nC,4,\nD,-1,7\nE,0.5,2\n"


def radiation(**keys):
    return {
        "tree": str(DATA / "radiation.nwk"),
        "traits": {"table": str(DATA / "radiation.csv"), **keys},
    }


class TraitTables(ProgramTest):
    def fit(self, text, **keys):
        self.write("table.csv", text)
        return self.stemcrown(
            "traits",
            {"tree": TREE, "traits": {"table": "table.csv", "models": [{"type": "bm"}], **keys}},
        )

    def test_as_spreadsheets_and_r_save_them(self):
        expected = self.fit(TABLE).summary["models"]
        rows = TABLE.splitlines()
        for text in (
            "\ufeffMy measurements\r\n\r\n"
            + TABLE.replace(",", ";").replace(".", ",").replace("\n", ";\r\n"),
            TABLE.replace("taxon,", "").replace(",", "\t").replace("\t\n", "\tNA\n"),
            "\n".join(f'"{i or ""}",{row}' for i, row in enumerate(rows)),
            "\n".join([rows[0], "Other,9,9", *reversed(rows[1:])]),
        ):
            self.assertEqual(self.fit(text).summary["models"], expected, text)

    def test_names_on_one_side_only(self):
        result = self.fit(TABLE.replace("E,", "F,"), drop_unmatched=True, columns=["X"])
        self.assertEqual(
            (result.summary["tips_without_data"], result.summary["unmatched_rows"]), (["E"], ["F"])
        )
        self.assert_refused(
            {"tree": TREE, "traits": {"table": "table.csv"}},
            "match no tip: F",
            "no data: E",
            command="traits",
        )

    def test_faults(self):
        self.write("table.csv", TABLE.replace("2.25", "2.25 mm"))
        self.assert_refused(
            {"tree": TREE, "traits": {"table": "table.csv"}},
            'line 3, column x: "2.25 mm"',
            command="traits",
        )
        self.write("table.csv", TABLE)
        for tree, phrase in (
            (FIVE_TIPS, "no length"),
            (TREE.replace("A:1,B:1", "A:0,B:0"), '"error": true'),
        ):
            self.assert_refused(
                {"tree": tree, "traits": {"table": "table.csv"}}, phrase, command="traits"
            )

    def test_a_trait_that_fits_exactly_is_refused(self):
        rows = [line.split(",") for line in (DATA / "radiation.csv").read_text().split()[1:]]
        self.write(
            "table.csv",
            "species,code,size,habitat\n"
            + "".join(f"{row[0]},{int(row[3] == 'mainland')},{row[1]},{row[3]}\n" for row in rows),
        )
        for columns in (["code"], ["code", "size"]):
            for keys, phrase in (
                ({"shifts": {"type": "optimum"}}, "is a category"),
                ({"shifts": {"type": "rate"}}, "is a category"),
                ({"models": [{"type": "bm", "groups": ["habitat"]}]}, "no variation left"),
            ):
                config = radiation(table="table.csv", columns=columns, **keys)
                self.assert_refused(config, phrase, command="traits")

    def test_a_predictor_far_from_zero_and_a_drift_that_only_rounding_shows(self):
        def fit(offset, tree=TREE, **model):
            rows = zip("ABCDE", (1.5, 2.25, 4, -1, 0.5), (3, 1, 0, 7, 2))
            self.write(
                "t.csv", "taxon,x,y\n" + "".join(f"{t},{x + offset},{y}\n" for t, x, y in rows)
            )
            models = [{"type": "bm", "predictors": ["x"], **model}]
            config = {"tree": tree, "traits": {"table": "t.csv", "models": models}}
            return self.stemcrown("traits", config).summary["models"][0]

        near, far = fit(0), fit(1e7)
        slope = near["estimates"]["coefficient(x)"]
        self.assertAlmostEqual(far["estimates"]["coefficient(x)"], slope, places=7)
        self.assertAlmostEqual(
            far["estimates"]["root"], near["estimates"]["root"] - 1e7 * slope, delta=1
        )
        self.assertAlmostEqual(
            far["standard_errors"]["root"] / far["standard_errors"]["coefficient(x)"], 1e7, delta=9
        )
        rounded = fit(0, TREE.replace("A:1,", "A:1.0001,"), drift=True)
        self.assertIsNone(rounded["estimates"]["drift"])
        self.assertAlmostEqual(rounded["f_tests"][0]["f"] / near["f_tests"][0]["f"], 1, places=3)

    def test_only_a_nested_model_has_a_p_value(self):
        first = {"type": "bm", "lambda": True}
        models = [first, {"type": "ou", "predictors": ["y"]}, {**first, "predictors": ["y"]}]
        fits = self.fit(TABLE.replace("4,", "4,0"), columns=["x"], models=models).summary["models"]
        self.assertEqual([fit["p_value"] is None for fit in fits], [True, True, False])

    def test_individuals_of_one_tip_give_the_variance_within_it(self):
        text = "taxon,x\n" + "".join(
            f"{tip},{10 * i + offset}\n"
            for i, tip in enumerate("ABCDE")
            for offset in (-0.1, 0, 0.1)
        )
        estimates = self.fit(text).summary["models"][0]["estimates"]
        self.assertAlmostEqual(estimates["error"], 0.01, delta=1e-4)
        self.assertGreater(estimates["heritability"], 0.999)


class TraitModels(ProgramTest):
    def test_larger_models_fit_no_worse_and_the_truth_is_within_the_errors(self):
        summary = self.stemcrown("traits", radiation(shifts={}, models=[])).summary["trait_shifts"]
        truth = ["sp30", "sp36"]
        self.assertIn(truth, [shift["taxa"] for shift in summary["shifts"]])
        island = {"clades": [{"taxa": truth, "regime": "island"}]}
        models = [
            {"type": "bm"},
            {"type": "ou"},
            *(
                {"type": "ou", "regimes": island, "alpha": form}
                for form in ("scalar", "diagonal", "full")
            ),
            {"type": "ou", "regimes": island, "alpha": "full", "error": True},
        ]
        fits = self.stemcrown("traits", radiation(models=models)).summary["models"]
        self.assertEqual([fit["parameters"] for fit in fits], [5, 6, 8, 9, 11, 13])
        for smaller, larger in zip(fits, fits[1:]):
            self.assertGreater(larger["log_likelihood"], smaller["log_likelihood"] - 1e-5)
        for name, truth in (
            ("alpha", 0.15),
            ("sigma2(size)", 0.02),
            ("sigma2(size,limb)", 0.012),
            ("optimum(size,island)", 4.5),
        ):
            self.assertAlmostEqual(
                fits[2]["estimates"][name], truth, delta=3.5 * fits[2]["standard_errors"][name]
            )

    def test_a_strong_pull_makes_the_integrated_process_brownian(self):
        models = [
            {"type": "bm"},
            {"type": "iou", "alpha": 1e6},
            {"type": "iou", "root": "stationary"},
        ]
        fits = self.stemcrown("traits", radiation(columns=["size"], models=models)).summary[
            "models"
        ]
        self.assertAlmostEqual(fits[0]["log_likelihood"], fits[1]["log_likelihood"], places=3)
        self.assertGreater(fits[2]["estimates"]["alpha"], 0)

    def test_noisy_traits_keep_nested_fits_in_order(self):
        rows = [row.split(",") for row in (DATA / "radiation.csv").read_text().splitlines()[1:]]
        noise = random.Random(1)
        self.write(
            "noisy.csv",
            "".join(
                f"{name},{noise.gauss(float(size), 0.4)},{noise.gauss(float(limb), 0.3)}\n"
                for name, size, limb, _ in rows
            ),
        )
        models = [
            {"type": "bm", "error": True},
            {"type": "iou", "error": True},
            {"type": "ou", "error": True},
            {"type": "ou", "error": True, "alpha": "diagonal"},
        ]
        fits = self.stemcrown("traits", radiation(table="noisy.csv", models=models)).summary
        bm, iou, scalar, diagonal = (fit["log_likelihood"] for fit in fits["models"])
        self.assertGreater(iou, bm - 1e-3)
        self.assertGreater(scalar, bm - 1e-5)
        self.assertGreater(diagonal, scalar - 1e-5)

    def test_the_closed_form_and_the_optimiser_agree(self):
        rows = (DATA / "radiation.csv").read_text().splitlines()
        self.write("exact.csv", "\n".join([rows[0] + ",a,b", *(row + ",0,0" for row in rows[1:])]))
        for method in ("ml", "reml"):
            closed, searched = (
                self.stemcrown("traits", radiation(method=method, **keys)).summary["models"][1]
                for keys in ({}, {"table": "exact.csv", "errors": ["a", "b"]})
            )
            self.assertAlmostEqual(closed["log_likelihood"], searched["log_likelihood"], places=6)
            for name, error in closed["standard_errors"].items():
                self.assertAlmostEqual(
                    searched["standard_errors"][name] / error, 1, places=2, msg=name
                )

    def test_simulated_data_have_the_model_s_variance(self):
        model = {"type": "bm", "sigma2": 0.5, "root_value": 7, "simulate": 2000}
        self.write("table.csv", TABLE)
        result = self.stemcrown(
            "traits",
            {"tree": TREE, "traits": {"table": "table.csv", "columns": ["x"], "models": [model]}},
        )
        squares = [
            (float(row["x"]) - 7) ** 2
            for row in table_of(result, "traits-simulated.tsv")
            if row["taxon"] == "A"
        ]
        self.assertAlmostEqual(sum(squares) / 2000, 1.5, delta=4.5 * 1.5 * math.sqrt(2 / 2000))


class StatisticalTraitsAndAges(ProgramTest):
    def test_fits_over_the_trees_of_a_run(self):
        config = example(
            traits={
                "table": str(DATA / "sizes.csv"),
                "trees": ["dated/chain1.trees", "dated/chain2.trees"],
            },
            mcmc={"chains": 2, "samples": 100},
        )
        self.stemcrown("run", config, out="dated")
        fit = self.stemcrown("traits", config).summary["models"][0]
        over = fit["over_trees"]["sigma2"]
        self.assertTrue(over["q025"] < fit["estimates"]["sigma2"] < over["q975"])
        self.assertGreater(over["total_error"], fit["standard_errors"]["sigma2"])

    def test_the_stored_subtrees_agree_with_a_whole_pass(self):
        self.write("gaps.csv", "taxon,x,y\nA,1,NA\nA,1.5,2\nB,NA,3\nC,2,1\nE,0,4\n")
        for keys in ({"columns": ["x"]}, {"relaxed": True, "process": "ou"}):
            factor = {"type": "traits", "table": "gaps.csv", **keys}
            self.stemcrown("run", five_tips(factors=[factor], mcmc=SHORT), "--verify")

    def test_the_posterior_of_two_tips_is_that_of_quadrature(self):
        """At a rate of 1, the tips' difference of 6 is normal with variance twice the age."""
        self.write("pair.csv", "taxon,x\nA,0\nB,6\n")
        normal = [(-5 + i / 10, math.exp(-((-5 + i / 10) ** 2) / 2)) for i in range(0, 101, 4)]
        factors = [(math.exp(0.8 * z - 0.32), weight) for z, weight in normal]
        pairs = [(a + b, u * v) for a, u in factors for b, v in factors]
        for keys, totals in (({}, [(2, 1)]), ({"relaxed": True, "spread": 0.8}, pairs)):
            weights = {
                age: sum(
                    weight * math.exp(-18 / (age * total)) / math.sqrt(age * total)
                    for total, weight in totals
                )
                for age in (1.05 + i / 10 for i in range(90))
            }
            config = five_tips(
                tree="(A,B);",
                root={"node": "root", "min": 1, "max": 10},
                tree_prior={"type": "uniform"},
                factors=[{"type": "traits", "table": "pair.csv", "sigma2": 1, **keys}],
                mcmc={"target_ess": 10_000},
            )
            self.assert_mean(
                self.stemcrown("run", config).node("root"),
                sum(age * w for age, w in weights.items()) / sum(weights.values()),
            )

    def test_at_fixed_ages_the_posterior_is_near_the_fit(self):
        config = radiation(method="reml", models=[{"type": "bm"}])
        estimates = self.stemcrown("traits", config).summary["models"][0]["estimates"]
        tree = (DATA / "radiation.nwk").read_text()
        sampled = self.stemcrown(
            "run",
            {
                "tree": labelled_with_ages(tree),
                "tree_prior": {"type": "uniform"},
                "factors": [{"type": "traits", "table": str(DATA / "radiation.csv")}],
            },
        ).summary["parameters"]
        correlation = estimates["sigma2(size,limb)"] / math.sqrt(
            estimates["sigma2(size)"] * estimates["sigma2(limb)"]
        )
        for name, value in (
            ("sigma2(size)", estimates["sigma2(size)"]),
            ("trait_correlation(size,limb)", correlation),
        ):
            self.assertAlmostEqual(sampled[name]["median"], value, delta=sampled[name]["sd"] / 2)


def labelled_with_ages(newick):
    """Each node with the label that fixes its age."""
    text, age = "", 0
    for piece in newick.strip().rstrip(";").replace(")", ",)").split(","):
        name, _, length = piece.partition(":")
        age = age if name.startswith(")") else 0
        text += f")'@{age:.6f}'" if name.startswith(")") else "," + name
        age += float(length or 0)
    return text[1:] + ";"
