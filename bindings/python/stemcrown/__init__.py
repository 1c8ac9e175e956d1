"""Dates evolutionary trees under an exact calibrated birth-death prior."""

from __future__ import annotations

import array
import ctypes
import dataclasses
import json
import os
import pathlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import _core
from ._core import AgeDistribution, InputError

__all__ = ["AgeDistribution", "Clock", "InputError", "Kernel", "Prior", "compare", "run"]
__version__ = _core.version


def _to_json(value: object) -> str:
    def plain(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else os.fspath(item)

    return json.dumps(value, default=plain, allow_nan=False)


def run(
    config: Mapping[str, Any],
    out: str | os.PathLike[str],
    command: str = "run",
    *,
    seed: int | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> dict[str, Any]:
    """Does what `stemcrown COMMAND` does, and returns its summary.json.

    Paths in the config start at the current folder. Messages go to the logger "stemcrown". After
    `run`, look at "converged".
    """
    if config.get("plugins"):
        ctypes.CDLL(_core.__file__, ctypes.RTLD_GLOBAL)  # They look for the library's symbols.
    _core.run(command, _to_json(config), os.fspath(out), seed, threads, overwrite, resume)
    summary: dict[str, Any] = json.loads(pathlib.Path(out, "summary.json").read_bytes())
    return summary


def compare(
    what: Mapping[str, Any] | Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    *,
    seed: int | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> dict[str, Any]:
    """Does what `stemcrown compare` does, for a config or a list of folders of finished runs.

    It returns summary.json, whose "converged" says whether every run has converged.
    """
    if isinstance(what, (str, os.PathLike)):
        raise InputError("give a config as a dict, or a list of two or more folders")
    config = what if isinstance(what, Mapping) else {"compare": {"runs": list(what)}, "seed": 0}
    return run(
        config, out, "compare", seed=seed, threads=threads, overwrite=overwrite, resume=resume
    )


class Prior(_core.Prior):
    """The exact prior on the ages of one tree, and its subtree proposal.

    `parents` has each node's parent, and -1 for the root. `calibrations`, `tree_prior` and
    `tip_ages` are as in a config, but an entry's "node" is an index, and all rates are numbers.
    Arrays of ages have one entry per node; a fossil with its parent's age is a sampled ancestor.
    `uniform` is a function such as `random.Random(1).random`.
    """

    def __init__(
        self,
        parents: Sequence[int],
        calibrations: Sequence[Mapping[str, Any]],
        tree_prior: Mapping[str, Any],
        tip_ages: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        settings = {"calibrations": calibrations, "tree_prior": tree_prior, "tip_ages": tip_ages}
        super().__init__(parents, _to_json(settings))


@dataclasses.dataclass(frozen=True)
class Clock:
    """A relaxed clock, with an entry of `lengths` for the branch above each node.

    Its rates are lognormal, with this mean and this variance of their logs. Each of those two moves
    if it has a prior, which is a function that gives a log density. `log_density(node, rate / mean
    rate, duration)` replaces the lognormal; `variance` then only sizes steps. A proposal fills in
    `rates`.
    """

    lengths: Iterable[float]
    mean_rate: float
    variance: float
    mean_rate_prior: Callable[[float], float] | None = None
    variance_prior: Callable[[float], float] | None = None
    log_density: Callable[[int, float, float], float] | None = None
    rates: array.array[float] | None = None


class Kernel:
    """A proposal that changes every age at once and keeps the branch lengths.

    The ages have this prior, times any factors of your own. Each of those is a node, a log density
    of its age, and roughly the sd that this gives the log of the age.
    """

    def __init__(
        self, prior: Prior, factors: Iterable[tuple[int, Callable[[float], float], float]] = ()
    ) -> None:
        self._kernel = _core.Kernel(prior, list(factors))

    def propose(
        self,
        ages: Iterable[float],
        clocks: Iterable[Clock],
        uniform: Callable[[], float],
        *,
        rounds: int = 1,
        reach: float = 1,
        unrooted: bool = False,
    ) -> tuple[array.array[float], list[Clock], float]:
        """Returns new ages, new clocks and the log Hastings ratio, and leaves yours alone."""
        given = list(clocks)
        proposed, moved, log_hastings = self._kernel.propose(
            ages, given, uniform, rounds, reach, unrooted
        )
        changed = [
            dataclasses.replace(clock, lengths=lengths, rates=rates, mean_rate=mean, variance=var)
            for clock, (lengths, rates, mean, var) in zip(given, moved)
        ]
        return proposed, changed, log_hastings
