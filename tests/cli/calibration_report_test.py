"""What `prior` and `run` say of the calibrations: effective priors, causes and conflicts."""

import random

from program import BUILD, ProgramTest, clade, example, five_tips

PLUGIN = str(BUILD / "examples" / "plugin" / "libexample_plugin.so")
CONFLICT = "posterior lies far outside"


def above(offset):
    return {"type": "lognormal", "meanlog": 0.3, "sdlog": 0.9, "offset": offset}


def soft(low, high):
    return {"type": "soft_uniform", "min": low, "max": high}


def simulated(tips, calibrated):
    """A Yule tree of height 100, with soft bounds at 15% from the ages of some nodes."""
    rng = random.Random(tips)
    lineages = [(f"t{i}", f"t{i}") for i in range(tips)]
    nodes, age = [], 0
    while len(lineages) > 1:
        age += rng.expovariate(len(lineages))
        (a, tip_a), (b, tip_b) = (lineages.pop(rng.randrange(len(lineages))) for _ in range(2))
        lineages.append((f"({a},{b})", tip_a))
        nodes.append(([tip_a, tip_b], age))
    calibrations = [
        {"taxa": taxa, "density": soft(85 * own / age, 115 * own / age)}
        for taxa, own in [*rng.sample(nodes[:-1], calibrated), nodes[-1]]
    ]
    return {"tree": lineages[0][0] + ";", "calibrations": calibrations}


class StatisticalEffectivePriors(ProgramTest):
    def test_a_run_shows_the_effective_priors_of_a_much_finer_average(self):
        config = {
            **simulated(120, 12),
            "tree_prior": {"birth": {"type": "log_uniform", "min": 1e-3, "max": 3}},
            "mcmc": {"chains": 1, "samples": 1},
        }
        run = self.stemcrown("run", config).summary
        self.assertLessEqual(run["rate_average"]["cdf_error"], 0.01)
        levels = {"q025": 0.025, "median": 0.5, "q975": 0.975}
        ages = [row["prior"][key] for row in run["calibrations"] for key in levels]
        fine = self.stemcrown("prior", {**config, "prior": {"rate_points": 1024, "cdf_ages": ages}})
        for row in run["calibrations"]:
            cdf = fine.node(row["name"])["cdf"]
            for key, level in levels.items():
                self.assertAlmostEqual(cdf[ages.index(row["prior"][key])], level, delta=0.01)

    def test_threads_do_not_change_an_average(self):
        config = {**simulated(12, 3), "tree_prior": {"construction": "joint"}}
        one, three = (self.stemcrown("prior", config, "--threads", n).summary for n in (1, 3))
        self.assertEqual(one, three)

    def test_too_few_points_get_a_warning(self):
        result = self.stemcrown("prior", {**simulated(120, 12), "prior": {"rate_points": 4}})
        self.assertIn("warning: the prior is rough", result.messages)


class CalibrationCauses(ProgramTest):
    def causes(self, config, name):
        rows = self.stemcrown("prior", config).summary["calibrations"]
        return [c["name"] for row in rows if row["name"] == name for c in row["causes"]]

    def test_two_children_that_push_alike_come_before_the_tree_prior(self):
        config = five_tips(
            clade("ABCD", density=above(5)),
            clade("AB", density=above(13)),
            clade("CD", density=above(13)),
            tree="(((A,B),(C,D)),E);",
        )
        self.assertCountEqual(self.causes(config, "ABCD")[:2], ["AB", "CD"])

    def test_four_minima_come_before_a_harmless_calibration(self):
        pairs = ["AB", "CD", "EF", "GH"]
        config = five_tips(
            clade("ABCDEFGHIJ", density=above(5)),
            clade("IJ", min=0.5, max=1),
            *(clade(pair, min=30) for pair in pairs),
            tree="(((((A,B),(C,D)),((E,F),(G,H))),(I,J)),K);",
        )
        self.assertCountEqual(self.causes(config, "ABCDEFGHIJ")[:4], pairs)

    def test_two_ancestors_hold_a_node_down(self):
        config = five_tips(
            clade("AB", density={"type": "normal", "mean": 40, "sd": 4}),
            clade("ABC", max=20),
            clade("ABCD", max=20.5),
        )
        self.assertCountEqual(self.causes(config, "AB")[:2], ["ABC", "ABCD"])

    def test_the_tree_prior_comes_first_where_it_is_the_cause(self):
        config = five_tips(
            clade("ABC", density={"type": "normal", "mean": 50, "sd": 8}),
            clade("AB", min=5),
            tree_prior={"type": "yule", "birth": 0.5},
        )
        self.assertEqual(self.causes(config, "ABC")[0], "tree_prior")

    def test_the_cause_is_found_among_hundreds_of_calibrations(self):
        config = simulated(500, 300)
        config["tree"] = f"((((A,B),(C,D)),E),{config['tree'][:-1]});"
        config["tree_prior"] = {"type": "yule", "birth": 0.06}
        config["calibrations"] += [
            {"node": "root", "min": 110, "max": 130},
            clade("ABCD", density=above(5)),
            clade("AB", min=20),
            clade("CD", min=20),
        ]
        self.assertCountEqual(self.causes(config, "ABCD")[:2], ["AB", "CD"])


class PosteriorConflicts(ProgramTest):
    def test_a_calibration_that_the_data_overrule_is_named(self):
        config = example(clock={"type": "strict"}, mcmc={"chains": 2, "samples": 200})
        config["calibrations"][0] = {
            "name": "Misplaced",
            "taxa": ["Brona", "Dolma"],
            "density": {"type": "skew_t", "location": 2, "scale": 0.1, "shape": 0, "df": 3},
        }
        messages = self.stemcrown("run", config).messages
        self.assertRegex(messages, f"warning: Misplaced: its {CONFLICT}.* older .* the data")
        self.assertEqual(messages.count(CONFLICT), 1)

    def test_ordinary_runs_raise_no_alarm(self):
        for config in example(), {**simulated(30, 15), "mcmc": {"chains": 2, "samples": 100}}:
            self.assertNotIn(CONFLICT, self.stemcrown("run", config).messages)


class OmittedFactors(ProgramTest):
    def test_a_prior_without_a_plugins_factor_says_so(self):
        config = five_tips(
            plugins=[PLUGIN],
            factors=[{"type": "protracted", "wait": 20}],
            mcmc={"chains": 1, "samples": 5},
        )
        for command in "prior", "run":
            result = self.stemcrown(command, config)
            self.assertRegex(result.messages, "warning: .* leave out the factor protracted")
            self.assertEqual(result.summary["prior_omits"], ["protracted"])
            for text in result.table, (result.folder / "report.html").read_text(encoding="utf-8"):
                self.assertIn("prior without factors", text)

    def test_a_likelihood_is_no_part_of_the_prior(self):
        result = self.stemcrown("prior", five_tips(factors=[{"type": "traits"}]))
        self.assertNotIn("prior_omits", result.summary)
