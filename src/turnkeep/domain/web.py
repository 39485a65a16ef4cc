"""Settings of the tools that reach the web."""

from turnkeep.domain.shapes import Input


class WebSettings(Input):
    pass
