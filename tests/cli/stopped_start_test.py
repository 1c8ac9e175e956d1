"""The stages of `run` before its chains show their progress, and can be stopped."""

import json
import signal
import subprocess

from program import PROGRAM, ProgramTest


class StoppedFit(ProgramTest):
    def long_fit(self, **keys):
        """It would take a minute or so."""
        recipe = {
            "tree_prior": {"birth": 0.1, "death": 0},
            "clock": {"type": "strict", "rate": 0.002},
            "simulate": {"tips": 3000, "root_age": 80, "sites": 2000},
        }
        folder = self.stemcrown("simulate", recipe).folder
        config = json.loads((folder / "simulated1.json").read_text())
        config["data"] = [{"alignment": str(folder / "simulated1.fasta"), "approximate": True}]
        path = self.write("long.json", json.dumps({**config, **keys}))
        return [PROGRAM, "run", path, "--out", self.folder / "long", "--threads", "1"]

    def test_max_seconds_stops_it(self):
        messages = self.call(*self.long_fit(mcmc={"max_seconds": 0.1}), status=3).stderr
        self.assertIn("mcmc.max_seconds stopped it, so the fit is unfinished", messages)
        self.assertFalse((self.folder / "long" / "in.BV").exists())

    def test_it_shows_the_time_left_until_it_is_interrupted(self):
        with subprocess.Popen(
            self.long_fit(), text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            next(line for line in process.stderr if "fitting branch lengths" in line)
            line = next(line for line in process.stderr if " left" in line)
            process.send_signal(signal.SIGTERM)
            _, messages = process.communicate()
        self.assertRegex(line, r"\d+ of \d+ ")
        self.assertEqual(process.returncode, 3, messages)
        self.assertIn("it was interrupted, so the fit is unfinished", messages)
