"""Anthropic and Google, through pydantic-ai's model classes. Nothing heavy is imported until one is used."""

from turnkeep.models.sdk.model import Sdk, SdkModel

__all__ = ["Sdk", "SdkModel"]
