"""Finds out whether a server could start with some settings, by building the parts that may refuse them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from turnkeep.domain.errors import InvalidError, SetupError
from turnkeep.engine.hooks import Hooks
from turnkeep.models import aides
from turnkeep.models.names import Names
from turnkeep.sandbox.projects import Projects
from turnkeep.settings import Settings
from turnkeep.store.database import Database

_AIDES = {"embedder": aides.embedder, "reranker": aides.reranker, "transcriber": aides.transcriber}


@dataclass(frozen=True, slots=True)
class Rehearsal:
    database: Database
    environ: Mapping[str, str]
    build_toolbox: Callable[[Settings], object]

    def __call__(self, settings: Settings) -> None:
        """Raises what a start would. This imports the operator's modules, so it blocks."""
        self._check_models(settings)
        Projects(self.database, settings.data_dir, settings.projects)
        try:
            Hooks(self.database, settings.hooks)
            self.build_toolbox(settings)
        except SetupError:
            raise
        except (Exception, SystemExit) as error:
            message = f"A module of a tool or a hook fails with {type(error).__name__} as it is imported."
            raise SetupError(message) from None

    def _check_models(self, settings: Settings) -> None:
        names, own = Names(settings), settings.knowledge
        if own.captioner:
            try:
                names.check(own.captioner, operator=True)
            except InvalidError as error:
                raise SetupError(f"The captioner cannot be used. {error.message}") from None

        for role, make in _AIDES.items():
            name, url = getattr(own, role), getattr(own, f"{role}_url")
            if name not in (None, "none"):
                make(name, self.environ, settings.cache_dir, url=url and str(url))
