"""Simulation, experiments, and the same results from threads and from several processes."""

import csv
import shutil
import signal
import unittest

from program import DATA, PROGRAM, ROOT, ProgramTest, Result, example, parse_config
from resume_test import short_example, start, wait_for_size
from shifts_test import scan


def experiment(name, replicates):
    config = parse_config((ROOT / "configs" / "experiments" / f"{name}.json").read_text())
    config["experiment"]["replicates"] = replicates
    return config


def table_of(result, name):
    with open(result.folder / name, encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


class Simulate(ProgramTest):
    def test_calibrations_hold_and_the_config_runs(self):
        shift = {
            "age": 3,
            "process": {"type": "varying", "birth": {"type": "linear", "present": 1, "slope": 0.1}},
        }
        result = self.stemcrown(
            "simulate",
            {
                "tree_prior": {"birth": 0.3, "death": 0.1, "sampling": 0.8, "origin": 10},
                "clock": {"type": "autocorrelated", "rate": 0.01, "variance": 0.01},
                "simulate": {
                    "trees": 3,
                    "tips": 15,
                    "calibrations": 4,
                    "shifts": [shift],
                    "sites": 30,
                    "model": {"type": "wag"},
                },
            },
        )
        self.assertEqual([tree["tips"] for tree in result.summary["trees"]], [15] * 3)
        ages = {
            (row["taxon1"], row["taxon2"]): float(row["age"])
            for row in table_of(result, "simulated-nodes.tsv")
            if row["tree"] == "2"
        }
        config = result.folder / "simulated2.json"
        calibrations = parse_config(config.read_text())["calibrations"]
        self.assertEqual(
            [c["min"] <= ages[tuple(c["taxa"])] <= c["max"] for c in calibrations], [True] * 4
        )
        self.assertEqual(
            self.stemcrown("check", config).summary["partitions"][0]["kind"], "protein"
        )

    def test_what_cannot_be_simulated(self):
        for config, phrase in (
            ({"simulate": {"tips": 5}}, "root_age or tree_prior.origin"),
            ({"simulate": {"root_age": 5}}, "number of tips"),
        ):
            self.assert_refused(config, phrase, command="simulate")


class Experiments(ProgramTest):
    def test_figure_8_in_small(self):
        result = self.stemcrown("experiment", experiment("figure8", 400))
        self.assertEqual(len(table_of(result, "experiment.tsv")), 2 * 400 * 8)
        for setting in result.summary["settings"]:
            ours, sisters = (
                setting["estimates"][f"auc({name})"] for name in ("log_ratio", "slowinski_guyer")
            )
            self.assertGreater(
                ours["value"] - sisters["value"], 2 * (ours["error"] + sisters["error"])
            )

    def test_coverage_in_small(self):
        result = self.stemcrown("experiment", experiment("coverage", 8))
        self.assertEqual([setting["failed"] for setting in result.summary["settings"]], [0, 0])
        self.assertGreater(result.summary["settings"][0]["estimates"]["covered"]["value"], 0.8)

    def test_p_values_are_uniform_without_shifts(self):
        config = {
            **experiment("false-shifts", 100),
            "simulate": {"tips": 15},
            "shifts": {"simulations": 19},
        }
        for setting in self.stemcrown("experiment", config).summary["settings"]:
            self.assertAlmostEqual(
                setting["estimates"]["p_value"]["value"], 0.525, delta=4.5 / 1200**0.5
            )

    def test_a_failed_replicate_is_recorded(self):
        config = {
            "tree_prior": {"origin": 10, "birth": 0.3, "death": 0},
            "simulate": {"tips": 4, "calibrations": 1},
            "experiment": {
                "analysis": "prior",
                "replicates": 20,
                "overrides": {"tree_prior": {"origin": 4}},
            },
        }
        result = self.stemcrown("experiment", config)
        errors = [row for row in table_of(result, "experiment.tsv") if row["measure"] == "error"]
        self.assertTrue(0 < len(errors) == result.summary["settings"][0]["failed"] < 20)
        self.assertIn("origin", errors[0]["message"])

    def test_it_resumes_and_extends(self):
        unbroken = self.stemcrown("experiment", experiment("figure8", 3000)).files()
        process = start(self, experiment("figure8", 2500), command="experiment")
        wait_for_size(self.folder / "broken" / "experiment.tsv", 200_000)
        process.send_signal(signal.SIGKILL)
        process.wait()
        self.assertEqual(
            self.stemcrown(
                "experiment", experiment("figure8", 3000), "--resume", out="broken"
            ).files(),
            unbroken,
        )

    def test_a_mistake_in_the_grid(self):
        for key, phrase in (
            ("tree_prior.brith", '"birth"'),
            ("simulate.shifts[3].age", "no place"),
        ):
            config = experiment("figure8", 1)
            config["experiment"]["grid"][key] = [1]
            self.assert_refused(config, phrase, command="experiment")


@unittest.skipUnless(shutil.which("mpirun") and b"MPI_Init" in PROGRAM.read_bytes(), "no MPI")
class SeveralProcesses(ProgramTest):
    def with_ranks(self, command, *options, out, status=0):
        process = self.call(
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--mca",
            "btl",
            "self,vader",
            "-n",
            2,
            PROGRAM,
            command,
            "config.json",
            "--out",
            out,
            "--seed",
            1,
            "--threads",
            1,
            *options,
            status=status,
        )
        return Result(process, self.folder / out)

    def test_one_thread_two_threads_and_two_ranks_agree(self):
        for command, config in (
            ("run", example(mcmc={"chains": 3, "target_ess": 50})),
            ("run", example(mcmc={"chains": 2, "target_ess": 50, "marginal_likelihood": 2})),
            ("shifts", scan(str(DATA / "radiation.nwk"), 30)),
            ("experiment", experiment("figure8", 100)),
        ):
            with self.subTest(command):
                alone = self.stemcrown(command, config, "--threads", 1)
                self.assertEqual(
                    self.stemcrown(command, config, "--threads", 2).files(), alone.files()
                )
                together = self.with_ranks(command, out=f"ranks{self.runs}")
                self.assertEqual((together.files(), together.table), (alone.files(), alone.table))

    def test_ranks_resume_what_one_process_began_and_stop_on_bad_input(self):
        self.stemcrown("run", short_example(1000), out="shared")
        longer = self.stemcrown("run", short_example(1200)).files()
        self.assertEqual(self.with_ranks("run", "--resume", out="shared").files(), longer)
        self.assertIn("earlier results", self.with_ranks("run", out="shared", status=2).messages)
