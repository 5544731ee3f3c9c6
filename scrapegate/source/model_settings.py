"""A source's `model` section: the language model that its `model` anchors ask."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from scrapegate.config.section import Section
from scrapegate.values.spec import ScalarText

_URL = re.compile(r"(?:https?://[^\s/?#@]+|\$\{\w+\})(?:/[^\s?#]*)?")


class ModelSettings(Section):
    # Of an OpenAI-compatible API, up to `/chat/completions`.
    url: str
    name: Annotated[ScalarText, Field(min_length=1)]
    api_key: ScalarText | None = Field(default=None, repr=False)
    # In one run, retries included.
    max_calls: int = Field(default=500, ge=0)
    concurrency: int = Field(default=4, ge=1, le=32)
    timeout_seconds: float = Field(default=60, gt=0, allow_inf_nan=False)
    # Of one page's text.
    max_characters: int = Field(default=24_000, ge=100, le=1_000_000)
    # Added to each request's body. A null takes one of our own out.
    parameters: dict[str, Any] = Field(default_factory=dict)

    @property
    def identity(self) -> tuple[str, list[tuple[str, Any]]]:
        """What decides an answer. Where the model is served does not."""
        return self.name, sorted(self.parameters.items())

    @field_validator("url")
    @classmethod
    def _is_a_plain_url(cls, given: str) -> str:
        if not _URL.fullmatch(given):
            raise ValueError(
                "write the API's address like http://localhost:8000/v1, with no user, password or query. "
                "A key goes in `api_key: ${NAME}`."
            )
        return given.rstrip("/").removesuffix("/chat/completions")

    @field_validator("parameters")
    @classmethod
    def _leaves_the_question_alone(cls, given: dict[str, Any]) -> dict[str, Any]:
        if ours := given.keys() & {"model", "messages", "stream"}:
            raise ValueError(f"{min(ours)} is set for each request by scrapegate. Remove it.")
        return given
