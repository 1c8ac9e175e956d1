"""Every default scales with the root's age, so the unit of time changes no date."""

import math
import re
import unittest

from program import DATA, SHARED, SIGMAS, ProgramTest, monte_carlo_error

APES = SHARED / "data" / "apes"
UNITS_PER_MA = {"Ma": 1, "100 Myr": 0.01, "years": 1e6}


def dates(test, tree, alignment, bounded, stem, ages, unit):
    scale = UNITS_PER_MA[unit]
    low, high, offset, root_low, root_high = (age * scale for age in ages)
    fossil = {"type": "lognormal", "offset": offset, "meanlog": 1 + math.log(scale), "sdlog": 0.5}
    config = {
        "tree": tree,
        "time_unit": unit,
        "calibrations": [
            {"taxa": bounded, "min": low, "max": high},
            {"taxa": stem, "node": "stem", "density": fossil},
            {
                "node": "root",
                "density": {"type": "soft_uniform", "min": root_low, "max": root_high},
            },
        ],
        "data": [{"alignment": str(alignment)}],
    }
    result = test.stemcrown("run", config)
    test.assertIn(f"age ({unit})", result.table)
    return [
        (node["mean"] / scale, monte_carlo_error(node) / scale) for node in result.summary["nodes"]
    ]


def assert_same_dates(test, *analysis):
    in_ma = dates(test, *analysis, "Ma")
    for unit in ("100 Myr", "years"):
        for (age, error), (other, other_error) in zip(in_ma, dates(test, *analysis, unit)):
            test.assertAlmostEqual(age, other, delta=SIGMAS * math.hypot(error, other_error))


class StatisticalTimeUnit(ProgramTest):
    def test_simulated_example(self):
        assert_same_dates(
            self,
            str(DATA / "tree.nwk"),
            DATA / "gene1.fasta",
            ["Brona", "Dolma"],
            ["Ivora", "Lumia"],
            [11, 16, 20, 45, 80],
        )


@unittest.skipUnless(APES.exists(), "no public data")
class StatisticalTimeUnitOnApes(ProgramTest):
    def test_apes(self):
        labelled = re.search(r"\(.*;", (APES / "calibrated.tree").read_text()).group()
        assert_same_dates(
            self,
            re.sub("'.*?'", "", labelled),
            APES / "alignment.phy",
            ["human", "chimpanzee"],
            ["orangutan", "sumatran"],
            [6.5, 10, 12, 16, 34],
        )
