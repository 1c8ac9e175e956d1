"""The fit of the approximate likelihood, beside IQ-TREE 2's fit of the same model and tree."""

import json
import os
import pathlib
import re
import signal
import subprocess
import time

from dating_suite import all_primates
from measure import Bench, Config, print_header, print_row, read_summary, three_digits, timed
from simulated import simulate


def fasta_of_patterns(path: pathlib.Path) -> str:
    """From PAML's file of site patterns, whose counts follow the rows."""
    header, *lines = [line.split() for line in path.read_text().splitlines() if line.strip()]
    tips = int(header[0])
    counts = [int(word) for words in lines[tips:] for word in words]
    return "".join(
        f">{name}\n{''.join(letter * count for letter, count in zip(''.join(row), counts))}\n"
        for name, *row in lines[:tips]
    )


def time_our_fit(bench: Bench, config: Config, folder: pathlib.Path) -> float:
    """The CPU seconds of a whole run that is interrupted as its chains begin to write."""
    (folder / "config.json").write_text(json.dumps(config, default=str))
    words = [str(bench.program), "run", "config.json", "--out", "out", "--threads", "1"]
    with subprocess.Popen(
        words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while not (folder / "out" / "chain1.log").exists():
            if process.poll() is not None:
                raise RuntimeError("the run ended before its chains began")
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    return float(usage.ru_utime + usage.ru_stime)


def compare(bench: Bench, label: str, tree: str, fasta: str) -> None:
    folder = bench.folder()
    (folder / "gene.fasta").write_text(fasta)
    (folder / "tree.nwk").write_text(tree)
    config: Config = {
        "tree": tree,
        "calibrations": [{"node": "root", "min": 80, "max": 120}],
        "data": [{"alignment": folder / "gene.fasta", "approximate": True}],
        "mcmc": {"chains": 1},
    }
    ours = time_our_fit(bench, config, folder)
    command = "iqtree2 -s gene.fasta -te tree.nwk -m GTR+F+G4 -keep-ident -nt 1 -seed 1"
    theirs = timed(command.split(), folder)
    (score,) = re.findall(r"BEST SCORE FOUND : (\S+)", (folder / "output.txt").read_text())
    print_row(
        label,
        three_digits(ours),
        three_digits(theirs.cpu),
        three_digits(theirs.cpu / ours),
        f"{read_summary(folder / 'out')['fits'][0]['log_likelihood']:,.1f}",
        f"{float(score):,.1f}",
    )


def beside_iqtree(bench: Bench) -> None:
    print_header(
        "The fit of GTR+G4 and the branch lengths; ours includes the Hessian",
        "Data",
        "Our CPU seconds",
        "IQ-TREE's",
        "Ratio",
        "Our log-likelihood",
        "IQ-TREE's",
    )
    primates = all_primates(bench)
    labelled = primates["tree"].read_text()
    tree = re.sub(r"'[^']*'", "", labelled[labelled.index("(") :])
    compare(bench, "330 primates", tree, fasta_of_patterns(primates["data"][0]["alignment"]))
    made = simulate(bench, 2000, 3000)
    fasta = made["data"][0]["alignment"].read_text()
    compare(bench, "2,000 simulated tips, 3,000 sites", made["tree"], fasta)
