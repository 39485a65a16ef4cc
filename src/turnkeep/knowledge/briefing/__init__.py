"""The step before a model's first message, which gives it attachments, notes and passages."""

from turnkeep.knowledge.briefing.step import Briefer

__all__ = ["Briefer"]
