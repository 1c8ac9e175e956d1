"""`compare`: finished runs side by side, alternatives to a config, and Bayes factors."""

import csv
import json
import re
import shlex
import shutil
import signal
import subprocess

from program import DATA, FIVE_SEQUENCES, PROGRAM, ROOT, SHORT, SIGMAS, ProgramTest, Result
from program import clade, five_tips

FIXED_RATES = {"birth": 0.02, "death": 0.01}
LENGTHS = "((((A:0.02,B:0.025):0.03,C:0.045):0.02,D:0.08):0.02,E:0.09);"
QUICK = {"chains": 2}


def dated(*calibrations, **keys):
    data = [{"lengths": LENGTHS, "sites": 2000}]
    return five_tips(*calibrations, **{"data": data, "tree_prior": FIXED_RATES, **keys})


def alternatives(*entries, **keys):
    section = {"alternatives": entries, "bayes_factors": False}
    return dated(clade("AB", min=15, max=30), compare=section, **keys)


def by_name(result, key="nodes"):
    return {entry["name"]: entry for entry in result.summary[key]}


def side_by_side(test, *runs, status=0, out="both", options=()):
    folders = [run.folder if isinstance(run, Result) else run for run in runs]
    process = test.call(PROGRAM, "compare", *folders, "--out", out, *options, status=status)
    return Result(process, test.folder / out)


class FinishedRuns(ProgramTest):
    def prior(self, out, *calibrations, **keys):
        config = five_tips(*calibrations, **{"tree_prior": FIXED_RATES, **keys})
        return self.stemcrown("prior", config, out=out)

    def test_the_clades_that_differ_come_first(self):
        young = self.prior("young", clade("AB", min=5, max=10), clade("ABC", age=60))
        old = self.prior("old", clade("AB", min=30, max=40), clade("ABC", age=60))
        result = side_by_side(self, young, old)
        first, *others = result.summary["nodes"]
        self.assertEqual(
            (first["name"], first["depends"], first["older"]), ("AB", "strongly", "old")
        )
        self.assertAlmostEqual(
            first["shift"], old.node("AB")["median"] - young.node("AB")["median"]
        )
        self.assertEqual([node["depends"] for node in others], ["no"] * 3)
        self.assertEqual(result.summary["differences"], ["calibrations"])
        self.assert_mentions(result.table, "matters most for AB", "no data were used")
        with open(result.folder / "comparison.tsv", encoding="utf-8") as file:
            row = next(csv.DictReader(file, delimiter="\t"))
        self.assertAlmostEqual(float(row["hpd_high(old)"]), old.node("AB")["hpd"][1])
        again = self.stemcrown("compare", result.folder / "summary.json")
        self.assertEqual(again.summary["nodes"], result.summary["nodes"])

    def test_runs_that_differ_by_chance_alone(self):
        runs = [self.stemcrown("run", dated(), seed=seed) for seed in (1, 2, 3)]
        result = side_by_side(self, *runs)
        self.assertEqual({node["depends"] for node in result.summary["nodes"]}, {"no"})
        self.assertTrue(all(node["shift"] > 0 for node in result.summary["nodes"]))
        self.assertIn("set mcmc.marginal_likelihood", result.table)

    def test_other_units_tips_and_topologies(self):
        first = self.prior("first", clade("AB", min=5, max=10), time_unit="Ma")
        second = self.prior(
            "second",
            {"taxa": ["B", "A"], "min": 5000, "max": 10_000},
            tree="(F,(E,((D,C),((B,X),A))));",
            root={"node": "root", "min": 90_000, "max": 110_000},
            tree_prior={"birth": 2e-5, "death": 1e-5},
            time_unit="ka",
        )
        result = side_by_side(self, first, second)
        self.assertEqual(result.summary["shared_tips"], 5)
        found = {(n["tips"], *n["ages"]) for n in result.summary["nodes"]}
        both = ("first", "second")
        self.assertEqual(found, {(2, *both), (3, "first"), (2, "second"), (4, *both), (5, *both)})
        # The root of the five shared tips is not that of the second tree.
        for name, own in (("AB", "B+A"), ("Root", "E+D")):
            self.assertAlmostEqual(
                by_name(result)[name]["ages"]["second"]["mean"], second.node(own)["mean"] / 1000
            )
        other = self.prior("other", time_unit="generations")
        self.assertIn(
            "cannot be converted", side_by_side(self, first, other, status=2, out="x").messages
        )
        self.assertIn(
            "has no time_unit", side_by_side(self, self.prior("bare"), first, out="y").messages
        )

    def test_ages_count_back_from_one_date(self):
        runs = []
        for last in (2010, 2020):
            dates = [
                {"taxon": t, "date": d} for t, d in zip("ABCDE", (last, 2001, 2002, 2003, 2004))
            ]
            config = five_tips(
                root={"name": "Root", "node": "root", "age": last - 1950},
                tip_ages=dates,
                time_unit="years",
                tree_prior={**FIXED_RATES, "fossil_rate": 0.01},
            )
            runs.append(self.stemcrown("prior", config))
        root = by_name(side_by_side(self, *runs))["Root"]
        self.assertEqual([age["median"] for age in root["ages"].values()], [70, 70])

    def test_a_free_topology_and_an_earlier_release_that_have_not_converged(self):
        stored = ROOT / "tests" / "cli" / "stored" / "format1" / "strict" / "out"
        config = five_tips(topology="free", tree=str(DATA / "tree.nwk"), time_unit="Ma", mcmc=SHORT)
        free = self.stemcrown("run", config, out="free")
        result = side_by_side(self, stored, free, status=3)
        self.assert_mentions(result.messages, "out has NOT converged", "free has NOT converged")
        self.assertIs(result.summary["converged"], False)
        ages = by_name(result)["root"]["ages"]
        self.assertAlmostEqual(ages["out"]["mean"], 63.71206877385197)
        self.assertEqual(ages["free"]["probability"], 1)
        self.assertEqual(by_name(result)["Bronidae"]["tips"], 3)

    def test_bad_folders_are_refused(self):
        a, b = self.prior("a"), self.prior("b", clade("AB", max=9))
        checked = self.stemcrown("check", five_tips())
        strangers = self.prior("strangers", tree="((A,X),Y);")
        for name, text in (
            ("cut", '{"version": '),
            ("odd", '{"command": 1}'),
            ("deep", "[" * 10**5),
        ):
            (self.folder / name).mkdir()
            self.write(f"{name}/summary.json", text + ("]" * 10**5 if name == "deep" else ""))
        shutil.copytree(a.folder, self.folder / "mixed")
        shutil.copy(b.folder / "summary.tree", self.folder / "mixed")
        for others, phrase in [
            ([], "is one folder"),
            (["absent"], "there is no folder absent"),
            (["a/"], "given twice"),
            (["config.json"], "either one config, or several folders"),
            (["."], "has no summary.json"),
            ([checked], "dates no tree"),
            ([strangers], "1 tip in common"),
            (["mixed"], "is not the tree of the summary.json"),
            *(([name], "is damaged") for name in ("cut", "odd", "deep")),
            (["b"] * 50, "from 2 to 50"),
        ]:
            with self.subTest(phrase):
                self.assertIn(phrase, side_by_side(self, a, *others, status=2).messages)
                self.assertFalse((self.folder / "both").exists())
        before = a.files()
        result = side_by_side(self, a, b, status=2, out="a", options=["--overwrite"])
        self.assertIn("is an input", result.messages)
        self.assertEqual(a.files(), before)


class SameData(ProgramTest):
    def digest(self, text=FIVE_SEQUENCES, name="a.fasta", tree=None, **entry):
        data = [{"alignment": self.write(name, text).name, **entry}]
        config = five_tips(data=data, mcmc={"chains": 1, "samples": 1})
        return self.stemcrown("run", {**config, "tree": tree or config["tree"]}).summary[
            "data_digest"
        ]

    def test_only_the_contents_count(self):
        records = [record.split() for record in FIVE_SEQUENCES.split(">")[1:]]
        phylip = "5 10\r\n" + "".join(f"{n} {s[::-1].lower()}\r\n" for n, s in reversed(records))
        same = self.digest()
        self.assertEqual(self.digest(phylip, "other.phy", "(((A,E),C),(D,B));"), same)
        self.assertEqual(self.digest(partitions=["1-./2", "2-./2"], model="JC"), same)
        self.assertEqual(self.digest(approximate=True, model="JC"), same)
        others = {
            self.digest(FIVE_SEQUENCES.replace("GGTC", "GGTA")),
            self.digest(FIVE_SEQUENCES.translate(str.maketrans("DE", "ED"))),
            self.digest(partitions=["1-9"]),
        }
        self.assertEqual(len(others - {same}), 3)

    def test_bayes_factors_are_within_sets_of_the_same_data(self):
        runs = {}
        for name, sites, level in (
            ("a", 2000, -10),
            ("b", 2000, -4),
            ("c", 1000, 7),
            ("d", 2000, 0),
        ):
            run = self.stemcrown(
                "run", dated(data=[{"lengths": LENGTHS, "sites": sites}]), out=name
            )
            stated = {
                "log_marginal_likelihood": level,
                "log_marginal_likelihood_error": level**2 / 100,
            }
            self.write(
                f"{name}/summary.json",
                json.dumps({**run.summary, **stated, "converged": name != "d"}),
            )
            runs[name] = run
        result = side_by_side(self, *runs.values(), status=3)
        found = by_name(result, "runs")
        self.assertEqual((found["a"]["against"], found["a"]["log_bayes_factor"]), ("b", -6))
        self.assertAlmostEqual(found["a"]["log_bayes_factor_error"], (1 + 0.16**2) ** 0.5)
        self.assertIn("has the same data", found["c"]["no_bayes_factor"])
        self.assertIn("not converged", found["d"]["no_bayes_factor"])
        self.assertIn('clearly prefer "b" to "a"', result.table)

    def test_an_unfinished_marginal_likelihood_gives_none(self):
        mcmc = {**QUICK, "marginal_likelihood": 0.001, "max_seconds": 0.5}
        short = self.stemcrown("run", dated(mcmc=mcmc), out="short", status=3)
        whole = self.stemcrown("run", dated(mcmc={**QUICK, "marginal_likelihood": True}))
        result = side_by_side(self, short, whole, status=3)
        self.assertIn("short has NOT", result.messages)
        self.assertNotIn("log_bayes_factor", by_name(result, "runs")["short"])


class Alternatives(ProgramTest):
    def config_of(self, result, folder):
        return json.loads((result.folder / "runs" / folder / "summary.json").read_text())["config"]

    def test_each_is_an_ordinary_run_with_the_scale_held(self):
        older = {
            "name": "Older <b>root",
            "calibrations": [{"node": "root", "min": 180, "max": 220}],
        }
        config = alternatives(older, {"name": "../no AB", "leave_out": ["AB"]}, mcmc=QUICK)
        result = self.stemcrown("compare", config, "--threads", 1)
        self.assertNotIn("calibrations", result.summary)
        self.assertEqual(self.config_of(result, "older--b-root")["age_scale"], 100)
        self.assertEqual(by_name(result)["Root"]["older"], older["name"])
        self.assertNotIn("<b>", (result.folder / "report.html").read_text())
        plain = self.stemcrown("run", config)
        for name, node in by_name(result).items():
            self.assertEqual(node["ages"]["as given"]["mean"], plain.node(name)["mean"])
        alone = self.stemcrown("run", result.folder / "runs" / "no-ab" / "summary.json")
        self.assertEqual([c["name"] for c in alone.summary["calibrations"]], ["Root"])
        self.assertEqual(
            by_name(result)["AB"]["ages"]["../no AB"]["mean"], alone.node("AB")["mean"]
        )
        self.assertIn("compare runs: ../no AB", self.stemcrown("check", config).table)

    def test_the_usual_ones_whatever_the_threads(self):
        clock = {
            "type": "lognormal",
            "variance": {"type": "gamma", "shape": 1, "rate": 10},
            "rate": 0.001,
        }
        data = [{"lengths": LENGTHS, "sites": 2000}] * 2
        config = dated(clade("AB", min=15, max=30), data=data, clock=clock, mcmc=QUICK)
        config["compare"] = {"bayes_factors": False}
        result = self.stemcrown("compare", config, "--threads", 1)
        names = ["as given", "mixed", "autocorrelated", "strict", "separate rates"]
        self.assertEqual(list(by_name(result, "runs")), names)
        self.assertEqual(set(by_name(result, "calibrations")), {"AB", "Root"})
        clocks = [self.config_of(result, name.replace(" ", "-"))["clock"] for name in names]
        self.assertEqual({clock["rate"] for clock in clocks}, {0.001})
        rates = [clock.get("variance", {}).get("rate") for clock in clocks]
        self.assertEqual(rates, [10, 10, 1000, None, 10])
        self.assertIs(clocks[4]["per_partition"], True)
        self.assertIn('"autocorrelated" has clock.variance times 0.01', result.messages)
        again = self.stemcrown("compare", result.folder / "summary.json", "--threads", 3)
        for key in ("nodes", "calibrations"):
            self.assertEqual(again.summary[key], result.summary[key])

    def test_bad_ones_are_refused_before_any_run(self):
        strict = {"name": "strict", "clock": {"type": "strict"}}
        for entries, phrase in [
            ([{"clock": {}}], "needs a name"),
            ([strict, strict], "is that of another run"),
            ([{"name": "x"}], "changes nothing"),
            ([{"name": "x", "clok": {}}], 'Did you mean "clock"'),
            ([strict, {"name": "x", "clock": {"type": "lax"}}], 'in the alternative "x"'),
            ([{"name": "x", "leave_out": ["Rot"]}], 'Did you mean "Root"'),
            ([{"name": "x", "constraints": None}], "has none to remove"),
            ([{"name": "x", "plugins": []}], "cannot differ"),
            ([strict] * 50, "more than 49"),
        ]:
            with self.subTest(phrase):
                self.assert_refused(alternatives(*entries), phrase, command="compare")
                self.assertIn(
                    phrase, self.stemcrown("check", alternatives(*entries), status=2).messages
                )
        for section, phrase in [
            ({"alternatives": [], "calibrations": False}, "nothing to compare"),
            ({"calibrations": ["Rot"]}, 'Did you mean "Root"'),
            ({"calibrations": "all"}, "must be true, false or a list"),
        ]:
            self.assert_refused(dated(compare=section), phrase, command="compare")

    def test_overwriting_removes_earlier_runs_and_nothing_else(self):
        def compare(name, *options, status=0):
            config = alternatives({"name": name, "clock": {"type": "strict"}}, mcmc=QUICK)
            return self.stemcrown("compare", config, *options, out="out", status=status)

        compare("first")
        notes = self.write("out/runs/as-given/notes.txt", "mine")
        self.assertIn("holds earlier results", compare("second", status=2).messages)
        runs = compare("second", "--overwrite").folder / "runs"
        self.assertEqual(sorted(path.name for path in runs.iterdir()), ["as-given", "second"])
        self.assertEqual(notes.read_text(), "mine")


class StatisticalComparedModels(ProgramTest):
    def test_they_are_those_of_the_runs_and_reject_a_strict_clock(self):
        uneven = [{"lengths": LENGTHS.replace("A:0.02", "A:0.09"), "sites": 2000}]
        entries = [
            {"name": "strict", "clock": {"type": "strict"}},
            {"name": "again", "seed": 2},
            {"name": "other data", "data": [{"lengths": LENGTHS, "sites": 2000}]},
            {
                "name": "own moves",
                "clock": {"type": "strict"},
                "mcmc": {"moves": ["node_age", "clock_scale", "time_scale"]},
            },
        ]
        config = dated(data=uneven, compare={"alternatives": entries}, mcmc=QUICK)
        result = self.stemcrown("compare", config)
        runs = by_name(result, "runs")
        self.assertLess(runs["strict"]["log_bayes_factor"], -10)
        worse = min(runs["again"], runs["as given"], key=lambda run: run["log_bayes_factor"])
        self.assertLess(-worse["log_bayes_factor"], SIGMAS * worse["log_bayes_factor_error"])
        self.assertIn("same data", runs["other data"]["no_bayes_factor"])
        self.assertIn("automatic moves", runs["own moves"]["no_bayes_factor"])
        again = side_by_side(self, *(run["folder"] for run in runs.values()))
        self.assertEqual(
            by_name(again, "runs")["strict"]["log_bayes_factor"], runs["strict"]["log_bayes_factor"]
        )


class StoppedComparison(ProgramTest):
    def config(self, **mcmc):
        config = alternatives(
            {"name": "strict", "clock": {"type": "strict"}}, mcmc={**QUICK, **mcmc}
        )
        config["compare"]["calibrations"] = True
        return config

    def assert_resumes(self):
        resumed = self.stemcrown("compare", self.config(), "--resume", out="out", seed=None)
        self.assertEqual(set(by_name(resumed, "runs")), {"as given", "strict"})
        self.assertEqual({c["verdict"] for c in resumed.summary["calibrations"]}, {"agrees"})
        return resumed

    def test_a_time_limit(self):
        config = self.config(target_ess=1e9, max_seconds=0.3)
        result = self.stemcrown("compare", config, out="out", status=3)
        self.assertIn("--resume", result.messages)
        self.assertIs(result.summary["converged"], False)
        first = self.assert_resumes()
        self.assertIn("rerun 1 of", first.messages)
        second = self.assert_resumes()
        self.assertNotIn("rerun 1 of", second.messages)
        self.assertEqual(second.table, first.table)
        changed = {**self.config(), "calibrations": [{"node": "root", "max": 50}]}
        result = self.stemcrown("compare", changed, "--resume", out="out", status=2)
        self.assertIn("the inputs have changed", result.messages)

    def test_ctrl_c(self):
        config = self.write("long.json", json.dumps(self.config(target_ess=1e9)))
        command = [PROGRAM, "compare", config, "--out", self.folder / "out", "--seed", "1"]
        with subprocess.Popen(
            command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            next(line for line in process.stderr if "run 1 of 2" in line)
            process.send_signal(signal.SIGINT)
            _, messages = process.communicate()
        self.assertEqual(process.returncode, 3, messages)
        self.assertRegex(messages, "before there were samples of: .*strict")
        self.assert_resumes()


class HelpExamples(ProgramTest):
    def test_every_command_has_one_that_names_real_files(self):
        listed = self.call(PROGRAM, "--help").stdout.split("Subcommands:")[1]
        commands = re.findall(r"(?m)^  (\w+)  ", listed)
        self.assertIn("compare", commands)
        for command in commands:
            text = self.call(PROGRAM, command, "--help").stdout
            words = shlex.split(re.search(rf"(?m)^  stemcrown {command} .*", text)[0])
            for word in words:
                if word.startswith(("configs/", "examples/")):
                    self.assertTrue((ROOT / word).exists(), word)
