"""Configs with answers from other programs, which are kept beside the public data sets."""

import subprocess
import sys
import unittest

from program import PROGRAM, SHARED, ProgramTest

CHECKER = SHARED / "check.py"
needs_cases = unittest.skipUnless(CHECKER.exists(), "no reference cases")


def check(test, *patterns):
    process = subprocess.run(
        [sys.executable, "-B", CHECKER, PROGRAM, *patterns],
        check=False,
        capture_output=True,
        text=True,
    )
    test.assertEqual(process.returncode, 0, process.stdout + process.stderr)


@needs_cases
class ReferenceAnswers(ProgramTest):
    def test_exact(self):
        check(self, "likelihood-*", "prior-*", "refuse-*", "protein-*", "shifts-*", "traits-*")
        check(self, "flat-origin", "clashing-*", "sites-*", "fossil-*", "morphology-*")


@needs_cases
class StatisticalReferenceAnswers(ProgramTest):
    def test_sampled_or_large(self):
        check(self, "run-*", "matched-*", "large-*", "hessian-*", "lengths-*")
        check(self, "marginal-*")


@needs_cases
class StatisticalReferenceTopologies(ProgramTest):
    def test_clades_and_ages(self):
        check(self, "topology-*")


@needs_cases
class StatisticalPublishedAnswers(ProgramTest):
    def test_constructions_and_studies(self):
        check(self, "published-*", "form-c", "constraints-*")
