"""Tests for shifts in diversification, shifts in the prior, and rates that vary with age."""

import shutil
import unittest

from program import DATA, SHARED, ProgramTest, clade, five_tips

WHALES = SHARED / "data" / "whales"
DATED = "((((A:1,B:1):1,(C:1.5,D:1.5):0.5):4,E:6):1,F:7);"
SHIFT = {"name": "fast", "taxa": ["A", "C"], "age": 30, "process": {"birth": 0.3, "death": 0.1}}
DOLPHINS = (
    "Stenella Delphinus Tursiops Sousa Lagenodelphis Lagenorhynchus Cephalorhynchus Lissodelphis "
    "Sotalia Steno Grampus Feresa Peponocephala Globicephala Pseudorca Orcaella Orcinus"
).split()


def scan(tree=DATED, simulations=0, clades="all", **keys):
    return {
        "tree": tree,
        "tree_prior": {"type": "yule"},
        "shifts": {"simulations": simulations, "clades": clades},
        **keys,
    }


class ShiftScan(ProgramTest):
    def test_the_simulated_radiation_is_found(self):
        result = self.stemcrown("shifts", scan(str(DATA / "radiation.nwk"), 99))
        rows = result.summary["shifts"]
        islanders = {
            line.split(",")[0]
            for line in (DATA / "radiation.csv").read_text().splitlines()
            if "island" in line
        }
        self.assertLessEqual(set(rows[0]["taxa"]), islanders)
        self.assertEqual((len(rows), rows[-1]["p_value"]), (78, 1))
        self.assertLessEqual(rows[0]["p_value"], 0.05)
        self.assertIn("evidence of a shift", (result.folder / "report.html").read_text())

    def test_the_order_of_children_changes_nothing(self):
        flipped = "(F:7,(E:6,((D:1.5,C:1.5):0.5,(B:1,A:1):1):4):1);"
        found = [
            {
                row["tips"]
                + row["age"]: (round(row["log_ratio"], 6), row["p_value"], row["mcconway_sims"])
                for row in self.stemcrown("shifts", scan(tree, 50, tree_prior={})).summary["shifts"]
            }
            for tree in (DATED, flipped)
        ]
        self.assertEqual(found[0], found[1])

    def test_rounding_is_accepted_and_a_short_tip_is_not(self):
        self.stemcrown("shifts", scan("((A:333.3333,B:333.3334):516.6667,C:850);"))
        self.assert_refused(scan("((A:3,B:2):1,C:4);"), "B is 1 short", command="shifts")

    def test_listed_clades(self):
        whole = {row["tips"]: row for row in self.stemcrown("shifts", scan()).summary["shifts"]}
        listed = self.stemcrown(
            "shifts", scan(simulations=20, clades=[{"taxa": ["A", "D"], "age": 4}])
        )
        self.assertEqual(
            [row["log_ratio"] for row in listed.summary["shifts"]], [whole[4]["log_ratio"]]
        )
        self.assert_refused(
            scan(clades=[{"taxa": ["A", "D"], "age": 1}]), "from 2 to 6", command="shifts"
        )
        self.assert_refused(
            scan(tree_prior={"type": "uniform"}), "yule or birth_death", command="shifts"
        )

    def test_an_undated_tree_gains_evidence_from_its_calibrations(self):
        def ratio(*calibrations):
            config = five_tips(*calibrations, **scan("((((A,B),(C,D)),E),F);", 9))
            return next(
                row
                for row in self.stemcrown("shifts", config).summary["shifts"]
                if row["tips"] == 4
            )

        young = ratio(clade("AC", min=1, max=2))
        self.assertIsNone(young["age"])
        self.assertGreater(young["log_ratio"], ratio()["log_ratio"] + 3)
        self.assertTrue(0.1 <= young["p_value"] <= 1)

    @unittest.skipUnless(WHALES.exists(), "no public data sets")
    def test_the_top_clade_of_the_whales_is_of_dolphins(self):
        trees = sorted(WHALES.glob("*.nwk"))
        self.assertEqual(len(trees), 2)
        for tree in trees:
            for kind in ("yule", "birth_death"):
                top = self.stemcrown("shifts", scan(str(tree), tree_prior={"type": kind})).summary[
                    "shifts"
                ][0]
                self.assertTrue(all(name.split("_")[0] in DOLPHINS for name in top["taxa"]), top)

    @unittest.skipUnless(shutil.which("Rscript"), "no R")
    def test_ape_has_the_same_sister_statistics(self):
        top = self.stemcrown("shifts", scan(str(DATA / "radiation.nwk"))).summary["shifts"][0]
        self.write(
            "tests.R",
            f"""
            tree <- ape::read.tree("{DATA / 'radiation.nwk'}")
            node <- ape::getMRCA(tree, c("{top['taxa'][0]}", "{top['taxa'][1]}"))
            both <- ape::Ntip(ape::extract.clade(tree, tree$edge[tree$edge[, 2] == node, 1]))
            x <- matrix(sort(c({top['tips']}, both - {top['tips']}), TRUE), 1)
            cat(ape::slowinskiguyer.test(x, TRUE)[[2]], ape::mcconwaysims.test(x)$chisq)""",
        )
        one_sided, statistic = map(float, self.call("Rscript", "tests.R").stdout.split())
        self.assertAlmostEqual(top["slowinski_guyer"], min(1, 2 * one_sided), places=5)
        self.assertAlmostEqual(top["mcconway_sims"], statistic, places=4)


class StatisticalOtherProcesses(ProgramTest):
    def assert_run_has_the_exact_prior(self, config, **mcmc):
        exact = self.stemcrown("prior", config).summary["nodes"]
        sampled = self.stemcrown("run", {**config, "mcmc": {"target_ess": 1000, **mcmc}}).summary[
            "nodes"
        ]
        for row, right in zip(sampled, exact):
            self.assert_mean(row, right["mean"])
        return exact

    def test_given_shifts(self):
        rates = {"birth": 0.03, "death": 0.01}
        local = ["node_age", "time_scale"]
        plain = self.stemcrown(
            "prior", five_tips(clade("AC", max=30), clade("AD", min=30), tree_prior=rates)
        )
        shifted = self.assert_run_has_the_exact_prior(
            five_tips(tree_prior={**rates, "shifts": [SHIFT]}), moves=local
        )
        self.assertLess(shifted[0]["mean"], 0.7 * plain.summary["nodes"][0]["mean"])
        estimated = {**SHIFT, "process": {"death": 0}}
        for more in ({}, {"construction": "joint", "origin": 120}):
            config = five_tips(
                clade("AB", min=5), tree_prior={**rates, **more, "shifts": [estimated]}
            )
            self.assert_run_has_the_exact_prior(config, moves=[*local, "tree_rates"])

    def test_a_shift_must_fit_the_calibrations(self):
        self.assert_refused(
            five_tips(clade("AB", min=40), tree_prior={"shifts": [SHIFT]}), "the crown of fast"
        )

    def test_varying_rates(self):
        level = {
            "type": "varying",
            "birth": {"type": "table", "ages": [0, 50], "rates": [0.05, 0.05]},
            "death": 0.01,
            "events": [{"age": 40, "survival": 0.2}],
        }
        epochs = {
            "birth": 0.05,
            "death": 0.01,
            "epochs": [{"from_age": 40, "birth": 0.05, "death": 0.01, "survival": 0.2}],
        }
        for a, b in zip(
            *(
                self.stemcrown("prior", five_tips(tree_prior=own)).summary["nodes"]
                for own in (level, epochs)
            )
        ):
            self.assertAlmostEqual(a["mean"], b["mean"], places=7)
        present = {"type": "lognormal", "meanlog": -4, "sdlog": 0.5}
        self.assert_run_has_the_exact_prior(
            five_tips(
                tree_prior={
                    "type": "varying",
                    "birth": {"type": "exponential", "present": present, "growth": 0.02},
                    "death": {"type": "linear", "present": 0.01, "slope": 0.0001},
                }
            )
        )
