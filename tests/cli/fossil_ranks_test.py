"""A short form of the simulation-based calibration with fossils."""

import sys
import unittest

from program import PROGRAM, ROOT

sys.path.append(str(ROOT / "tests" / "studies"))
import fossil_ranks  # noqa: E402


class StatisticalFossilRanks(unittest.TestCase):
    def test_the_ranks_are_uniform_unless_ancestors_are_left_out(self):
        self.assertGreater(fossil_ranks.study(PROGRAM, 100, "lognormal"), fossil_ranks.LEVEL)
        control = fossil_ranks.study(PROGRAM, 100, "strict", drops_ancestors=True)
        self.assertLess(control, fossil_ranks.LEVEL)
