"""A run that is stopped in any way goes on to the files of an unbroken one."""

import fcntl
import json
import random
import re
import resource
import shutil
import signal
import subprocess
import time

from checkpoints import read_checkpoint, write_checkpoint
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
        first = self.stemcrown(
            "run", short_example(0, mcmc={"target_ess": 100}), out="same"
        ).summary
        counts = [first["sampling"]["samples_per_chain"]]
        # A run may pass its target by far, so the higher one follows from what it reached.
        reached = min(node["ess"] for node in first["nodes"])
        self.assertGreater(reached, 100)
        for target in (1.5 * reached, 50):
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

    def test_the_lock_is_of_the_kind_that_network_file_systems_share(self):
        (self.folder / "held").mkdir()
        with open(self.folder / "held" / ".lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            refused = self.stemcrown("run", short_example(5), out="held", status=2)
        self.assertIn("in use", refused.messages)
        self.assertNotIn(".lock", self.stemcrown("run", short_example(5), out="held").files())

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

    def test_warm_up_that_a_time_limit_cut_short_is_finished(self):
        config = short_example(50)
        limited = short_example(0, mcmc={**config["mcmc"], "max_seconds": 1e-9})
        first = self.stemcrown("run", limited, status=3)
        self.assertEqual(
            self.stemcrown("run", config, "--resume", out=first.folder).files(),
            self.stemcrown("run", config).files(),
        )


class LaterReleases(ProgramTest):
    """Each test alters a checkpoint to what a release with other parts would have written."""

    def resume_after(self, alter, status=0, began=None):
        first = self.stemcrown("run", began or short_example(20))
        self.samples = first.column("prior")[:20]
        content = read_checkpoint(first.folder)
        write_checkpoint(first.folder, content, alter(content) or 2)
        return self.stemcrown("run", short_example(30), "--resume", out=first.folder, status=status)

    def test_other_moves_and_another_order_of_variables(self):
        def alter(content):
            for chain in content["state"]["chains"]:
                chain["variables"].reverse()
                chain["moves"][0]["name"] = "since_removed"
                del chain["moves"][1]

        result = self.resume_after(alter)
        self.assertEqual(result.column("prior")[:20], self.samples)
        self.assertEqual(len(result.column("prior")), 60)

    def test_a_variable_that_has_no_place_is_refused(self):
        def alter(content):
            content["state"]["chains"][0]["variables"][1]["name"] = "unknown"

        self.assertIn("other variables", self.resume_after(alter, status=2).messages)

    def test_a_new_key_with_a_default(self):
        def alter(content):
            del content["inputs"]["/clock/per_partition"]
            del content["defaults"]["/clock/per_partition"]

        self.assertEqual(len(self.resume_after(alter).column("prior")), 60)

    def test_a_default_that_has_changed_is_kept_and_a_removed_key_is_refused(self):
        def alter(content):
            content["defaults"]["/clock/type"] = "strict"

        strict = short_example(20, clock={"type": "strict"})
        result = self.resume_after(alter, began=strict)
        self.assertEqual(result.summary["config"]["clock"]["type"], "strict")
        self.assertIn('clock.type is "strict"', result.messages)
        refused = self.resume_after(lambda content: None, status=2, began=strict)
        self.assertIn("clock.type was", refused.messages)

    def test_a_later_format_is_refused(self):
        self.assertIn("later release", self.resume_after(lambda content: 3, status=2).messages)


class StatisticalThinning(ProgramTest):
    def test_a_large_slow_run_keeps_its_files_small_and_still_resumes(self):
        recipe = {"tree_prior": {"birth": 4}, "simulate": {"tips": 6500, "root_age": 1}}
        config = {
            "tree": str(self.stemcrown("simulate", recipe).folder / "simulated.nwk"),
            "calibrations": [{"node": "root", "age": 1}],
            "tree_prior": {"birth": 4, "death": 0},
            "clock": {"type": "strict"},
            # The clock's rate has the ESS long before its chains agree.
            "mcmc": {
                "target_ess": 1,
                "moves": [
                    {"type": "subtree_redraw", "frequency": 0.5},
                    {"type": "clock_scale", "frequency": 0.1},
                ],
            },
        }
        unbroken = self.stemcrown("run", config)
        sampling = unbroken.summary["sampling"]
        count, thinning = sampling["samples_per_chain"], sampling["thinning"]
        self.assertLessEqual(count, 200)
        rounds = [i * thinning for i in range(count)]
        self.assertEqual(unbroken.column("Sample"), rounds * 4)
        trees = (unbroken.folder / "chain4.trees").read_text()
        self.assertEqual(list(map(int, re.findall(r"STATE_(\d+)", trees))), rounds[::13])

        process = start(self, config, "--seed", "1")
        wait_for_size(self.folder / "broken" / "chain2.log.draft", 0)
        process.kill()
        process.wait()
        resumed = self.stemcrown("run", config, "--resume", out="broken")
        self.assertEqual(resumed.files(), unbroken.files())
