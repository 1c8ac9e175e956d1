"""The jobs of the survey: every command and feature, each at any size."""

import dataclasses
import gzip
import json
import pathlib
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator

from beast import Beast
from beast_operators import Clock, on_tree
from calibrated import Node, read_tree
from mcmctree import Mcmctree
from measure import Bench, Config, Usage, three_digits, timed
from simulated import calibrated_tree, fossil_tree
from survey_inputs import HKY, Inputs, taxa, undated

SITES = 500

Result = tuple[Usage, pathlib.Path]  # The cost, and the folder of what was written.


@dataclasses.dataclass
class Row:
    name: str
    size: int  # The usual one.
    unit: str
    job: Callable[[int], Result]
    peer: Callable[[int], str] | None = None  # Its figure at the usual size, or at ten times that.


class Rows:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.inputs = Inputs(bench)

    def all(self) -> Iterator[Row]:
        parts = (self.runs, self.priors, self.readers, self.comparative, self.interfaces)
        for part in parts:
            yield from part()

    def row(
        self,
        name: str,
        size: int,
        unit: str,
        make: Callable[[int], Config],
        peer: Callable[[int], str] | None = None,
    ) -> Row:
        """The name starts with the command."""
        command = name.split("-")[0]

        def job(count: int) -> Result:
            config = dict(make(count))
            section = "experiment" if command == "experiment" else "mcmc"
            if command not in ("check", "likelihood"):
                config[section] = {**config.get(section, {}), "max_seconds": self.bench.cap}
            return self.bench.stemcrown(command, config)

        return Row(name, size, unit, job, peer)

    def runs(self) -> Iterator[Row]:
        inputs, row = self.inputs, self.row

        def dna(tips: int, **keys: object) -> Config:
            return {**inputs.dating(tips, SITES), **keys}

        def with_model(tips: int, model: object) -> Config:
            return dna(tips, data=[{**dna(tips)["data"][0], "model": model}])

        def lengths(**keys: object) -> Callable[[int], Config]:
            return lambda tips: {**inputs.lengths(tips), **keys}

        def partitions(count: int) -> Config:
            ranges = [f"{200 * i + 1}-{200 * i + 200}" for i in range(count)]
            return inputs.dating(12, 200 * count, partitions=ranges)

        def free(tips: int) -> Config:
            root = {"node": "root", "min": 90, "max": 110}
            return {"calibrations": [root], "data": dna(tips)["data"]}

        def resolved(tips: int) -> Config:
            return {**free(tips), "tree": undated(inputs.dated(tips, SITES), 0.2)}

        def with_traits(tips: int) -> Config:
            factor = {"type": "traits", "table": inputs.traits(tips, 2)["traits"]["table"]}
            return {**inputs.dating(tips), "factors": [factor]}

        yield row("run-dna", 20, "tips", dna)
        yield row("run-dna-sites", 1000, "sites", lambda sites: inputs.dating(12, sites))
        yield row("run-free-rates", 20, "tips", lambda tips: with_model(tips, "GTR+FO+I+R3"))
        yield row("run-protein", 12, "tips", lambda tips: inputs.dating(tips, 200, "lg"))
        yield row("run-morphology", 20, "tips", lambda tips: inputs.dating(tips, 100, "mk"))
        yield row("run-partitions", 4, "partitions", partitions)
        yield row("run-approximate", 20, "tips", lambda n: inputs.dating(n, 2000, approximate=True))
        yield row("run-hessian", 20, "tips", lambda n: inputs.hessian(n, 2000), self.mcmctree)
        yield row("run-lengths", 100, "tips", lengths())
        yield row("run-no-data", 100, "tips", inputs.dating)
        for clock in ("strict", "lognormal", "autocorrelated"):
            yield row(f"run-{clock}", 100, "tips", lengths(clock={"type": clock}))
        for construction in ("joint", "matched", "mcmctree_c"):
            prior = {"construction": construction}
            yield row(f"run-{construction}", 100, "tips", lengths(tree_prior=prior))
        epochs = {"epochs": [{"from_age": 30}, {"from_age": 66, "survival": 0.3}]}
        yield row("run-epochs", 100, "tips", lengths(tree_prior=epochs))
        yield row("run-constraints", 20, "tips", lambda tips: inputs.constrained(tips, SITES))
        yield row("run-free-topology", 12, "tips", free)
        yield row("run-polytomies", 20, "tips", resolved)
        yield row("run-fossils", 20, "tips", lambda tips: inputs.fossils(tips, 300, 60))
        yield row("run-traits", 20, "tips", with_traits)
        schema = subprocess.run([self.bench.program, "schema"], capture_output=True, check=True)
        if b"marginal_likelihood" in schema.stdout:
            evidence = {"marginal_likelihood": True}
            yield row("run-marginal-likelihood", 10, "tips", lambda n: dna(n, mcmc=evidence))
        yield row("compare", 10, "tips", lambda n: inputs.dating(n, SITES, approximate=True))
        yield Row("compare-folders", 500, "tips", self.compare_folders)

    def compare_folders(self, tips: int) -> Result:
        priors = [self.inputs.fixed_rates(tips, sampling=share) for share in (1, 0.1)]
        runs = [self.bench.stemcrown("prior", config)[1] for config in priors]
        folder = self.bench.folder()
        return timed([self.bench.program, "compare", *runs, "--out", "out"], folder), folder / "out"

    def mcmctree(self, tips: int) -> str:
        if not shutil.which(self.bench.mcmctree):
            return ""
        config = self.inputs.hessian(tips, 2000)
        tree = self.inputs.write("tree.txt", f"{tips} 1\n{self.labelled(tips, 2000)}\n")
        settings: dict[str, object] = {"clock": 2, "BDparas": "4 2 1", "rgene_gamma": "2 10"}
        brief = dataclasses.replace(self.bench, seconds=self.bench.cap / 2)
        run = Mcmctree(brief, tree, config["data"][0]["hessian"], settings).sample()
        return f"MCMCtree, lognormal: {run.describe()} ESS/s"

    def labelled(self, tips: int, sites: int) -> str:
        """The tree with its calibrations as MCMCtree's labels, in units of 100."""
        calibrations = self.inputs.dating(tips, sites)["calibrations"]

        def text(node: Node) -> str:
            if not node.children:
                return node.name
            sides = [set(child.tips()) for child in node.children]
            labels = [
                f"'B({max(own['min'], 0.01) / 100:.6f},{own['max'] / 100:.6f})'"
                for own in calibrations
                if all(side & set(own["taxa"]) for side in sides)
            ]
            return f"({','.join(map(text, node.children))}){''.join(labels)}"

        return text(self.inputs.dated(tips, sites)) + ";"

    def priors(self) -> Iterator[Row]:
        inputs, row = self.inputs, self.row

        def default_rates(tips: int) -> Config:
            return {**calibrated_tree(tips, 20), "tree_prior": {}}

        def draws(tips: int) -> Config:
            return {**calibrated_tree(tips, 20), "prior": {"draws": 1000}}

        yield row("prior-fixed-rates", 2000, "tips", lambda tips: calibrated_tree(tips, 20))
        yield row("prior-default-rates", 500, "tips", default_rates)
        yield row("prior-calibrations", 100, "calibrations", lambda n: calibrated_tree(2000, n))
        yield row("prior-draws", 200, "tips", draws)
        yield row("prior-fossils", 500, "tips", lambda tips: fossil_tree(tips, tips // 10))
        for name in ("matched", "mcmctree_c"):

            def built(tips: int, construction: str = name) -> Config:
                return inputs.fixed_rates(tips, construction=construction)

            yield row(f"prior-{name}", 100, "tips", built)
        yield row("prior-constraints", 50, "tips", inputs.constrained)

    def readers(self) -> Iterator[Row]:
        inputs, row = self.inputs, self.row

        def saved_as(name: str, text: Callable[[dict[str, str]], str]) -> Callable[[int], Config]:
            def make(tips: int) -> Config:
                path = inputs.write(name, text(inputs.alignment(tips, 5000)))
                if path.suffix == ".gz":
                    path.write_bytes(gzip.compress(path.read_bytes(), 1))
                return {**inputs.dating(tips, 5000), "data": [{"alignment": path}]}

            return make

        def fasta(rows: dict[str, str], start: int = 0, end: int | None = None) -> str:
            return "".join(f">{name}\n{own[start:end]}\n" for name, own in rows.items())

        def blocks(rows: dict[str, str]) -> str:
            return "\n".join(
                "".join(f"{name}  {own[start : start + 60]}\n" for name, own in rows.items())
                for start in range(0, 5000, 60)
            )

        def nexus(rows: dict[str, str]) -> str:
            return (
                f"#NEXUS\nbegin data;\ndimensions ntax={len(rows)} nchar=5000;\n"
                f"format datatype=dna interleave;\nmatrix\n{blocks(rows)};\nend;\n"
            )

        def genes(count: int) -> Config:
            rows, folder = inputs.alignment(30, 100 * count), self.bench.folder()
            for i in range(count):
                (folder / f"gene{i}.fasta").write_text(fasta(rows, 100 * i, 100 * i + 100))
            return {**inputs.dating(30, 100 * count), "data": [{"alignment": folder}]}

        def partition_file(count: int) -> Config:
            lines = (f"DNA, gene{i} = {100 * i + 1}-{100 * i + 100}\n" for i in range(count))
            return inputs.dating(30, 100 * count, partitions=inputs.write("genes", "".join(lines)))

        def table(tips: int) -> Config:
            config = calibrated_tree(tips, tips // 100)
            lines = (
                f"{' '.join(c['taxa'])},{c['min']},{c['max']}\n" for c in config["calibrations"]
            )
            path = inputs.write("fossils.csv", "taxa,min,max\n" + "".join(lines))
            return {**config, "calibrations": path}

        def in_substitutions(tips: int) -> pathlib.Path:
            dated = (inputs.simulated(tips, 5000) / "simulated.nwk").read_text()
            text = re.sub(r":([^,)]+)", lambda found: f":{float(found[1]) * 0.002}", dated)
            return inputs.write("lengths.nwk", text)

        def likelihood(tips: int) -> Config:
            entry = {**inputs.dating(tips, 5000)["data"][0], "model": HKY}
            return {"tree": in_substitutions(tips), "data": [entry]}

        def iqtree(tips: int) -> str:
            path = inputs.dating(tips, 5000)["data"][0]["alignment"]
            if not shutil.which("iqtree2"):
                return ""
            words = ["iqtree2", "-s", path, "-te", in_substitutions(tips), "-blfix", "-T", 1]
            usage = timed(
                [*words, "-m", "HKY{4}+F+G4{0.7}", "--prefix", "fit"], self.bench.folder()
            )
            return f"IQ-TREE 2: {three_digits(usage.cpu)} s"

        def init(tips: int) -> Result:
            folder, path = self.bench.folder(), inputs.dating(tips, 5000)["data"][0]["alignment"]
            tree = inputs.write("tree.nwk", inputs.dating(tips, 5000)["tree"])
            (folder / "out").mkdir()
            words = [self.bench.program, "init", tree, path, "--out", "out/config.json"]
            return timed(words, folder), folder / "out"

        yield row("check-fasta", 200, "tips", lambda tips: inputs.dating(tips, 5000))
        yield row("check-gzip", 200, "tips", saved_as("genes.fasta.gz", fasta))
        yield row("check-nexus", 200, "tips", saved_as("genes.nex", nexus))
        clustal = saved_as("genes.aln", lambda rows: "CLUSTAL W\n\n" + blocks(rows))
        yield row("check-clustal", 200, "tips", clustal)
        yield row("check-folder", 200, "genes", genes)
        yield row("check-partition-file", 200, "genes", partition_file)
        yield row("check-table", 10_000, "tips", table)
        yield row("check-lengths", 2000, "tips", inputs.lengths)
        yield row("check-fossils", 2000, "tips", lambda tips: fossil_tree(tips, tips // 10))
        yield row("check-constraints", 500, "tips", inputs.constrained)
        yield row("likelihood", 200, "tips", likelihood, iqtree)
        yield Row("init", 200, "tips", init)

    def comparative(self) -> Iterator[Row]:
        inputs, row = self.inputs, self.row

        def dated(tips: int, **keys: object) -> Config:
            return {"tree": inputs.simulated(tips) / "simulated.nwk", "shifts": keys}

        def traits(count: int, missing: float = 0, **keys: object) -> Callable[[int], Config]:
            def make(tips: int) -> Config:
                config = inputs.traits(tips, count, missing)
                return {**config, "traits": {**config["traits"], **keys}}

            return make

        def regimes(tips: int) -> Config:
            clade = min(inputs.dated(tips).internal(), key=lambda node: abs(node.age - 60))
            painted = {"clades": [{"taxa": taxa(clade), "regime": "other"}]}
            models = [
                {"type": kind, "regimes": painted, "ancestors": True} for kind in ("bm", "ou")
            ]
            return traits(3, models=models)(tips)

        def over_trees(count: int) -> Config:
            return traits(3, trees=[inputs.sampled_trees(100, count)], tree_count=count)(100)

        def scans_over_trees(count: int) -> Config:
            trees = [inputs.sampled_trees(100, count)]
            return dated(100, trees=trees, tree_count=count, simulations=99)

        def experiment(count: int) -> Config:
            study = {"analysis": "prior", "replicates": count}
            return {**inputs.recipe(30), "experiment": study}

        yield row("shifts-dated", 100, "tips", lambda tips: dated(tips, simulations=99))
        yield row("shifts-undated", 50, "tips", inputs.dating)
        yield row("shifts-over-trees", 20, "trees", scans_over_trees)
        yield row("traits", 1000, "tips", traits(3))
        yield row("traits-many", 10, "traits", lambda count: traits(count)(300))
        yield row("traits-missing", 100, "tips", traits(10, 0.1))
        yield row("traits-many-missing", 10, "traits", lambda count: traits(count, 0.002)(300))
        yield row("traits-regimes", 1000, "tips", regimes)
        searched: dict[str, Config] = {"error": {"error": True}, "diagonal": {"alpha": "diagonal"}}
        for name, model in searched.items():
            models = [{"type": "bm"}, {"type": "ou", **model}]
            yield row(f"traits-{name}", 100, "tips", traits(3, models=models))
        yield row("traits-iou", 1000, "tips", traits(3, models=[{"type": "iou"}]))
        yield row("traits-pca", 1000, "tips", traits(20, pca="correlation"))
        yield row("traits-optimum-shifts", 100, "tips", traits(2, shifts={"type": "optimum"}))
        yield row("traits-rate-shifts", 100, "tips", traits(2, shifts={"type": "rate"}))
        yield row("traits-over-trees", 50, "trees", over_trees)
        yield row("simulate-tree", 20_000, "tips", inputs.recipe)
        yield row("simulate-dna", 200, "tips", lambda n: inputs.recipe(n, 5000, model=HKY))
        yield row("experiment", 50, "replicates", experiment)

    def interfaces(self) -> Iterator[Row]:
        build = self.bench.program.parent
        cache = (build / "CMakeCache.txt").read_text() if (build / "python").exists() else ""
        python = re.findall(r"(?m)^_?Python3_EXECUTABLE\S*?=(.*)", cache)[:1] or ["python3"]

        def client(name: str) -> Callable[[int], Result]:
            def job(tips: int) -> Result:
                folder = self.bench.folder()
                (folder / "config.json").write_text(json.dumps(calibrated_tree(tips, 20)))
                script = pathlib.Path(__file__).resolve().with_name("survey_clients.py")
                return timed([*python, script, name, build, tips], folder), folder / "out"

            return job

        def beast(tips: int, with_data: bool) -> Result:
            rates = (4, 2, 1)
            tree = read_tree(self.inputs.write("tree.txt", self.labelled(tips, SITES)))
            blocks = [self.inputs.alignment(tips, SITES)] if with_data else []
            run = Beast(self.bench, tree, rates, blocks, Clock.REAL)
            if with_data:
                run.add_our_operator(on_tree("stemcrown.beast.JointDraw", 100))
            else:
                run.use_exact_operator(rates, 36)
            return run.run(2000 if with_data else 20_000, 100), run.folder / "out"

        if (build / "bindings" / "c" / "libstemcrown_c.so").exists():
            yield from (Row(name, 1000, "tips", client(name)) for name in ("c-prior", "c-kernel"))
        if list(build.glob("python/stemcrown/_core*.so")):
            yield Row("python-run", 2000, "tips", client("python-run"))
            for name in ("python-prior", "python-kernel"):
                yield Row(name, 1000, "tips", client(name))
        if shutil.which("beast2-mcmc") and (build / "bindings" / "beast" / "packages").exists():
            yield Row("beast-prior", 20, "tips", lambda tips: beast(tips, False))
            yield Row("beast-joint-draw", 20, "tips", lambda tips: beast(tips, True))
