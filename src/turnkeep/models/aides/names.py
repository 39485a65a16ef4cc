"""Finds the embedder, reranker or transcriber that a name stands for, with no I/O."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from turnkeep.domain.errors import SetupError
from turnkeep.models.aides.contract import Embedder, Reranker, Transcriber
from turnkeep.models.aides.files import Source, is_folder, is_repository
from turnkeep.models.aides.local import LocalEmbedder, LocalReranker, LocalTranscriber
from turnkeep.models.aides.remote import RemoteEmbedder, RemoteReranker, RemoteTranscriber
from turnkeep.models.aides.service import Service
from turnkeep.models.providers import PROVIDERS

_SERVICES = {
    prefix: each for prefix, each in PROVIDERS.items() if each.dialect not in ("anthropic", "google")
}


def embedder(
    name: str, environ: Mapping[str, str], cache_dir: Path, *, url: str | None = None, key: str | None = None
) -> Embedder:
    found = _find("embedder", name, environ, cache_dir, url, key)
    return RemoteEmbedder(found) if isinstance(found, Service) else LocalEmbedder(found, environ)


def reranker(
    name: str, environ: Mapping[str, str], cache_dir: Path, *, url: str | None = None, key: str | None = None
) -> Reranker:
    found = _find("reranker", name, environ, cache_dir, url, key)
    return RemoteReranker(found) if isinstance(found, Service) else LocalReranker(found, environ)


def transcriber(
    name: str, environ: Mapping[str, str], cache_dir: Path, *, url: str | None = None, key: str | None = None
) -> Transcriber:
    found = _find("transcriber", name, environ, cache_dir, url, key)
    return RemoteTranscriber(found) if isinstance(found, Service) else LocalTranscriber(found, environ)


def _find(
    role: str, name: str, environ: Mapping[str, str], cache_dir: Path, url: str | None, key: str | None
) -> Source | Service:
    prefix, _, model = name.partition(":")
    if not model or model != model.strip() or not model.isprintable():
        raise SetupError(f"Write the {role} as provider:name, not {name!r}.")
    if prefix in _SERVICES:
        return _service(role, prefix, model, environ, (url or "").strip(), (key or "").strip())

    if prefix != "local":
        raise SetupError(f"The {role} cannot come from {prefix!r}. Use one of local, {', '.join(_SERVICES)}.")
    if not (is_folder(model) or is_repository(model)):
        raise SetupError(f"Write a local {role} as local:OWNER/REPO or local:/a/folder, not {name!r}.")
    if url:
        raise SetupError(
            f"The {role} has a URL, but {name} is local. Name the service's model as openai:NAME."
        )
    return Source(model, "whisper" if role == "transcriber" else "onnx", str(cache_dir))


def _service(role: str, prefix: str, model: str, environ: Mapping[str, str], url: str, key: str) -> Service:
    """A URL or key of its own takes the place of the provider's variable, also in what errors advise."""
    own_url, own_key = f"the {role}'s URL", f"the {role}'s key"
    provider = _SERVICES[prefix]
    if url:
        provider = replace(provider, url_variables=(own_url,))
    if url or key:
        provider = replace(provider, key_variables=(own_key,))
    return Service(model, partial(provider.endpoint, {**environ, own_url: url, own_key: key}))
