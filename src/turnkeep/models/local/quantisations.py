"""Picks one model out of the GGUF files of a repository."""

import re
from collections import defaultdict
from collections.abc import Iterable

from turnkeep.models.contract import ModelError

# The usual balance of size and quality comes first, then its neighbours, then whatever is only larger.
_PREFERRED = (
    "Q4_K_M",
    "Q4_K_XL",
    "Q4_K_S",
    "Q4_K",
    "IQ4_XS",
    "Q4_0",
    "MXFP4",
    "Q5_K_M",
    "Q6_K",
    "Q8_0",
    "F16",
    "BF16",
)

_LABEL = re.compile(r"(?<![a-z0-9])(?:[it]?q\d(?:_[a-z0-9]{1,3})*|b?f(?:16|32)|fp16|mxfp4)(?![a-z0-9])", re.I)
_PART = re.compile(r"-\d{5}-of-(?P<count>\d{5})(?=\.gguf$)", re.I)
_COMPANION = re.compile(r"mmproj|(^|/)(imatrix|mtp-)[^/]*$|\.imatrix\.gguf$", re.I)


def is_model(file: str) -> bool:
    """Image projectors, draft heads and calibration data are GGUF files too, but cannot answer."""
    return file.lower().endswith(".gguf") and not _COMPANION.search(file)


def choose(repository: str, files: Iterable[str], wanted: str | None) -> list[str]:
    """The files of the wanted quantisation, or of the preferred one. llama.cpp is given the first."""
    models = _by_label(filter(is_model, files))
    if wanted is None:
        label = next((label for label in _PREFERRED if label in models), None) or next(iter(models))
    else:
        label = wanted.upper()

    if label not in models:
        raise ModelError(
            "model_not_found",
            f"{repository} has no quantisation {wanted}. It has {', '.join(sorted(models))}.",
        )

    parts = models[label]
    if (split := _PART.search(parts[0])) and int(split["count"]) != len(parts):
        raise ModelError(
            "model_not_found", f"{repository} lacks some parts of {label}. Choose another quantisation."
        )
    return parts


def _by_label(files: Iterable[str]) -> dict[str, list[str]]:
    models: dict[str, list[str]] = defaultdict(list)
    for file in sorted(files):
        models[_PART.sub("", file)].append(file)

    # Of two models with one label, the shorter name is the plain one and the longer a variant.
    labelled: dict[str, list[str]] = {}
    for name in sorted(models, key=len):
        labels = _LABEL.findall(name) or [name.rpartition("/")[2][: -len(".gguf")]]
        labelled.setdefault(labels[-1].upper(), models[name])
    return labelled
