"""Inputs on which `traits` could give a wrong answer and exit as if all were well."""

import random
import sys

from experiment_test import table_of
from program import DATA, PROGRAM, ROOT, ProgramTest
from traits_test import radiation

sys.path.append(str(ROOT / "tests" / "studies"))
import trait_shifts  # noqa: E402
import trait_tests  # noqa: E402
from trait_simulation import Process, Tree, replicate, table  # noqa: E402

HEADER, *ROWS = (DATA / "radiation.csv").read_text().splitlines()


def fit_rows(test, rows, **keys):
    test.write("table.csv", "\n".join([HEADER, *rows]))
    return test.stemcrown("traits", radiation(table="table.csv", **keys))


class TraitCopies(ProgramTest):
    def test_copied_rows_are_named_and_left_out(self):
        clean = fit_rows(self, ROWS).summary["models"]
        for copies in (ROWS, ROWS[:1], [HEADER, *ROWS, *ROWS[:7]]):
            result = fit_rows(self, ROWS + copies)
            self.assertEqual(result.summary["models"], clean)
            self.assert_mentions(result.messages, "left out as duplicates", "(lines ")

    def test_individuals_are_kept_though_two_are_alike(self):
        individuals = [*ROWS, ROWS[0], "sp2,3.3,2.0,mainland", "sp3,2.2,1.8,mainland"]
        once = fit_rows(self, individuals, columns=["size"])
        self.assertEqual(once.summary["rows"], len(individuals))
        self.assert_mentions(once.messages, "sp1 (lines 2 and 82)")
        twice = fit_rows(self, individuals * 2, columns=["size"])
        self.assertEqual(twice.summary["rows"], len(individuals))
        for a, b in zip(once.summary["models"], twice.summary["models"]):
            self.assertAlmostEqual(a["log_likelihood"], b["log_likelihood"], places=5)

    def test_a_species_value_repeated_for_each_individual_is_refused(self):
        name, size, _, habitat = ROWS[0].split(",")
        self.write("table.csv", "\n".join([HEADER, *ROWS, f"{name},{size},1.5,{habitat}"]))
        self.assert_refused(
            radiation(table="table.csv"), "size is the same in all rows", command="traits"
        )


class TraitCategories(ProgramTest):
    def test_groups_spelt_in_several_ways(self):
        keys = {"columns": ["limb"], "models": [{"type": "bm", "groups": ["habitat"]}]}
        clean = fit_rows(self, ROWS, **keys).summary["models"]
        for spelling in ("Mainland", "MAINLAND", '" mainland "', "mainland\u00a0", "main land"):
            result = fit_rows(self, [ROWS[0].replace("mainland", spelling), *ROWS[1:]], **keys)
            self.assertEqual(result.summary["models"], clean, spelling)

    def test_case_that_may_have_a_meaning_is_refused(self):
        rows = [row.replace("mainland", "Aa").replace("island", "aa") for row in ROWS]
        self.write("table.csv", "\n".join([HEADER, *rows]))
        config = radiation(table="table.csv", models=[{"type": "bm", "groups": ["habitat"]}])
        self.assert_refused(config, '"Aa"', '"aa"', command="traits")

    def test_regimes_spelt_in_several_ways(self):
        self.write("x.csv", "taxon,x\nA,1\nB,2.5\nC,4\nD,-1\nE,0.5\n")

        def fits(other):
            rows = f"node,regime\nA,été\nB,été\nu,été\nD,{other}\n"
            self.write("r.csv", rows + "".join(f"{node},dry\n" for node in "CEvwr"))
            clades = [
                {"taxa": [tip], "regime": own} for tip, own in zip("ABD", ("été", "été", other))
            ]
            models = [
                {"type": "bm", "regimes": regimes}
                for regimes in ({"table": "r.csv", "column": "regime"}, {"clades": clades})
            ]
            tree = "(((A:1,B:1)u:1,C:2)v:1,(D:2.5,E:2.5)w:0.5)r;"
            config = {"tree": tree, "traits": {"table": "x.csv", "models": models}}
            return self.stemcrown("traits", config).summary["models"]

        self.assertEqual(fits("Été "), fits("été"))


class TraitAncestors(ProgramTest):
    def test_states_include_the_regression(self):
        rows = "a,2.1,1\nb,3.9,2\nc,6.2,3\nd,7.9,4\ne,NA,50\nf,10.1,5\n"

        def states(rows):
            self.write("p.csv", "sp,y,x\n" + rows)
            model = {"type": "bm", "predictors": ["x"], "ancestors": True}
            config = {
                "tree": "((a:1,b:1)ab:1,(c:1,(d:0.5,e:0.5):0.5):1,f:2);",
                "traits": {"table": "p.csv", "models": [model]},
            }
            found = table_of(self.stemcrown("traits", config), "traits-ancestors.tsv")
            return {row["node"]: (float(row["mean"]), float(row["sd"])) for row in found}

        found = states(rows)
        for tip, value in zip("abcdf", (2.1, 3.9, 6.2, 7.9, 10.1)):
            self.assertEqual(found[tip], (value, 0))
        self.assertAlmostEqual(found["e"][0], 98.5, delta=0.05)
        self.assertGreater(found["e"][1], 1)  # The slope's error, far beyond the data.
        # Where the predictor is not known, its origin must not matter.
        lines = (line.rpartition(",") for line in rows.split())
        moved = states("".join(f"{start},{float(x) + 1000}\n" for start, _, x in lines))
        for before, after in zip(found["ab"], moved["ab"]):
            self.assertAlmostEqual(before, after, places=5)
        self.assertEqual(states(rows.replace("2.1,1", "2.1,NA"))["a"], (2.1, 0))


class TraitRidges(ProgramTest):
    def fit(self, tree, columns, *models):
        self.write("x.csv", columns)
        return self.stemcrown(
            "traits", {"tree": tree, "traits": {"table": "x.csv", "models": models}}
        )

    def test_lambda_and_error_are_one_parameter_on_level_tips_only(self):
        for level in (True, False):
            generator = random.Random(1)
            tree = Tree(60, generator, level)
            values = [generator.gauss(x, 0.4) for x in Process().trait(tree, generator)]
            alone = {"type": "bm", "lambda": True}
            result = self.fit(
                tree.newick(), table(tree, {"y": values}), alone, {**alone, "error": True}
            )
            one, both = result.summary["models"]
            self.assertEqual(both["parameters"], one["parameters"] + (0 if level else 1))
            for name in ("lambda", "error", "sigma2"):
                self.assertEqual(both["estimates"][name] is None, level, name)
            if level:
                self.assertIsNone(both["standard_errors"]["lambda"])
                self.assertIsNone(both["p_value"])
                self.assert_mentions(result.messages, "lambda, error", "cannot be told apart")

    def test_a_star_tells_the_rate_from_nothing_else(self):
        star = "(A:1,B:1,C:1,D:1,E:1,F:1);"
        rows = "taxon,x\nA,1\nB,2.5\nC,4\nD,-1\nE,0.5\nF,3\n"
        result = self.fit(star, rows, {"type": "bm", "lambda": True})
        self.assert_mentions(result.messages, "lambda cannot be estimated")
        for model in ({"type": "ou"}, {"type": "bm", "error": True}):
            result = self.fit(star, rows, model)
            self.assert_mentions(result.messages, "cannot be told apart")
            self.assertIsNone(result.summary["models"][0]["standard_errors"]["sigma2"])


class TraitNesting(ProgramTest):
    def test_no_model_fits_worse_than_brownian_motion_within_it(self):
        generator = random.Random(1)
        tree = Tree(40, generator)
        tree.lengths[-2:] = [1e-4, 1e-4]
        self.write("x.csv", table(tree, {name: Process().trait(tree, generator) for name in "xy"}))
        models = [
            {"type": "bm"},
            *(
                {"type": own, "alpha": form}
                for own in ("ou", "iou")
                for form in ("scalar", "diagonal")
            ),
        ]
        config = {"tree": tree.newick(), "traits": {"table": "x.csv", "models": models}}
        for fit in self.stemcrown("traits", config).summary["models"][1:]:
            self.assertGreater(fit["likelihood_ratio"], -1e-3, fit["name"])

    def test_the_closed_form_and_the_optimiser_give_one_p_value(self):
        self.write("exact.csv", "\n".join([HEADER + ",e", *(row + ",0" for row in ROWS)]))
        models = [{"type": "bm", "root_value": 3}, {"type": "ou", "predictors": ["limb"]}]
        closed, searched = (
            self.stemcrown("traits", radiation(columns=["size"], models=models, **keys)).summary[
                "models"
            ][1]["p_value"]
            for keys in ({}, {"table": "exact.csv", "errors": ["e"]})
        )
        self.assertAlmostEqual(closed / searched, 1, places=2)

    def test_a_predictor_under_brownian_motion_has_the_p_value_of_its_f_test(self):
        models = [{"type": "bm"}, {"type": "bm", "groups": ["habitat"]}]
        fit = self.stemcrown("traits", radiation(columns=["limb"], models=models)).summary[
            "models"
        ][1]
        self.assertAlmostEqual(fit["p_value"], fit["f_tests"][0]["p_value"], places=9)


class TraitRestrictedFits(ProgramTest):
    def test_several_optima_do_not_drive_the_pull_to_zero(self):
        island = {"clades": [{"taxa": ["sp30", "sp67"], "regime": "island"}]}
        config = radiation(method="reml", models=[{"type": "ou", "regimes": island}])
        fit = self.stemcrown("traits", config).summary["models"][0]
        self.assertAlmostEqual(fit["estimates"]["alpha"], 0.15, delta=0.1)


class StatisticalTraitLevels(ProgramTest):
    """At a level of 5%, more than 5 of 20 has a chance of 3 in 10,000."""

    def outcomes(self, case):
        return replicate(lambda generator: case.run(PROGRAM, generator), "test", 20)

    def test_true_models_are_seldom_rejected(self):
        for case in (trait_tests.Case(50, 30), trait_tests.Case(30, 10, pulls=(0.5,), first="ou")):
            found = self.outcomes(case)
            for name in found[0]:
                self.assertLessEqual(sum(own[name] <= 0.05 for own in found), 5, (case, name))

    def test_a_pull_is_found(self):
        found = self.outcomes(trait_tests.Case(30, 10, pulls=(3,)))
        self.assertGreaterEqual(sum(own["`ou`"] <= 0.05 for own in found), 15)

    def test_shifts_are_seldom_invented(self):
        for case in (
            trait_shifts.Case("optimum", 40, 3, pulls=(0,)),
            trait_shifts.Case("optimum", 40, 20, pulls=(0.5,)),
            trait_shifts.Case("optimum", 40, 3, pulls=(0,), noise=0.3),
            trait_shifts.Case("rate", 40, 10, pulls=(0,), noise=0.3),
            trait_shifts.Case("rate", 40, 20, pulls=(0,)),
            trait_shifts.Case("rate", 40, 10, pulls=(20,)),
        ):
            self.assertLessEqual(sum(false > 0 for _, _, false in self.outcomes(case)), 5, case)

    def test_the_example_has_its_one_shift(self):
        found = self.stemcrown("traits", radiation(shifts={})).summary["trait_shifts"]
        self.assertEqual([shift["taxa"] for shift in found["shifts"]], [["sp30", "sp36"]])
