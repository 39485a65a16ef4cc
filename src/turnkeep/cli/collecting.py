"""Decides when Python looks for garbage. That concerns the whole process, so only the command does it."""

import gc
import threading
import time

_USUAL_OBJECTS = 20_000
# A turn that runs holds about 500.
_MOST_OBJECTS = 500_000
_GLANCE_SECONDS = 1


def while_loading() -> None:
    """By default the collector walks every module several times while they load, which is a fifth of a start."""
    gc.set_threshold(_USUAL_OBJECTS)


def while_serving() -> None:
    # What exists by now lives as long as the server, so the collector need never look at it again.
    gc.freeze()
    threading.Thread(target=_wait_for_lulls, name="collecting", daemon=True).start()


def threshold(young_before: int, young: int) -> int:
    """Collecting waits for a lull. When many turns start at once, it would walk them all, and free nothing."""
    is_lull = abs(young - young_before) < _USUAL_OBJECTS
    return _USUAL_OBJECTS if is_lull and young > _USUAL_OBJECTS else _MOST_OBJECTS


def _wait_for_lulls() -> None:
    young = 0
    while True:
        young_before, young = young, gc.get_count()[0]
        gc.set_threshold(threshold(young_before, young))
        time.sleep(_GLANCE_SECONDS)
