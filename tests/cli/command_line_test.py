"""Exit statuses, the results folder, summary.json and reproducibility."""

import json
import signal
import subprocess

from program import DATA, FIVE_SEQUENCES, PROGRAM, SHORT, ProgramTest, clade, example, five_tips

STATISTICS = {"mean", "sd", "median", "q025", "q975", "hpd"}
MIXING = {"ess", "ess_tail", "rhat"}
COMMON_KEYS = {"version", "format", "command", "seed", "warnings", "config"}
NEVER_CONVERGES = {"target_ess": 1e12, "thinning": 1000}


class CommandLine(ProgramTest):
    def test_help_and_version(self):
        self.assert_mentions(self.call(PROGRAM, "--help").stdout, "run", "prior", "likelihood")
        self.assert_mentions(self.call(PROGRAM, "run", "--help").stdout, "--seed", "--overwrite")
        version = self.stemcrown("prior", five_tips()).summary["version"]
        self.assertEqual(self.call(PROGRAM, "--version").stdout.strip(), version)

    def test_bad_arguments_are_bad_input(self):
        config = self.write("good.json", json.dumps(five_tips()))
        for arguments, phrase in [
            ([], "stemcrown run CONFIG.json"),
            ([config], "stemcrown run CONFIG.json"),
            (["run"], "config is required"),
            (["run", "absent.json"], "absent.json: cannot open"),
            (["run", config, "--sed", "1"], "--sed"),
            (["run", config, "--seed", "-1"], "whole number"),
            (["run", config, "--seed", 2**64], "whole number"),
            (["run", config, "--threads", "0"], "--threads"),
            (["run", config, "--out", config], "--out names a folder"),
            (["run", config, "--out", config / "below"], "choose another with --out"),
        ]:
            with self.subTest(arguments):
                self.assertIn(phrase, self.call(PROGRAM, *arguments, status=2).stderr)

    def test_a_time_limit_gives_status_3_and_keeps_the_results(self):
        config = five_tips(mcmc={**NEVER_CONVERGES, "max_seconds": 0.2})
        result = self.stemcrown("run", config, status=3)
        self.assert_mentions(result.messages, "NOT converged", "max_seconds")
        self.assertIs(result.summary["converged"], False)

    def test_a_set_number_of_samples_is_done_though_not_converged(self):
        result = self.stemcrown("run", five_tips(mcmc=SHORT))
        self.assertIn("NOT converged", result.messages)
        self.assertEqual(len(result.column("age(Root)")), SHORT["chains"] * SHORT["samples"])

    def test_ctrl_c_stops_in_order(self):
        config = self.write("long.json", json.dumps(five_tips(mcmc=NEVER_CONVERGES)))
        with subprocess.Popen(
            [PROGRAM, "run", config, "--out", self.folder / "out"],
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            next(line for line in process.stderr if "samples a chain" in line)
            process.send_signal(signal.SIGINT)
            table, messages = process.communicate()
        self.assertEqual(process.returncode, 3)
        self.assertIn("interrupted", messages)
        self.assertIn("Root", table)
        self.assertTrue((self.folder / "out" / "chain1.trees").read_text().endswith("End;\n"))

    def test_quiet_leaves_only_the_table(self):
        result = self.stemcrown("prior", five_tips(), "--quiet")
        self.assertEqual(result.messages, "")
        self.assertIn("Root", result.table)

    def test_verify_changes_no_verdict(self):
        self.write("five.fasta", FIVE_SEQUENCES)
        config = five_tips(
            data=[{"alignment": "five.fasta"}],
            mcmc={"chains": 1, "samples": 5},
            tree_prior={"type": "uniform"},
        )
        self.assertEqual(len(self.stemcrown("run", config, "--verify").column("likelihood")), 5)


class ResultsFolder(ProgramTest):
    def test_earlier_results_are_kept(self):
        first = self.stemcrown("run", five_tips(mcmc=SHORT), out="out")
        before = first.files()
        for command in ("run", "prior", "likelihood"):
            refused = self.stemcrown(command, five_tips(), out="out", seed=2, status=2)
            self.assertIn("--overwrite", refused.messages)
        self.stemcrown("run", five_tips(clade("AB", min=120)), "--overwrite", out="out", status=2)
        self.assertEqual(first.files(), before)

    def test_overwrite_removes_stale_results_and_nothing_else(self):
        self.stemcrown("run", five_tips(mcmc=SHORT), out="out")
        self.write("out/notes.txt", "mine")
        result = self.stemcrown("prior", five_tips(), "--overwrite", out="out")
        self.assertEqual(
            {name for name in result.files() if not name.endswith(".svg")},
            {"notes.txt", "summary.json", "summary.tree", "report.html", "ages.tsv", "methods.txt"},
        )
        self.assertNotIn("trace-1.svg", result.files())

    def test_each_command_has_a_default_folder(self):
        config = self.write("my tree.json", json.dumps(five_tips(mcmc=SHORT)))
        for command in ("prior", "run"):
            self.call(PROGRAM, command, config)
            self.assertTrue((self.folder / f"results/my tree-{command}/summary.json").exists())


class SummaryKeys(ProgramTest):
    def test_run(self):
        result = self.stemcrown("run", example(mcmc=SHORT))
        summary = result.summary
        self.assertEqual(
            {path.name for path in result.folder.iterdir()},
            {
                "report.html",
                "report-figures",
                "tree.svg",
                "ages.tsv",
                "methods.txt",
                "checkpoint",
                "summary.json",
                "summary.tree",
                "chain1.log",
                "chain2.log",
                "chain1.trees",
                "chain2.trees",
            },
        )
        self.assertEqual(
            set(summary),
            COMMON_KEYS
            | {"has_data", "converged", "sampling", "nodes", "parameters", "moves"}
            | {"rate_average", "calibrations", "data_digest"},
        )
        self.assertEqual(len(summary["nodes"]), 11)
        for node in summary["nodes"]:
            self.assertEqual(set(node), {"name", "taxa"} | STATISTICS | MIXING)
            ages = result.column(f"age({node['name']})")
            self.assertAlmostEqual(node["mean"], sum(ages) / len(ages))
        self.assertLessEqual({"birth", "death", "rate", "variance"}, set(summary["parameters"]))
        for parameter in summary["parameters"].values():
            self.assertEqual(set(parameter), STATISTICS | MIXING)
        for move in summary["moves"].values():
            self.assertEqual(set(move), {"frequency", "proposals", "acceptances", "seconds"})
        for calibration in summary["calibrations"]:
            self.assertLessEqual({"name", "written", "prior", "posterior"}, set(calibration))

    def test_prior(self):
        config = five_tips(
            tree_prior={"birth": 0.05, "death": 0.01, "origin": 120},
            prior={"draws": 7, "cdf_ages": [0, 200]},
        )
        result = self.stemcrown("prior", config)
        self.assertEqual(
            set(result.summary), COMMON_KEYS | {"nodes", "calibrations", "log_probability"}
        )
        for node in result.summary["nodes"]:
            self.assertEqual(set(node), {"name", "taxa", "cdf", "density"} | STATISTICS)
            self.assertEqual(node["cdf"], [0, 1])
        self.assertEqual(result.files()["draws.trees"].count(b"\ntree "), 7)

    def test_likelihood(self):
        self.write("two.fasta", ">A\nAC\n>B\nAG\n")
        model = {"type": "jc", "gamma_categories": 1}
        config = {"tree": "(A:100,B:100);", "data": [{"alignment": "two.fasta", "model": model}]}
        summary = self.stemcrown("likelihood", config).summary
        self.assertEqual(set(summary), COMMON_KEYS | {"log_likelihood", "partitions"})
        self.assertAlmostEqual(summary["log_likelihood"], -5.545177444)  # Four letters at 1/4.


class Reproducibility(ProgramTest):
    def cases(self):
        genes = [{"alignment": str(DATA / "gene2.fasta"), "model": {"type": "jc"}}]
        return [("run", example(mcmc=SHORT, data=genes)), ("prior", example(prior={"draws": 600}))]

    def test_the_seed_fixes_every_file_whatever_the_threads(self):
        for command, config in self.cases():
            with self.subTest(command):
                one = self.stemcrown(command, config, "--threads", 1)
                two = self.stemcrown(command, config, "--threads", 2)
                self.assertEqual(one.files(), two.files())
                self.assertEqual(one.table, two.table)

    def test_another_seed_gives_other_samples(self):
        one, two = (self.stemcrown("run", five_tips(mcmc=SHORT), seed=seed) for seed in (1, 2))
        self.assertNotEqual(one.column("age(Root)"), two.column("age(Root)"))

    def test_the_recorded_config_reruns_the_analysis(self):
        def results(result):
            """The checkpoint also records which settings were given, and now all are."""
            return {name: text for name, text in result.files().items() if name != "checkpoint"}

        self.write("five.fasta", FIVE_SEQUENCES)
        relative = five_tips(data=[{"alignment": "five.fasta"}], mcmc=SHORT, prior={"draws": 3})
        for command in ("run", "prior"):
            with self.subTest(command):
                first = self.stemcrown(command, relative, seed=2**64 - 1)
                again = self.stemcrown(command, first.summary["config"], seed=None)
                self.assertEqual(results(first), results(again))
                in_place = self.stemcrown(command, first.folder / "summary.json", seed=None)
                self.assertEqual(results(first), results(in_place))

    def test_a_random_seed_is_recorded(self):
        first = self.stemcrown("prior", five_tips(prior={"draws": 3}), seed=None)
        again = self.stemcrown("prior", five_tips(prior={"draws": 3}), seed=first.summary["seed"])
        self.assertEqual(first.files(), again.files())
