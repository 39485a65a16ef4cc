"""Settings of the sandbox."""

from turnkeep.domain.shapes import Input


class SandboxLimits(Input):
    pass
