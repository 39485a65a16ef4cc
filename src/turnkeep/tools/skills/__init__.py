"""Skills in the SKILL.md folder format."""

from turnkeep.tools.skills.service import Skills

__all__ = ["Skills"]
