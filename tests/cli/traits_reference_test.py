"""Trait models against other programs' values, which are kept beside the public data sets."""

import json
import unittest

from experiment_test import table_of
from program import SHARED, ProgramTest

DATA = SHARED / "data" / "traits"
needs_values = unittest.skipUnless(DATA.exists(), "no public data sets")


def reference(name):
    return json.loads((SHARED / "reference" / "traits" / f"{name}.json").read_text())


def fit(test, data, columns, **keys):
    return test.stemcrown(
        "traits",
        {
            "tree": str(DATA / f"{data}.nwk"),
            "traits": {"table": str(DATA / f"{data}.csv"), "columns": columns, **keys},
        },
    )


def likelihoods(test, data, columns, models, **keys):
    return [
        model["log_likelihood"]
        for model in fit(test, data, columns, models=models, **keys).summary["models"]
    ]


def assert_all_close(test, found, expected, relative):
    test.assertEqual(len(found), len(expected))
    for a, b in zip(found, expected):
        test.assertAlmostEqual(a, b, delta=relative * abs(b))


@needs_values
class TraitLikelihoods(ProgramTest):
    def test_one_trait(self):
        families = {
            "BM": {"type": "bm"},
            "OUfixedRoot": {"type": "ou"},
            "OUrandomRoot": {"type": "ou", "root": "stationary"},
            "lambda": {"type": "bm", "lambda": True},
            "BM_error": {"type": "bm", "error": True},
        }
        for key, values in list(reference("univariate").items())[1:]:
            data, column = key.split(":")
            for name, found in zip(
                families, likelihoods(self, data, [column], list(families.values()))
            ):
                self.assertAlmostEqual(
                    found, values[name]["dense"]["logL"], delta=1e-5, msg=f"{key} {name}"
                )
            self.assertAlmostEqual(
                likelihoods(self, data, [column], [{"type": "bm"}], method="reml")[0],
                values["BM"]["dense"]["REML_logL"],
                delta=1e-8,
            )
            at = values["at_fixed"]
            bm = {"type": "bm", "sigma2": at["sigma2"], "root_value": at["mu"]}
            ou = {"type": "ou", "sigma2": at["sigma2"], "optimum": at["mu"], "alpha": at["alpha"]}
            error = {"error": at["sigma2_error"]}
            fixed = {
                "BM": bm,
                "OUfixedRoot": ou,
                "OUrandomRoot": {**ou, "root": "stationary"},
                "lambda": {**bm, "lambda": at["lambda"]},
                "BM_error": {**bm, **error},
                "OUfixedRoot_error": {**ou, **error},
            }
            for name, found in zip(fixed, likelihoods(self, data, [column], list(fixed.values()))):
                self.assertAlmostEqual(found, at["logL"][name], delta=1e-8, msg=f"{key} {name}")

    def test_several_traits(self):
        for data in ("toy", "monkeys", "anole"):
            values = reference("mvou")[data]
            rows = [line.split(",") for line in (DATA / f"{data}.csv").read_text().splitlines()]
            for cell in values["missing"]:
                next(row for row in rows if row[0] == cell["taxon"])[
                    rows[0].index(cell["trait"])
                ] = "NA"
            gaps = self.write("gaps.csv", "\n".join(map(",".join, rows)))
            for name, case in values["cases"].items():
                ou = {
                    "type": "ou",
                    "alpha": case["A"],
                    "sigma2": values["R"],
                    "optimum": values["beta"],
                }
                fixed = {**ou, "root_value": values["x0"]}
                for model, keys, expected in (
                    (fixed, {}, case["fixed_root"]["dense"]),
                    (
                        {**fixed, "error": values["Se"]},
                        {"table": str(gaps)},
                        case["error_missing"]["dense"],
                    ),
                    ({**ou, "root": "stationary"}, {}, case["stationary_root"]),
                ):
                    if expected is not None:
                        self.assertAlmostEqual(
                            likelihoods(self, data, values["traits"], [model], **keys)[0],
                            expected,
                            delta=1e-8,
                            msg=f"{data} {name}",
                        )
        for data in ("anole", "monkeys"):
            values = reference("mvbm")[data]
            self.assertAlmostEqual(
                likelihoods(self, data, values["traits"], [{"type": "bm"}])[0],
                values["logL"],
                delta=1e-8,
            )

    def test_rates_by_regime(self):
        regimes = {
            "table": str(DATA / "anole_regime_segments.csv"),
            "column": "regime",
            "length": "length",
        }
        found = likelihoods(self, "anole", ["SVL"], [{"type": "bm", "regimes": regimes}])[0]
        self.assertAlmostEqual(found, reference("multirate_bm")["dense"]["logL"], delta=1e-5)

    def test_butler_and_king(self):
        values = reference("butler_king")
        for root, key in (
            ("free", "dense_fixed_free_root"),
            ("optimum", "dense_fixed_root_at_optimum"),
            ("stationary", "dense_stationary_root"),
        ):
            expected = values[key]["fits"]
            models = [
                {
                    "type": "ou",
                    "root": root,
                    "regimes": {"table": str(DATA / "bimac_regimes.csv"), "column": name},
                }
                for name in expected
            ]
            found = fit(self, "bimac", ["log_size"], models=[{"type": "bm"}, *models]).summary[
                "models"
            ][1:]
            for own, right in zip(found, expected.values()):
                self.assertEqual(own["parameters"], right["df"])
                # Ours may go on towards Brownian motion, where theirs stops at an alpha of 0.001.
                slack = 0.005 if right["alpha_at_bound"] else 2e-5
                for ours, theirs in (("aic", "AIC"), ("bic", "SIC")):
                    self.assertTrue(-slack < own[ours] - right[theirs] < 2e-5, (root, own, right))


@needs_values
class TraitStatistics(ProgramTest):
    def test_ancestors(self):
        values = reference("ancestral_bm")
        result = fit(self, "bimac", ["log_size"], models=[{"type": "bm", "ancestors": True}])
        rows = {row["node"]: row for row in table_of(result, "traits-ancestors.tsv")}
        assert_all_close(
            self, [float(rows[node]["mean"]) for node in values["node"]], values["mean"], 1e-9
        )
        assert_all_close(
            self,
            [float(rows[node]["sd"]) ** 2 for node in values["node"]],
            values["variance"],
            1e-9,
        )

    def test_regression_and_anova(self):
        both = {"predictors": ["SVL"], "groups": ["ecomorph"]}
        for name, data, column, keys, relative in (
            ("slides_phylo_BM", "anova_phylo", "y", {"groups": ["group"]}, 1e-8),
            ("slides_phylo_OLS", "anova_phylo", "y", {"groups": ["group"], "lambda": 0}, 1e-7),
            ("anole_ANOVA_BM", "anole", "SVL", {"groups": ["ecomorph"]}, 1e-8),
            ("anole_regression_BM", "anole", "HL", {"predictors": ["SVL"]}, 1e-8),
            ("anole_ANCOVA_BM", "anole", "HLL", both, 1e-8),
            ("anole_ANCOVA_lambda", "anole", "HLL", {**both, "lambda": True}, 1e-4),
        ):
            values = reference("anova")[name]
            found = fit(self, data, [column], models=[{"type": "bm", **keys}]).summary["models"][0]
            terms = [
                term for term in found["estimates"] if term.startswith(("root", "coefficient"))
            ]
            test = found["f_tests"][1 if len(found["f_tests"]) > 1 else 0]
            assert_all_close(
                self,
                [found[part][term] for part in ("estimates", "standard_errors") for term in terms],
                values["coef"] + values["se"],
                relative,
            )
            assert_all_close(
                self,
                [test["f"], test["r_squared"], *test["df"]],
                [values["F"], values["R2_vs_null"], *values["df"]],
                relative,
            )
            self.assertAlmostEqual(test["p_value"] / values["p_F"], 1, delta=100 * relative)

    def test_pca(self):
        for data in ("anole", "monkeys"):
            for mode, key in (("covariance", "cov"), ("correlation", "corr")):
                values = reference("ppca")[data][key]
                result = fit(self, data, values["traits"], pca=mode)
                axes = result.summary["pca"]
                scores = {row["taxon"]: row for row in table_of(result, "traits-pca.tsv")}
                assert_all_close(
                    self, [axis["variance"] for axis in axes], values["eigenvalues"], 1e-8
                )
                for j, axis in enumerate(axes):
                    sign = (
                        1
                        if axis["loadings"][values["traits"][0]] * values["loadings"][0][j] > 0
                        else -1
                    )
                    assert_all_close(
                        self,
                        [sign * value for value in axis["loadings"].values()],
                        [row[j] for row in values["loadings"]],
                        1e-6,
                    )
                    assert_all_close(
                        self,
                        [
                            sign * float(scores[taxon][f"PC{j + 1}"])
                            for taxon in values["score_taxa"]
                        ],
                        [row[j] for row in values["scores"]],
                        1e-6,
                    )

    def test_shifts_fit_at_least_as_well_as_phylogeneticem_s(self):
        for data, columns, peer in (
            ("monkeys", ["PC1", "PC2"], "PhyloEM_default_10_alphas"),
            ("chelonia", ["log_size"], "PhyloEM_merged"),
        ):
            theirs = reference(f"shifts_{data}")[peer]["path"]
            path = fit(self, data, columns, shifts={}).summary["trait_shifts"]["path"]
            self.assertEqual(len(path), len(theirs))
            for own, right in zip(path, theirs):
                self.assertGreater(
                    own["log_likelihood"],
                    right["dense_logL_same_shifts"] - 1e-6,
                    (data, right["K"]),
                )
