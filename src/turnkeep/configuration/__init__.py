"""Reading, editing and reloading the settings of a running server."""

from turnkeep.configuration.rehearsal import Rehearsal
from turnkeep.configuration.service import Configuration

__all__ = ["Configuration", "Rehearsal"]
