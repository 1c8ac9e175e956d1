"""A resumed experiment keeps the defaults that its replicates began with."""

import json
import shutil

from checkpoints import read_checkpoint, write_checkpoint
from program import FIVE_SEQUENCES, ROOT, SHORT, ProgramTest, five_tips

SIMULATED = {
    "tree_prior": {"origin": 100, "birth": 0.05, "death": 0.02},
    "clock": {"rate": 0.002},
    "simulate": {"tips": 5, "sites": 100},
    "mcmc": SHORT,
}


def repeated(config, replicates, **keys):
    return {**config, "experiment": {"analysis": "run", "replicates": replicates, **keys}}


def rows_of(result, replicate):
    lines = (result.folder / "experiment.tsv").read_text().splitlines()
    return [line for line in lines if line.split("\t")[1] == str(replicate)]


class ExperimentDefaults(ProgramTest):
    def assert_keeps(self, config, key, earlier, explicit, **keys):
        """As if the release that began the experiment had had another default."""
        first = self.stemcrown("experiment", repeated(config, 1, **keys))
        content = read_checkpoint(first.folder)
        changed = {name: earlier for name in content["defaults"] if name.endswith(key)}
        self.assertTrue(changed)
        content["defaults"].update(changed)
        write_checkpoint(first.folder, content)
        expected = self.stemcrown("experiment", repeated({**config, **explicit}, 3, **keys))
        today = self.stemcrown("experiment", repeated(config, 3, **keys))
        for count in (2, 3):
            more = repeated(config, count, **keys)
            resumed = self.stemcrown("experiment", more, "--resume", out=first.folder)
            self.assertIn("the settings that it began with", resumed.messages)
            self.assertEqual(rows_of(resumed, count), rows_of(expected, count))
            self.assertNotEqual(rows_of(resumed, count), rows_of(today, count))

    def test_simulated_replicates_keep_their_clock_and_model(self):
        clock = {"clock": {"rate": 0.002, "type": "strict"}}
        self.assert_keeps(SIMULATED, "/clock/type", "strict", clock)
        model = {"simulate": {**SIMULATED["simulate"], "model": {"type": "hky"}}}
        self.assert_keeps(SIMULATED, "/model/type", "hky", model)

    def test_given_data_keep_their_clock_and_construction(self):
        data = [{"alignment": self.write("five.fasta", FIVE_SEQUENCES).name}]
        config = five_tips(data=data, mcmc=SHORT)
        self.assert_keeps(config, "/clock/type", "strict", {"clock": {"type": "strict"}})
        self.assert_keeps(
            config, "/construction", "joint", {"tree_prior": {"construction": "joint"}}
        )

    def test_format_1_keeps_the_lognormal_clock(self):
        stored = shutil.copytree(ROOT / "tests/cli/stored/format1/experiment", self.folder / "old")
        config = repeated(json.loads((stored / "config.json").read_text()), 3)
        resumed = self.stemcrown("experiment", config, "--resume", out=stored / "out")
        config["clock"]["type"] = "lognormal"
        expected = rows_of(self.stemcrown("experiment", config), 3)
        self.assertGreater(len(expected), 1)
        self.assertEqual(rows_of(resumed, 3), expected)
