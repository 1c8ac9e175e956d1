"""Other people's code with ours: the example sampler, plugins, Python and BEAST 2."""

import math
import os
import re
import shutil
import statistics
import sys
import unittest
import zipfile

from program import BUILD, DATA, PROGRAM, ROOT, SIGMAS, ProgramTest, clade, five_tips

PLUGIN = str(BUILD / "examples" / "plugin" / "libexample_plugin.so")
BEAST_PACKAGES = sorted(BUILD.glob("Stemcrown.v*.zip"))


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
    def test_the_example_sampler_has_our_prior_and_its_own_posterior(self):
        self.assertLess(
            len((ROOT / "examples" / "sampler" / "sampler.cpp").read_text().splitlines()), 100
        )
        rows = [
            line.split()
            for line in self.call(
                BUILD / "examples" / "sampler" / "sampler_example"
            ).stdout.splitlines()[1:]
        ]
        root = {"node": "root", "density": {"type": "lognormal", "meanlog": 3.7, "sdlog": 0.2}}
        config = five_tips(
            clade("AB", min=8, max=20),
            root=root,
            tree="((A,B),(C,D));",
            tree_prior={"birth": 0.05, "death": 0.02},
            prior={"draws": 50_000},
        )
        result = self.stemcrown("prior", config)
        self.assertAlmostEqual(float(rows[1][1]), result.node("AB")["mean"], delta=1e-3)
        # Weighting independent draws by the same likelihood gives the posterior another way.
        total = weighted = 0
        for line in (result.folder / "draws.trees").read_text().splitlines():
            durations = [float(text) for text in re.findall(r":([^,)]+)", line)]
            if durations:
                weight = math.exp(
                    sum(
                        count * math.log(t) - t
                        for count, t in zip((9, 13, 31, 27, 30, 12), durations)
                    )
                )
                total, weighted = total + weight, weighted + weight * durations[3]
        self.assertAlmostEqual(float(rows[2][2]), weighted / total, delta=0.25)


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
        self.assertEqual(len(blocks), 2)
        self.assertIn("True", self.python(blocks[0]))
        exact, drawn, balance = map(float, self.python(blocks[1]).split())
        self.assertAlmostEqual(exact, drawn, delta=0.25)
        self.assertAlmostEqual(balance, 0)

    def test_it_gives_the_files_of_the_program_with_a_plugin_too(self):
        self.python(f"import stemcrown; stemcrown.run({plugged(50)!r}, 'module', seed=1)")
        expected = self.stemcrown("run", plugged(50))
        self.assertEqual(
            (self.folder / "module" / "chain1.log").read_bytes(), expected.files()["chain1.log"]
        )

    def test_bad_input_is_a_value_error(self):
        code = (
            "import stemcrown\ntry: stemcrown.Prior([2, 2, -1], [{'node': 2, 'mx': 3}], {})\n"
            "except ValueError as e: print(e)"
        )
        self.assertIn('Did you mean "max"?', self.python(code))


def mean_and_error(values, batches=25):
    values = values[len(values) // 10 :]
    size = len(values) // batches
    means = [statistics.fmean(values[i * size : (i + 1) * size]) for i in range(batches)]
    return statistics.fmean(means), statistics.stdev(means) / math.sqrt(batches)


@unittest.skipUnless(
    BEAST_PACKAGES and shutil.which("beast2-mcmc"), "built without STEMCROWN_BEAST"
)
class StatisticalBeast(ProgramTest):
    def setUp(self):
        super().setUp()
        self.package = self.folder / "packages" / "Stemcrown"
        with zipfile.ZipFile(BEAST_PACKAGES[-1]) as archive:
            archive.extractall(self.package)
        settings = self.folder / ".beast" / "2.7"
        settings.mkdir(parents=True)
        (settings / "beauti.properties").write_text("package.update.status=DO_NOT_CHECK\n")

    def beast(self, name, *edits, fails=False):
        text = (self.package / "examples" / f"{name}.xml").read_text()
        for pattern, replacement in edits:
            text, count = re.subn(pattern, replacement, text, flags=re.DOTALL)
            self.assertGreater(count, 0, pattern)
        self.write("run.xml", text)
        process = self.call(
            "env",
            f"JAVA_TOOL_OPTIONS=-Duser.home={self.folder} -XX:+UseSerialGC",
            f"BEAST_PACKAGE_PATH={self.package.parent}{os.sep}",
            "beast2-mcmc",
            "-overwrite",
            "-seed",
            1,
            "run.xml",
        )
        self.assertEqual("Exception" in process.stderr, fails, process.stderr)
        if fails:
            return process.stderr
        header, *rows = [
            line.split()
            for line in (self.folder / f"{name}.log").read_text().splitlines()
            if not line.startswith("#")
        ]
        return {column: [float(row[i]) for row in rows] for i, column in enumerate(header) if i > 0}

    def test_without_data_the_ages_are_those_of_the_exact_prior(self):
        own_calibration = (
            "(</distribution>\\s*)(</distribution>)",
            r'\1<distribution spec="MRCAPrior" tree="@tree" taxonset="@AC">'
            r'<distr spec="beast.base.inference.'
            r'distribution.Normal" mean="40" sigma="10"/></distribution>\2',
        )
        root = {"node": "root", "density": {"type": "soft_uniform", "min": 90, "max": 110}}
        for edits, more in (
            ([], {"min": 0}),
            ([own_calibration], {"density": {"type": "normal", "mean": 40, "sd": 10}}),
        ):
            log = self.beast("prior", *edits)
            exact = self.stemcrown(
                "prior",
                five_tips(
                    clade("AB", min=10, max=30),
                    clade("AC", **more),
                    root=root,
                    tree_prior={"birth": 0.05, "death": 0.02, "sampling": 0.5},
                ),
            )
            for column, name in (
                ("mrca.age(AB)", "AB"),
                ("mrca.age(AC)", "AC"),
                ("tree.height", "root"),
            ):
                mean, error = mean_and_error(log[column])
                self.assertAlmostEqual(mean, exact.node(name)["mean"], delta=SIGMAS * error)

    def test_four_free_tips_are_balanced_one_time_in_three(self):
        edits = [
            (r"\(\(\(\(A(.*?):1,E:4\)", r"(((A\1"),
            ('<taxon id="E" spec="Taxon"/>', ""),
            ("20000", "150000"),
            (
                '<calibration spec="Calibration" min="10" max="30">(.*?)</calibration>',
                r'<calibration spec="Calibration">\1</calibration>',
            ),
            (
                "<logger",
                '<operator spec="Exchange" tree="@tree" weight="1"/>'
                '<operator spec="WilsonBalding" tree="@tree" weight="1"/>'
                '<logger fileName="prior.trees" logEvery="10" mode="tree">'
                '<log idref="tree"/></logger><logger',
            ),
        ]
        self.assertIn('construction="joint"', self.beast("prior", *edits, fails=True))
        self.beast("prior", *edits, ("conditioned", "joint"))
        trees = [
            line
            for line in (self.folder / "prior.trees").read_text().splitlines()
            if line.startswith("tree ")
        ]
        mean, error = mean_and_error([len(re.findall(r"\([^()]*\)", tree)) == 2 for tree in trees])
        self.assertAlmostEqual(mean, 1 / 3, delta=SIGMAS * error)
        self.assertLess(error, 0.01)

    def test_with_data_and_a_free_topology_the_operator_changes_no_posterior(self):
        ours = self.beast("sequences")
        shapes = {
            re.sub(r"[^(),]", "", line)
            for line in (self.folder / "sequences.trees").read_text().splitlines()
            if line.startswith("tree ")
        }
        self.assertGreater(len(shapes), 3)
        theirs = self.beast("sequences", ('<operator spec="SubtreeRedraw".*?/>', ""))
        for column, values in ours.items():
            (a, a_error), (b, b_error) = mean_and_error(values), mean_and_error(theirs[column])
            self.assertAlmostEqual(a, b, delta=SIGMAS * math.hypot(a_error, b_error), msg=column)
