"""The runner's folders depend on one another in one direction."""

import graphlib
import re
import unittest

from program import ROOT

SOURCES = ROOT / "runner" / "src"
# A file may include those of its own folder and of lower levels. "." holds the table of commands.
LEVELS = {
    "config": 0,
    "inputs": 1,
    "results": 2,
    "dating": 3,
    "init": 3,
    "shifts": 3,
    "traits": 3,
    "comparing": 4,
    "experiments": 4,
    ".": 5,
}


def includes(path):
    return re.findall(r'(?m)^#include "(.+)"', path.read_text(encoding="utf-8"))


def folder_of(path):
    return str(path.parent.relative_to(SOURCES))


class Layering(unittest.TestCase):
    def setUp(self):
        self.included = {
            path: [SOURCES / name for name in includes(path) if not name.startswith("stemcrown/")]
            for path in SOURCES.rglob("*.?pp")
        }
        self.assertEqual(set(map(folder_of, self.included)), set(LEVELS))

    def test_a_folder_includes_only_lower_ones(self):
        for path, headers in self.included.items():
            for header in headers:
                self.assertIn(header, self.included, f"{path} must name it from runner/src")
                if header.parent != path.parent:
                    self.assertLess(LEVELS[folder_of(header)], LEVELS[folder_of(path)], path)

    def test_no_command_includes_the_table(self):
        for path in self.included:
            if folder_of(path) != ".":
                self.assertNotIn("stemcrown/commands/commands.hpp", includes(path), path)

    def test_no_two_modules_need_each_other(self):
        needs = {}
        for path, headers in self.included.items():
            module = path.with_suffix("")
            needs.setdefault(module, set()).update({h.with_suffix("") for h in headers} - {module})
        self.assertEqual(set(graphlib.TopologicalSorter(needs).static_order()), set(needs))
