"""What we ship and document runs as written."""

import csv
import re
import shlex
import shutil

from program import BUILD, DATA, PROGRAM, ROOT, SHORT, ProgramTest, clade, example, five_tips
from program import parse_config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# On a line of its own, in a page or a config's comment. Two spaces end it.
COMMAND = re.compile(r"(?m)^(?://)? *(?:build/)?stemcrown ((?!COMMAND)\w+(?: \S+)*)")


class ShippedExamples(ProgramTest):
    def run_commands(self, source):
        """Runs the file's commands in order, in what looks like a fresh checkout."""
        shutil.rmtree(self.folder / "results", ignore_errors=True)
        for name in ("configs", "examples"):
            shutil.copytree(ROOT / name, self.folder / name, dirs_exist_ok=True)
        for path in (self.folder / "configs" / "experiments").iterdir():  # They are slow studies.
            path.write_text(re.sub(r'"replicates": \d+', '"replicates": 2', path.read_text()))
        commands = COMMAND.findall(source.read_text(encoding="utf-8"))
        for command in commands:
            with self.subTest(f"{source.name}: {command}"):
                words = shlex.split(command)
                if words[0] not in ("init", "schema", "components") and "--seed" not in words:
                    words += ["--seed", 1]
                process = self.call(PROGRAM, *words)
                self.assertNotEqual(process.stdout + process.stderr, "")
        return len(commands)

    def test_every_config_says_how_to_run_it_and_does_run(self):
        for config in sorted((ROOT / "configs").rglob("*.json")):
            self.assertGreater(self.run_commands(config), 0, config)

    def test_the_commands_in_the_docs(self):
        self.assertGreater(sum(self.run_commands(page) for page in PAGES), 0)

    def test_the_json_in_the_docs(self):
        """A block is a density, or keys that replace those of the minimal config."""
        shutil.copytree(DATA, self.folder, dirs_exist_ok=True)
        blocks = [
            (page.name, block)
            for page in PAGES
            for block in re.findall(r"(?s)```json\n(.*?)```", page.read_text(encoding="utf-8"))
        ]
        self.assertGreater(len(blocks), 0)
        for page, block in blocks:
            with self.subTest(f"{page}: {block}"):
                keys = parse_config(block if block.lstrip().startswith("{") else f"{{{block}}}")
                if "type" in keys:
                    config = five_tips(clade("AB", density=keys))
                else:
                    config = keys if "tree" in keys else example(**keys)
                command = next((key for key in ("traits", "shifts") if key in keys), "run")
                self.stemcrown(command, {"mcmc": SHORT, **config})

    def test_links_in_the_docs_lead_somewhere(self):
        for page in [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "examples" / "README.md"]:
            for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def test_the_data_are_what_their_program_makes(self):
        self.call(BUILD / "examples" / "simulate_example", "made")
        for path in DATA.iterdir():
            self.assertEqual((self.folder / "made" / path.name).read_text(), path.read_text())


class StatisticalExample(ProgramTest):
    def test_the_intervals_cover_the_true_ages(self):
        with open(DATA / "true-ages.tsv", encoding="utf-8") as table:
            truth = {
                (row["taxon1"], row["taxon2"]): float(row["age"])
                for row in csv.DictReader(table, delimiter="\t")
            }
        config = ROOT / "configs" / "minimal.json"
        posterior = self.stemcrown("run", config).summary["nodes"]
        prior = self.stemcrown("prior", config).summary["nodes"]
        covered = [
            node["hpd"][0] <= truth[tuple(node["taxa"])] <= node["hpd"][1] for node in posterior
        ]
        # Eleven independent 95% intervals miss more than three times in one data set of 600.
        self.assertEqual(len(covered), 11)
        self.assertLessEqual(covered.count(False), 3)

        def squared_error(nodes):
            return sum((n["mean"] - truth[tuple(n["taxa"])]) ** 2 + n["sd"] ** 2 for n in nodes)

        self.assertLess(squared_error(posterior), squared_error(prior))
