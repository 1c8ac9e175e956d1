"""Other people's code with ours: the example sampler, plugins and Python."""

import math
import re
import shutil
import sys
import unittest

from program import (
    BUILD,
    DATA,
    PROGRAM,
    ROOT,
    SIGMAS,
    ProgramTest,
    disagreement,
    five_tips,
    read_columns,
)

PLUGIN = str(BUILD / "examples" / "plugin" / "libexample_plugin.so")


def plugged(samples, wait=20):
    return five_tips(
        tree="((A,B),C);",
        root={"node": "root", "age": 100},
        tree_prior={"type": "uniform"},
        plugins=[PLUGIN],
        factors=[{"type": "protracted", "wait": wait}],
        mcmc={"chains": 2, "samples": samples, "moves": ["slide"]},
    )


class Embedding(ProgramTest):
    def test_the_example_sampler_has_one_posterior_with_and_without_the_kernel(self):
        program = BUILD / "examples" / "sampler" / "sampler_example"
        logs = [
            read_columns(self.call(program, 8, 100_000, moves).stdout)
            for moves in ("kernel", "nodes")
        ]
        self.assertEqual(len(logs[0]), 8)
        self.assertLess(disagreement(*logs), SIGMAS)


class Plugins(ProgramTest):
    def test_its_prior_and_its_move_give_the_right_posterior(self):
        ages = [0.05 + i / 10 for i in range(1000)]
        weights = [-math.expm1((age - 100) / 20) for age in ages]
        result = self.stemcrown("run", plugged(10_000), "--verify")
        self.assert_mean(result.node("A+B"), sum(map(math.prod, zip(ages, weights))) / sum(weights))

    def test_they_are_listed_validated_and_checkpointed(self):
        self.assert_refused(plugged(10, wait=-1), "factors[0].wait", "above 0")
        self.assert_mentions(
            self.call(PROGRAM, "components", "config.json").stdout,
            "protracted",
            "slide",
            "birth_death",
        )
        self.stemcrown("run", plugged(100), out="extended")
        self.assertEqual(
            self.stemcrown("run", plugged(200), "--resume", out="extended").files(),
            self.stemcrown("run", plugged(200)).files(),
        )

    def test_one_for_another_version_or_none_at_all(self):
        self.assert_refused(
            five_tips(plugins=[str(BUILD / "tests" / "cli" / "libold_plugin.so")]),
            "built for version 0.0.1",
        )
        self.assert_refused(five_tips(plugins=["config.json"]), "cannot be loaded")

    def test_the_shipped_check_of_its_move(self):
        self.assertIn(
            "standard errors", self.call(BUILD / "examples" / "plugin" / "check_slide").stdout
        )


@unittest.skipUnless((BUILD / "python").exists(), "built without STEMCROWN_PYTHON")
class PythonModule(ProgramTest):
    def python(self, code):
        return self.call(
            "env", f"PYTHONPATH={BUILD / 'python'}", sys.executable, "-B", "-c", code
        ).stdout

    def test_the_code_in_its_page(self):
        shutil.copytree(DATA, self.folder / "examples" / "data")
        blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text())
        self.assertEqual(len(blocks), 3)
        self.assertIn("True", self.python(blocks[0]))
        exact, drawn, balance = map(float, self.python(blocks[1]).split())
        self.assertAlmostEqual(exact, drawn, delta=0.25)
        self.assertAlmostEqual(balance, 0)
        balance, length = map(float, self.python(blocks[2]).split())
        self.assertAlmostEqual(balance, 0)
        self.assertAlmostEqual(length, 0.21)

    def test_arrays_are_buffers_and_any_sequence_will_do(self):
        code = """
import array, random, stemcrown
prior = stemcrown.Prior([3, 3, 4, 4, -1], [{"node": 4, "max": 9}], {"birth": 1, "death": 0})
ages = prior.draw(random.random)
assert memoryview(ages).format == "d" and not memoryview(ages).readonly
spaced = memoryview(array.array("d", [0, 7, 0, 7, 0, 7, 1, 7, 2, 7]))[::2]
forms = [(0, 0, 0, 1, 2), array.array("d", spaced), array.array("i", [0, 0, 0, 1, 2]), spaced]
assert len({prior.log_density(form) for form in forms}) == 1
def fails(node, rate, duration): raise KeyError("mine")
try: stemcrown.Kernel(prior).propose(
    ages, [stemcrown.Clock([1] * 5, 1, 0.1, log_density=fails)], random.random)
except KeyError as error: print(error)
"""
        self.assertIn("mine", self.python(code))

    def test_it_gives_the_files_of_the_program_with_a_plugin_too(self):
        self.python(f"import stemcrown; stemcrown.run({plugged(50)!r}, 'module', seed=1)")
        expected = self.stemcrown("run", plugged(50))
        self.assertEqual(
            (self.folder / "module" / "chain1.log").read_bytes(), expected.files()["chain1.log"]
        )

    def test_compare_takes_a_config_or_folders(self):
        other = {"name": "other", "mcmc": {"samples": 60}}
        config = {**plugged(50), "compare": {"alternatives": [other]}}
        code = f"""
import pathlib, stemcrown
made = stemcrown.compare({config!r}, "made", seed=1)
read = stemcrown.compare(sorted(pathlib.Path("made/runs").iterdir()), "read")
for summary in (made, read):
    print([age["mean"] for age in summary["nodes"][1]["ages"].values()])
"""
        made, read = self.python(code).splitlines()
        self.assertEqual(made, read)
        self.assertIn(str(self.stemcrown("run", plugged(50)).node("A+B")["mean"]), made)

    def test_a_prior_with_fossils_is_that_of_the_program(self):
        rates = {"birth": 0.2, "death": 0.1, "fossil_rate": 0.1, "origin": 30}
        code = f"""
import stemcrown
prior = stemcrown.Prior([3, 3, 4, 4, -1], [], {rates}, [{{"node": 2, "min": 5, "max": 9}}])
print(prior.log_probability(), prior.marginals()[2].ancestor_probability())
"""
        ages = [{"taxon": "C", "min": 5, "max": 9}]
        config = {"tree": "((A,B),C);", "tree_prior": rates, "tip_ages": ages}
        summary = self.stemcrown("prior", config).summary
        log_probability, as_ancestor = map(float, self.python(code).split())
        self.assertAlmostEqual(log_probability, summary["log_probability"])
        self.assertAlmostEqual(as_ancestor, summary["tip_ages"][0]["ancestor_probability"])

    def test_bad_input_is_a_value_error(self):
        code = (
            "import stemcrown\ntry: stemcrown.Prior([2, 2, -1], [{'node': 2, 'mx': 3}], {})\n"
            "except ValueError as e: print(e)"
        )
        self.assertIn('Did you mean "max"?', self.python(code))
