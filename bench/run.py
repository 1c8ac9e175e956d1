#!/usr/bin/env python3
"""Runs Stemcrown and its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import pathlib
import tempfile

import compare_suite
import dating_suite
import fit_suite
import fossil_suite
import growth_suite
import lengths_suite
import marginal_suite
import operator_suite
import prior_suite
import shift_suite
import site_model_suite
import study_suite
import survey_suite
import topology_suite
import trait_suite
import tutorial_suite
from measure import Bench

ROOT = pathlib.Path(__file__).resolve().parents[1]
SUITES = {
    "prior-scale": prior_suite.scale,
    "prior-fossils": prior_suite.fossils,
    "prior-draws": prior_suite.draws,
    "dating": dating_suite.small,
    "approximation": dating_suite.approximation,
    "invariant-sites": site_model_suite.invariant_sites,
    "mammals": dating_suite.large,
    "published": study_suite.published,
    "beast-tutorial": tutorial_suite.first_tutorial,
    "topology": topology_suite.suite(*topology_suite.DATA_SETS),
    "bears": fossil_suite.bears,
    "fit": fit_suite.beside_iqtree,
    "marginal": marginal_suite.stepping_stones,
    "left-out": compare_suite.left_out,
    "exact-move": dating_suite.exact_move,
    "release": dating_suite.release,
    "release-alignments": dating_suite.release_on_alignments,
    "default-clock": dating_suite.default_clock,
    "lengths": lengths_suite.growth,
    "megatree": lengths_suite.megatree,
    "chronos": lengths_suite.chronos,
    "primates": dating_suite.longest,
    "growth": growth_suite.tips,
    "threads": growth_suite.threads,
    "beast-prior": operator_suite.subtree_redraw,
    "beast-apes": operator_suite.on_apes,
    "beast-topology": operator_suite.on_free_topology,
    "kernel": operator_suite.example_sampler,
    "shifts": shift_suite.scans,
    "traits": trait_suite.fits,
    "survey": survey_suite.survey,
    "faults": survey_suite.faults,
}
NAMED = SUITES | topology_suite.PARTS  # Parts of a suite run only when they are named.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(NAMED)} (default: all)"
    )
    parser.add_argument("--program", type=pathlib.Path, default=ROOT / "build" / "stemcrown")
    parser.add_argument(
        "--data",
        type=pathlib.Path,
        default=ROOT.parent / "shared" / "data",
        help="the folder of the public data sets",
    )
    parser.add_argument("--release", type=pathlib.Path, help="an earlier release, to run beside")
    parser.add_argument("--orc", type=pathlib.Path, help="a folder of BEAST packages with ORC")
    parser.add_argument("--mcmctree", default="mcmctree", help="the MCMCtree to run")
    parser.add_argument(
        "--rscript", default="Rscript", help="an Rscript that has phylolm and PhylogeneticEM"
    )
    parser.add_argument("--seconds", type=float, default=60, help="for each run of a peer")
    parser.add_argument(
        "--rows", default="*", help="of the survey and the faults, as in 'run-dna,traits*'"
    )
    parser.add_argument("--cap", type=float, default=Bench.cap, help="seconds for each survey job")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(NAMED):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    for suite in arguments.suites or SUITES:
        with tempfile.TemporaryDirectory() as scratch:
            NAMED[suite](
                Bench(
                    arguments.program.resolve(),
                    arguments.data.resolve(),
                    arguments.mcmctree,
                    arguments.rscript,
                    arguments.seconds,
                    pathlib.Path(scratch),
                    arguments.release and arguments.release.resolve(),
                    arguments.orc and arguments.orc.resolve(),
                    rows=arguments.rows.split(","),
                    cap=arguments.cap,
                )
            )


if __name__ == "__main__":
    main()
