"""Searching documents: what to look for and where, and what comes back."""

from typing import Annotated, Literal, Self
from uuid import UUID

from pydantic import Field, StringConstraints, model_validator
from pydantic_core import PydanticCustomError

from turnkeep.domain.citations import Passage
from turnkeep.domain.shapes import MAX_PAGE_SIZE, Cleaned, Ids, LenientInput, Page, Shape, Tags

MAX_QUERY_CHARACTERS = 4000
MAX_SCOPE = 1000

Share = Annotated[float, Field(ge=0, le=1)]
QueryText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_QUERY_CHARACTERS), Cleaned
]


class Selection(LenientInput):
    """The documents that pass every filter which is given. Documents and folders together are one filter."""

    knowledge_base_ids: Ids = Field(default=[])
    document_ids: Ids = Field(default=[])
    folder_ids: Ids = Field(default=[])
    tags: Tags = Field(default=[])
    """Any one of them is enough."""


class Query(LenientInput):
    query: QueryText
    """Words in double quotes must stand in a passage just so."""
    match_count: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = 10
    mode: Literal["hybrid", "keyword", "vector"] = "hybrid"
    vector_threshold: Share = 0
    """A lower cosine is no match."""
    keyword_threshold: Share = 0
    """A lower share of the best keyword score is no match."""
    min_score: Share = 0
    rerank: bool = True
    """Whether to use the reranker, if the server has one."""


class SearchRequest(Query, Selection):
    pass


class Hit(Passage):
    similarity: float | None
    """The cosine of its vector and the query's, if both have one."""
    keyword_score: float
    """Its BM25 score, as a share of the best."""
    matched_words: list[str]


class Findings(Page[Hit]):
    found: bool
    """Whether any of it seems to bear on the query. The nearest passages are listed either way."""
    mode: Literal["hybrid", "keyword", "vector"]
    """The one that was used."""
    reranked: bool
    unfinished: bool
    """Whether some of the documents are still being indexed."""
    notices: list[str]
    """What a person should know about these results."""


class Scope(Shape):
    """What a session's turns search. If both are empty, that is every base that its owner can read."""

    document_ids: list[UUID] = Field(default_factory=list)
    folder_ids: list[UUID] = Field(default_factory=list)


class ScopeChanges(LenientInput):
    add_documents: Ids = Field(default=[])
    remove_documents: Ids = Field(default=[])
    add_folders: Ids = Field(default=[])
    remove_folders: Ids = Field(default=[])

    @model_validator(mode="after")
    def _is_of_one_mind(self) -> Self:
        both = {*self.add_documents} & {*self.remove_documents} | {*self.add_folders} & {*self.remove_folders}
        if both:
            raise PydanticCustomError("both", "{id} is both added and removed", {"id": str(min(both))})
        return self
