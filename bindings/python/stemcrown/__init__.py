"""Dates evolutionary trees under an exact calibrated birth-death prior."""

from __future__ import annotations

import ctypes
import json
import os
import pathlib
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._core import AgeDistribution, InputError

__all__ = ["AgeDistribution", "InputError", "Prior", "run"]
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
    _core.run(
        command,
        _to_json(config),
        os.fspath(out),
        seed,
        len(os.sched_getaffinity(0)) if threads is None else threads,
        overwrite,
        resume,
    )
    summary: dict[str, Any] = json.loads(pathlib.Path(out, "summary.json").read_bytes())
    return summary


class Prior(_core.Prior):
    """The exact prior on the ages of one tree, and its subtree proposal.

    `parents` has each node's parent, and -1 for the root. `calibrations` and `tree_prior` are as in
    a config, but a calibration's "node" is an index, and all rates are numbers. Lists of ages have
    one entry per node. `uniform` is a function such as `random.Random(1).random`.
    """

    def __init__(
        self,
        parents: Sequence[int],
        calibrations: Sequence[Mapping[str, Any]],
        tree_prior: Mapping[str, Any],
    ) -> None:
        super().__init__(
            parents, _to_json({"calibrations": calibrations, "tree_prior": tree_prior})
        )
