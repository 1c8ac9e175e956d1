"""A long `prior` shows its progress, and can be stopped."""

import json
import signal
import subprocess

from program import PROGRAM, ProgramTest


def endless(**keys):
    clades = [f"t{i}" for i in range(4096)]
    while len(clades) > 1:
        clades = [f"({left},{right})" for left, right in zip(clades[::2], clades[1::2])]
    root = {"node": "root", "min": 90, "max": 110}
    config = {"tree": clades[0] + ";", "calibrations": [root], "prior": {"rate_points": 65536}}
    return json.dumps({**config, **keys})


class StoppedPrior(ProgramTest):
    def test_max_seconds_stops_it(self):
        path = self.write("long.json", endless(mcmc={"max_seconds": 0.1}))
        messages = self.call(PROGRAM, "prior", path, "--out", self.folder / "out", status=3).stderr
        self.assertIn("mcmc.max_seconds stopped it, so there are no results", messages)

    def test_it_shows_the_time_left_until_it_is_interrupted(self):
        with subprocess.Popen(
            [PROGRAM, "prior", self.write("long.json", endless()), "--out", self.folder / "out"]
            + ["--threads", "1"],
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            line = next(line for line in process.stderr if " left" in line)
            process.send_signal(signal.SIGINT)
            _, messages = process.communicate()
        self.assertIn("of 65536 values of the tree prior's rates", line)
        self.assertEqual(process.returncode, 3, messages)
        self.assertIn("it was interrupted", messages)
