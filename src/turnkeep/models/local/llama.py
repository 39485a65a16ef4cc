"""Starts llama.cpp's server with settings that suit the model and the machine, and that keep others out."""

import json
import secrets
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import loky  # type: ignore[import-untyped]
import xllamacpp  # type: ignore[import-untyped]

from turnkeep.models.local.header import Header
from turnkeep.models.local.reports import Ready

_DEFAULT_WINDOW = 8192
_SMALL_MODEL_PARAMETERS = 1_000_000_000
_SMALL_MODEL_REPLY_TOKENS = 2048
_LOG_ERRORS_ONLY = 1


class Llama:
    """A loaded model. It is served for as long as this object lives."""

    def __init__(self, path: Path, header: Header, context_window: int | None) -> None:
        key = secrets.token_urlsafe(32)
        window = context_window or _DEFAULT_WINDOW

        options = xllamacpp.CommonParams()
        options.model.path = str(path)
        options.n_ctx = min(window, header.trained_window or window)
        options.verbosity = _LOG_ERRORS_ONLY
        # Otherwise a history that ends with the model's own message is continued instead of answered.
        options.prefill_assistant = False
        # With no keep-alive comments, every byte of a reply is progress.
        options.sse_ping_interval = -1

        _keep_private(options, key)
        _fit_machine(options)
        if header.parameter_count and header.parameter_count < _SMALL_MODEL_PARAMETERS:
            _steady(options)

        self._server = xllamacpp.Server(options)
        address = self._server.listening_address
        self.ready = Ready(address, key, _allocated_window(address, key), header.control_tokens)


def _keep_private(options: Any, key: str) -> None:
    options.hostnames = ["127.0.0.1"]
    options.port = 0
    options.api_keys = [key]
    options.cors_origins = ""
    options.cors_credentials = False
    options.ui = False
    options.endpoint_slots = False
    options.offline = True


def _fit_machine(options: Any) -> None:
    # Counts only the cores that affinity and a container's quota leave to this process.
    cores = loky.cpu_count(only_physical_cores=True)
    options.cpuparams.n_threads = cores
    options.cpuparams_batch.n_threads = cores

    # A cancellation is noticed, and progress reported, only between two batches of a prompt.
    has_gpu = any(device["type"].name.endswith("GPU") for device in xllamacpp.get_device_info())
    options.n_batch = options.n_ubatch = 512 if has_gpu else 128

    # Holds the prompts of conversations that take turns. llama.cpp would let them fill 8 GiB.
    options.cache_ram_mib = 1024


def _steady(options: Any) -> None:
    """A small model strays at llama.cpp's usual temperature, and can fall into a loop at a low one."""
    options.sampling.temp = 0.2
    options.sampling.penalty_repeat = 1.05
    options.n_predict = _SMALL_MODEL_REPLY_TOKENS


def _allocated_window(address: str, key: str) -> int:
    connection = HTTPConnection(address.removeprefix("http://"))
    connection.request("GET", "/props", headers={"Authorization": f"Bearer {key}"})
    with connection.getresponse() as response:
        properties = json.load(response)
    connection.close()
    return int(properties["default_generation_settings"]["n_ctx"])
