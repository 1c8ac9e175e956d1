"""Runs the built program as a user does, in a scratch folder."""

import json
import math
import os
import pathlib
import re
import statistics
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
DATA = ROOT / "examples" / "data"
SHARED = ROOT.parent / "shared"  # Public data sets, which are not part of the project.
BUILD = pathlib.Path(os.environ.get("STEMCROWN_BUILD", ROOT / "build")).resolve()
PROGRAM = BUILD / "stemcrown"

# The Monte Carlo errors that a sampled mean may be off by.
SIGMAS = 4.5

FIVE_TIPS = "((((A,B),C),D),E);"
FIVE_SEQUENCES = ">A\nACGTACGTAA\n>B\nACGTACGTAC\n>C\nACGTACGGAC\n>D\nACTTACGGAC\n>E\nGCTTACGGTC\n"
ROOT_BOUNDS = {"name": "Root", "node": "root", "min": 90, "max": 110}
SHORT = {"chains": 2, "samples": 20}


def clade(name, **ages):
    """A calibration of the clade whose tips are the letters of its name."""
    return {"name": name, "taxa": list(name), **ages}


def five_tips(*calibrations, root=ROOT_BOUNDS, **keys):
    return {"tree": FIVE_TIPS, "calibrations": [*calibrations, *filter(None, [root])], **keys}


def parse_config(text):
    return json.loads(re.sub(r"(?m)(^|\s)//.*", "", text))


def example(**keys):
    """configs/minimal.json, for use from any folder."""
    config = parse_config((ROOT / "configs" / "minimal.json").read_text())
    config["tree"] = str(DATA / "tree.nwk")
    config["data"] = [{"alignment": str(DATA / "gene1.fasta")}]
    return {**config, **keys}


def monte_carlo_error(row):
    return row["sd"] / math.sqrt(row["ess"])


def mean_and_error(values, batches=25):
    values = values[len(values) // 10 :]
    size = len(values) // batches
    means = [statistics.fmean(values[i * size : (i + 1) * size]) for i in range(batches)]
    return statistics.fmean(means), statistics.stdev(means) / math.sqrt(batches)


def read_columns(text):
    header, *rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
    return {column: [float(row[i]) for row in rows] for i, column in enumerate(header)}


def disagreement(first, second):
    """The greatest z-score between the means of two chains' columns."""
    scores = []
    for column in first.keys() - {"Sample"}:
        (a, a_error), (b, b_error) = mean_and_error(first[column]), mean_and_error(second[column])
        scores.append(0 if a == b else abs(a - b) / math.hypot(a_error, b_error))
    return max(scores)


class Result:
    def __init__(self, process, folder):
        self.table = process.stdout
        self.messages = process.stderr
        self.folder = folder

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text(encoding="utf-8"))

    def node(self, name):
        return next(node for node in self.summary["nodes"] if node["name"] == name)

    def column(self, name):
        """The samples of every chain."""
        values = []
        for path in sorted(self.folder.glob("chain*.log")):
            lines = path.read_text(encoding="utf-8").splitlines()
            header, *rows = [line.split("\t") for line in lines if not line.startswith("#")]
            values += [float(row[header.index(name)]) for row in rows]
        return values

    def files(self):
        """Every file's bytes, less the timings, which alone may differ between equal runs."""
        return {
            path.name: re.sub(rb'"seconds": \S+', b"", path.read_bytes())
            for path in self.folder.rglob("*")
            if path.is_file()
        }


class ProgramTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="stemcrown")
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)
        self.runs = 0

    def write(self, name, text):
        path = self.folder / name
        path.write_bytes(text.encode())
        return path

    def call(self, *command, status=0):
        process = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            check=False,
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
        )
        self.assertEqual(process.returncode, status, process.stderr)
        return process

    def stemcrown(self, command, config, *options, out=None, seed=1, status=0):
        """`config` is a dictionary, the text of a config, or its path."""
        if isinstance(config, dict):
            config = json.dumps(config)
        if isinstance(config, str):
            config = self.write("config.json", config).name
        self.runs += 1
        out = self.folder / (out or f"out{self.runs}")
        options += () if seed is None else ("--seed", seed)
        return Result(
            self.call(PROGRAM, command, config, "--out", out, *options, status=status), out
        )

    def assert_mentions(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)

    def assert_refused(self, config, *phrases, command="run"):
        """The program explains, and stops before it writes anything."""
        result = self.stemcrown(command, config, status=2)
        self.assert_mentions(result.messages, *phrases)
        self.assertEqual(result.table, "")
        self.assertFalse(result.folder.exists())
        return result

    def assert_mean(self, row, expected):
        self.assertAlmostEqual(row["mean"], expected, delta=SIGMAS * monte_carlo_error(row))
