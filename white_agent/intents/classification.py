"""What the classifier says of a query."""

from typing import Literal

from pydantic import BaseModel

from white_agent.skills import GENERAL


class Entities(BaseModel):
    companies: list[str] = []
    """Tickers where they are given or well known, and otherwise names as written."""
    amounts: list[float] = []
    currencies: list[str] = []
    rates: list[float] = []
    """As fractions: 7% is 0.07."""
    years: list[int] = []
    durations: list[float] = []
    """In years."""


class Classification(BaseModel):
    intent: str = GENERAL
    """The name of a skill."""
    entities: Entities = Entities()
    """Those of the query, and in a follow-up those that it takes from earlier questions."""
    off_topic: bool = False
    by: Literal["embedding", "model", "default"] = "default"
    follow_up: bool = False
    """Whether the intent or an entity came from the history."""
