"""A run that is stopped in any way goes on to the files of an unbroken one."""

import json
import random
import resource
import shutil
import signal
import subprocess
import time

from program import DATA, PROGRAM, ProgramTest, example


def short_example(samples, **keys):
    model = {"type": "jc", "gamma_categories": 1}
    return example(
        **{
            "mcmc": {"chains": 2, "samples": samples},
            "data": [{"alignment": str(DATA / "gene2.fasta"), "model": model}],
            **keys,
        }
    )


def start(test, config, *options, command="run", **keywords):
    test.write("config.json", json.dumps(config))
    process = subprocess.Popen(
        [PROGRAM, command, "config.json", "--out", "broken", *options],
        cwd=test.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **keywords,
    )
    test.addCleanup(process.communicate)
    test.addCleanup(process.kill)
    return process


def wait_for_size(path, size):
    for _ in range(60_000):
        if path.exists() and path.stat().st_size > size:
            return
        time.sleep(0.001)
    raise TimeoutError(path)


class StatisticalKilling(ProgramTest):
    def test_twenty_random_moments(self):
        config = short_example(4000)
        began = time.monotonic()
        unbroken = self.stemcrown("run", config).files()
        duration = time.monotonic() - began
        generator = random.Random(1)
        killed = 0
        while killed < 20:
            process = start(self, config, "--resume", "--seed", "1")
            time.sleep(generator.uniform(0, duration / 4))
            process.send_signal(
                generator.choice([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGINT])
            )
            process.wait()
            self.assertIn(process.returncode, (0, 3, -2, -9, -15))
            killed += process.returncode != 0
            if process.returncode == 0 or killed == 20:
                self.assertEqual(
                    self.stemcrown("run", config, "--resume", out="broken").files(), unbroken
                )
                shutil.rmtree(self.folder / "broken")


class Resume(ProgramTest):
    def test_every_kind_of_model_extends_to_the_longer_run(self):
        fitted = [{"alignment": str(DATA / "gene1.fasta"), "approximate": True}]
        traits = [{"type": "traits", "table": str(DATA / "sizes.csv"), "relaxed": True}]
        for keys in (
            {},
            {"clock": {"type": "strict"}},
            {"data": fitted},
            {"data": []},
            {"clock": {"type": "autocorrelated"}, "tree_prior": {"construction": "joint"}},
            {"tree_prior": {"construction": "matched"}, "data": fitted},
            {"tree_prior": {"type": "uniform"}, "factors": traits},
        ):
            with self.subTest(keys):
                unbroken = self.stemcrown("run", short_example(800, **keys)).files()
                first = self.stemcrown("run", short_example(600, **keys))
                again = self.stemcrown(
                    "run", short_example(800, **keys), "--resume", out=first.folder, seed=None
                )
                self.assertEqual(again.files(), unbroken)

    def test_a_higher_target_extends_and_a_lower_one_cuts_nothing(self):
        counts = []
        for target in (100, 1000, 50):
            config = short_example(0, mcmc={"target_ess": target})
            summary = self.stemcrown("run", config, "--resume", out="same").summary
            self.assertGreater(min(node["ess"] for node in summary["nodes"]), target)
            counts.append(summary["sampling"]["samples_per_chain"])
        self.assertTrue(counts[0] < counts[1] == counts[2], counts)

    def test_a_half_written_line_is_cut_away(self):
        config = short_example(1500)
        result = self.stemcrown("run", config)
        whole = result.files()
        for name in ("chain1.log", "chain2.trees"):
            (result.folder / name).write_bytes(whole[name][:-25])
        self.assertEqual(
            self.stemcrown("run", config, "--resume", out=result.folder).files(), whole
        )

    def test_refusals_destroy_nothing(self):
        gene = self.write("gene.fasta", (DATA / "gene2.fasta").read_text())
        config = short_example(1500)
        config["data"][0]["alignment"] = "gene.fasta"
        result = self.stemcrown("run", config)

        def refused(phrase, changed=config, seed=1):
            before = result.files()
            again = self.stemcrown(
                "run", changed, "--resume", out=result.folder, seed=seed, status=2
            )
            self.assertIn(phrase, again.messages)
            self.assertEqual(result.files(), before)

        refused("seed was 1 and is 2", seed=2)
        refused("clock.type was", {**config, "clock": {"type": "strict"}})
        refused("at least that", {**config, "mcmc": {"chains": 2, "samples": 1499}})
        for path, phrase in (
            (gene, "data.0.alignment was"),
            (result.folder / "checkpoint", "damaged"),
            (result.folder / "chain2.log", "has changed"),
        ):
            whole = path.read_bytes()
            path.write_bytes(whole[:500] + (b"A" if whole[500:501] != b"A" else b"C") + whole[501:])
            refused(phrase)
            path.write_bytes(whole)
        (result.folder / "checkpoint").unlink()
        refused("cannot resume")

    def test_a_second_process_is_refused(self):
        config = short_example(10**6)
        process = start(self, config, "--seed", "1")
        wait_for_size(self.folder / "broken" / "chain1.log", 2000)
        for option in ("--resume", "--overwrite"):
            self.assertIn(
                "in use", self.stemcrown("run", config, option, out="broken", status=2).messages
            )
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 3)

    def test_a_full_disk(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))

        config = short_example(1500)
        process = start(self, config, "--seed", "1", preexec_fn=limit_files)
        self.assertIn("cannot write", process.stderr.read())
        self.assertEqual(process.wait(), 1)
        self.assertEqual(
            self.stemcrown("run", config, "--resume", out="broken").files(),
            self.stemcrown("run", config).files(),
        )
