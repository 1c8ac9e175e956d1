"""Users of the C library and the Python package, which the survey runs as programs.

    survey_clients.py JOB BUILD TIPS
"""

import ctypes
import importlib
import json
import math
import pathlib
import random
import sys
from typing import Any

CALLS = 200


class Calibration(ctypes.Structure):
    _fields_ = [
        ("node", ctypes.c_int),
        ("min", ctypes.c_double),
        ("max", ctypes.c_double),
        ("density", ctypes.c_char_p),
        ("parameters", ctypes.c_void_p),
        ("parameter_count", ctypes.c_int),
    ]


class Clock(ctypes.Structure):
    _fields_ = [
        ("lengths", ctypes.c_void_p),
        ("rates", ctypes.c_void_p),
        ("mean_rate", ctypes.c_double),
        ("variance", ctypes.c_double),
        ("functions_and_context", ctypes.c_void_p * 4),
    ]


class Problem:
    """A pure-birth tree with a rate of 1, 20 calibrations, and lengths under a relaxed clock."""

    def __init__(self, tips: int) -> None:
        generator = random.Random(tips)
        self.parents = [-1] * (2 * tips - 1)
        self.ages = [0.0] * tips
        lineages = list(range(tips))
        while len(lineages) > 1:
            self.ages.append(self.ages[-1] + generator.expovariate(len(lineages)))
            for _ in range(2):
                i = generator.randrange(len(lineages))
                lineages[i], lineages[-1] = lineages[-1], lineages[i]
                self.parents[lineages.pop()] = len(self.ages) - 1
            lineages.append(len(self.ages) - 1)
        nodes = [*generator.sample(range(tips, 2 * tips - 2), 19), 2 * tips - 2]
        self.bounds = [(v, 0.8 * self.ages[v], 1.2 * self.ages[v]) for v in nodes]
        self.lengths = [
            (self.ages[parent] - age) * 0.01 * math.exp(generator.gauss(-0.05, math.sqrt(0.1)))
            for parent, age in zip(self.parents, self.ages)
        ]


def array(kind: Any, values: list[Any]) -> Any:
    return (kind * len(values))(*values)


def use_c(job: str, build: pathlib.Path, problem: Problem) -> None:
    library = ctypes.CDLL(str(build / "bindings" / "c" / "libstemcrown_c.so"))
    uniform = ctypes.CDLL(None).drand48  # It ignores the generator that it is given.

    def call(name: str, *arguments: object) -> None:
        error = ctypes.create_string_buffer(1024)
        if getattr(library, "stemcrown_" + name)(*arguments, error) != 0:
            raise RuntimeError(error.value.decode())

    prior, kernel, ratio = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_double()
    bounds = array(Calibration, [Calibration(*own) for own in problem.bounds])
    parents, ages = array(ctypes.c_int, problem.parents), array(ctypes.c_double, problem.ages)
    epoch, origin = array(ctypes.c_double, [0, 1, 0, 1]), ctypes.c_double(0)
    shape = (parents, len(parents), bounds, len(bounds))
    call("prior_create", *shape, epoch, 1, origin, ctypes.byref(prior))
    if job == "prior":
        call("marginals", prior, ages, None, 0, None)
        for _ in range(CALLS):
            call("draw", prior, ages, uniform, None)
        return
    call("kernel_from_prior", prior, None, 0, ctypes.byref(kernel))
    lengths = array(ctypes.c_double, problem.lengths)
    clock = ctypes.byref(Clock(ctypes.addressof(lengths), None, 0.01, 0.1))
    for _ in range(CALLS):
        call("kernel_propose", kernel, ages, clock, 1, None, uniform, None, ctypes.byref(ratio))


def use_python(job: str, build: pathlib.Path, size: str) -> None:
    sys.path.insert(0, str(build / "python"))
    package = importlib.import_module("stemcrown")
    if job == "run":
        config = json.loads(pathlib.Path("config.json").read_text())
        package.run(config, "out", "prior", seed=1, threads=1)
        return
    problem = Problem(int(size))
    bounds = [dict(zip(("node", "min", "max"), own)) for own in problem.bounds]
    prior = package.Prior(problem.parents, bounds, {"birth": 1, "death": 0})
    uniform = random.Random(1).random
    if job == "prior":
        prior.marginals()
        for _ in range(CALLS):
            prior.draw(uniform)
        return
    kernel, ages = package.Kernel(prior), problem.ages
    clocks = [package.Clock(lengths=problem.lengths, mean_rate=0.01, variance=0.1)]
    for _ in range(CALLS):
        ages, clocks, _ = kernel.propose(ages, clocks, uniform)


def main() -> None:
    name, build, size = sys.argv[1:]
    interface, job = name.split("-")
    if interface == "c":
        use_c(job, pathlib.Path(build), Problem(int(size)))
    else:
        use_python(job, pathlib.Path(build), size)


if __name__ == "__main__":
    main()
