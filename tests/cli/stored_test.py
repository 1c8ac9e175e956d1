"""What users stored with each release opens, whole, in this one."""

import array
import json
import re
import shutil
import statistics

from checkpoints import read_checkpoint
from program import BUILD, ROOT, ProgramTest

STORED = ROOT / "tests" / "cli" / "stored"


def model_of(summary):
    """The config's values by their paths, less its files and the run's length."""
    flat, pending = {}, [((), summary["config"])]
    while pending:
        path, value = pending.pop()
        if isinstance(value, (dict, list)):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            pending += [((*path, key), item) for key, item in items]
        elif path[-1] != "samples" and not str(value).startswith("/"):
            flat[path] = value
    return flat


class StoredRuns(ProgramTest):
    def setUp(self):
        super().setUp()
        self.folders = []
        for release in STORED.glob("format*"):
            copy = shutil.copytree(release, self.folder / release.name)
            shutil.copy(BUILD / "examples/plugin/libexample_plugin.so", copy / "inputs/plugin.so")
            self.folders += sorted(path.parent for path in copy.glob("*/config.json"))
        self.assertGreater(len(self.folders), 10)

    def test_each_summary_reruns(self):
        for folder in self.folders:
            with self.subTest(folder.name):
                text = (folder / "out" / "summary.json").read_text()
                text = text.replace("/srv/study", str(folder.parent))
                self.stemcrown(json.loads(text)["command"], text)

    def extend(self, folder, status=0, **keys):
        config = {**json.loads((folder / "config.json").read_text()), **keys}
        command = "experiment" if "experiment" in config else "run"
        (folder / "more.json").write_text(json.dumps(config))
        return self.stemcrown(
            command, folder / "more.json", "--resume", out=folder / "out", seed=None, status=status
        )

    def runs_to_extend(self):
        configs = {f: json.loads((f / "config.json").read_text()) for f in self.folders}
        return [(f, config["mcmc"]) for f, config in configs.items() if "experiment" not in config]

    def test_each_run_is_extended_whole_under_its_own_model(self):
        for folder, mcmc in self.runs_to_extend():
            before = json.loads((folder / "out" / "summary.json").read_text())
            files = {path: path.read_text() for path in folder.glob("out/chain*")}
            if before["sampling"]["samples_per_chain"] == 0:
                files = {}
            # The second extension starts from the checkpoint that the first one migrated.
            for samples in (20, 30):
                result = self.extend(folder, mcmc={**mcmc, "samples": samples})
                self.assertEqual(len(result.column("prior")), samples * mcmc["chains"])
                for path, text in files.items():
                    self.assertTrue(path.read_text().startswith(text.removesuffix("End;\n")), path)
                    files[path] = path.read_text()
            steps = result.column("Sample")[:30]
            self.assertEqual(steps, [i * steps[1] for i in range(30)])
            # The chains do not replay what they had drawn. A sample may repeat the one before it.
            priors = result.column("prior")[:30]
            self.assertFalse(set(priors[:11]) & set(priors[12:]), folder.name)
            self.assertLessEqual(model_of(before).items(), model_of(result.summary).items())

    def test_migration_keeps_the_state(self):
        for folder, mcmc in self.runs_to_extend():
            before = read_checkpoint(folder / "out")["state"]["chains"]
            self.extend(folder, status=3, mcmc={**mcmc, "samples": 99, "max_seconds": 1e-9})
            for old, new in zip(
                before, read_checkpoint(folder / "out")["state"]["chains"], strict=True
            ):
                named = {entry["name"]: entry["values"] for entry in new["variables"]}
                self.assertEqual(b"".join(e["values"] for e in new["variables"]), old["variables"])
                self.assertGreater(array.array("d", named["ages"])[-1], 10)
                if "rate" in named and folder.name != "no-data":
                    self.assertTrue(1e-4 < array.array("d", named["rate"])[0] < 1e-2)

    def test_mean_rates_count_the_samples_that_were_kept(self):
        folder = self.folder / "format1" / "lognormal"
        self.extend(folder, mcmc={"chains": 2, "samples": 15})
        trees = "".join(path.read_text() for path in folder.glob("out/chain*.trees"))
        rates = [float(rate) for rate in re.findall(r"\(1\[&rate=([^]]+)", trees)]
        mean = re.search(r"\(1\[[^]]*rate=([^],]+)", (folder / "out/summary.tree").read_text())
        self.assertAlmostEqual(float(mean[1]) / statistics.mean(rates), 1, places=6)

    def test_a_model_that_has_been_corrected_goes_on_as_it_began_and_says_so(self):
        folder = self.folder / "format1" / "prior-only-traits"
        result = self.extend(folder, mcmc={"chains": 2, "samples": 20, "prior_only": True})
        self.assertNotIn(0, result.column("likelihood"))
        self.assertIn("mcmc.prior_only_drops", result.messages)

    def test_an_approximation_keeps_its_form(self):
        result = self.extend(self.folder / "format1" / "approximate")
        self.assertEqual(result.summary["config"]["data"][0]["approximation"], "plain")

    def test_a_changed_input_is_still_refused(self):
        folder = self.folder / "format1" / "lognormal"
        result = self.extend(folder, status=2, clock={"type": "strict"})
        self.assertIn("clock.type was", result.messages)

    def test_an_experiment_is_extended(self):
        folder = self.folder / "format1" / "experiment"
        before = (folder / "out" / "experiment.tsv").read_text()
        self.extend(folder, experiment={"analysis": "run", "replicates": 3})
        after = (folder / "out" / "experiment.tsv").read_text()
        self.assertTrue(after.startswith(before) and len(after) > len(before))
