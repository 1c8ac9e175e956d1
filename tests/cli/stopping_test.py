"""`shifts`, `traits`, `simulate` and `experiment` show progress, and stop with what is finished."""

import json
import random
import signal
import subprocess

from program import DATA, PROGRAM, ProgramTest

TREE = str(DATA / "radiation.nwk")
RECIPE = {"tree_prior": {"birth": 1, "death": 0}, "simulate": {"tips": 2000, "root_age": 5}}
ENDLESS_SCAN = {"tree": TREE, "shifts": {"simulations": 10**7}}
ENDLESS_TREES = {**RECIPE, "simulate": {**RECIPE["simulate"], "trees": 10**7}}
ENDLESS_RUN = {
    **RECIPE,
    "simulate": {"tips": 8, "root_age": 5, "sites": 100},
    "mcmc": {"target_ess": 10**6},
    "experiment": {"analysis": "run", "replicates": 2},
}


def limited(config, section, seconds):
    return {**config, section: {**config.get(section, {}), "max_seconds": seconds}}


class Stopping(ProgramTest):
    def slow_traits(self):
        """The second model has over a hundred parameters, and takes many minutes."""
        generator = random.Random(1)
        rows = [
            f"sp{i + 1}," + ",".join(str(generator.random()) for _ in range(9)) for i in range(80)
        ]
        self.write("many.csv", "\n".join(["taxon,a,b,c,d,e,f,g,h,i", *rows]))
        models = [{"type": "bm"}, {"type": "iou", "alpha": "full", "error": True}]
        return {"tree": TREE, "traits": {"table": "many.csv", "models": models}}

    def interrupt(self, command, config, progress, number):
        """Sends the signal after the first line of progress. Returns that, and the summary."""
        path = self.write("long.json", json.dumps(config))
        out = self.folder / f"{command}{number}"
        with subprocess.Popen(
            [PROGRAM, command, path, "--out", out, "--threads", "1"],
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            line = next(line for line in process.stderr if progress in line)
            process.send_signal(number)
            _, messages = process.communicate()
        self.assertEqual(process.returncode, 3, messages)
        self.assertIn("it was interrupted", messages)
        return line, json.loads((out / "summary.json").read_text())

    def test_an_interrupted_scan_keeps_its_clades_and_simulations(self):
        line, summary = self.interrupt("shifts", ENDLESS_SCAN, "simulations", signal.SIGTERM)
        self.assertIn("left", line)
        self.assertEqual(len(summary["shifts"]), 78)
        again = {"tree": TREE, "shifts": {"simulations": summary["simulations"]}}
        whole = self.stemcrown("shifts", again, seed=summary["seed"]).summary
        self.assertEqual(whole["shifts"], summary["shifts"])

    def test_interrupted_traits_keep_the_models_that_are_fitted(self):
        _, summary = self.interrupt("traits", self.slow_traits(), "1 of 2 models", signal.SIGINT)
        self.assertEqual([model["name"] for model in summary["models"]], ["bm"])
        self.assertIn("the model iou", summary["unfinished"])

    def test_an_experiment_stops_within_a_replicate(self):
        _, summary = self.interrupt("experiment", ENDLESS_RUN, "0 of 2 replicates", signal.SIGINT)
        self.assertEqual([own["replicates"] for own in summary["settings"]], [0])

    def test_every_command_obeys_its_limit(self):
        for command, config in (
            ("shifts", ENDLESS_SCAN),
            ("traits", self.slow_traits()),
            ("simulate", ENDLESS_TREES),
            ("experiment", ENDLESS_RUN),
        ):
            for section in (command, "mcmc")[: 1 if command == "experiment" else 2]:
                for seconds in (1e-9, 0.2):
                    with self.subTest(command=command, section=section, seconds=seconds):
                        result = self.stemcrown(
                            command, limited(config, section, seconds), status=3
                        )
                        stop = f"{section}.max_seconds stopped it"
                        self.assertIn(stop, " ".join(result.summary["warnings"]))

    def test_a_stopped_simulation_leaves_whole_trees(self):
        result = self.stemcrown("simulate", limited(ENDLESS_TREES, "simulate", 0.3), status=3)
        trees = (result.folder / "simulated.nwk").read_text()
        self.assertEqual(trees.count(";"), len(result.summary["trees"]))
        self.assertEqual(trees.count(","), 1999 * trees.count(";"))

    def test_a_stopped_experiment_goes_on_to_the_same_results(self):
        config = {
            **RECIPE,
            "simulate": {"tips": 30, "root_age": 5},
            "shifts": {"simulations": 20},
            "experiment": {"analysis": "shifts", "replicates": 60},
        }
        self.stemcrown("experiment", limited(config, "experiment", 1e-9), out="part", status=3)
        resumed = self.stemcrown("experiment", config, "--resume", out="part")
        whole = self.stemcrown("experiment", config)
        self.assertEqual(resumed.files()["experiment.tsv"], whole.files()["experiment.tsv"])

    def test_a_limit_must_be_positive(self):
        self.assert_refused(limited(ENDLESS_SCAN, "mcmc", 0), "mcmc.max_seconds", command="shifts")
