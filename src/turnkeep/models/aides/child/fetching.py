"""Downloads the files of a repository that a model needs, and gives them their folder all at once."""

import shutil

from filelock import FileLock

from turnkeep.models.aides.child.layout import choose
from turnkeep.models.aides.files import Source
from turnkeep.models.contract import ModelError
from turnkeep.models.local.hub import Repository


def fetch(source: Source) -> None:
    try:
        source.folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(source.folder.with_name("lock")):
            if not source.folder.exists():
                _download(source)
    except OSError as error:
        raise ModelError(
            "model_unusable",
            f"{source.name} cannot be saved in {source.cache_dir}: {error.strerror or type(error).__name__}. "
            "Check that folder, or set TURNKEEP_CACHE_DIR.",
        ) from None
    except ModelError as error:
        if error.code != "model_unreachable":
            raise
        # The usual advice is to name a GGUF file.
        raise ModelError(
            error.code,
            f"Cannot reach Hugging Face to download {source.name}. "
            "Check the network, or name a folder on this machine. What has arrived is kept.",
        ) from None


def _download(source: Source) -> None:
    repository = Repository(source.name)
    files = choose(source, repository.files)

    incoming = source.folder.with_suffix(".incoming")
    incoming.mkdir(exist_ok=True)
    arrived = repository.download(files, incoming)

    draft = incoming / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    for file, path in zip(files, arrived, strict=True):
        (draft / file).parent.mkdir(parents=True, exist_ok=True)
        path.replace(draft / file)
    draft.replace(source.folder)
    shutil.rmtree(incoming)
