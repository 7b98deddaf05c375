"""Concepts: every fact that a company has filed under each XBRL tag."""

import json
from datetime import date
from typing import Any, NamedTuple

from tools.errors import SnapshotMissError, ToolError, unless_absent
from tools.sec.companies import Company
from tools.sec.edgar import FACTS_URL
from tools.sec.facts import Fact, facts_of
from tools.sec.succession import PREDECESSORS
from tools.sources import Sources

CONCEPT_URL = "https://data.sec.gov/api/xbrl/companyconcept/CIK{cik:010d}/{taxonomy}/{tag}.json"


class Concept(NamedTuple):
    taxonomy: str
    tag: str
    label: str
    facts: list[Fact]


class Concepts(NamedTuple):
    concepts: list[Concept]
    ciks: dict[str, int]
    """Who filed each accession."""


async def company_concepts(sources: Sources, company: Company, as_of: date | None) -> Concepts:
    """The concepts with a fact filed by `as_of`, a predecessor's included."""
    old_cik = PREDECESSORS.get(company.cik)
    old = await unless_absent(sources.sec.parsed(FACTS_URL.format(cik=old_cik), _parse_all)) if old_cik else None
    reply = sources.sec.parsed(FACTS_URL.format(cik=company.cik), _parse_all)
    own = await unless_absent(reply) if old else await reply
    if own is None and old is None:
        raise ToolError(f"The SEC has no figures for {company}. Check the company, or say that there is no data.")
    visible = _filed_by(own or [], as_of or date.max)
    ciks = _ciks(visible, company.cik)
    if not old or not old_cik:
        return Concepts(visible, ciks)
    began = min((fact.filed for concept in visible for fact in concept.facts), default=None)
    inherited = _filed_by(old, began - date.resolution if began else as_of or date.max)
    merged = {concept[:2]: concept for concept in inherited}
    for concept in visible:
        earlier = merged[concept[:2]].facts if concept[:2] in merged else []
        merged[concept[:2]] = concept._replace(facts=earlier + concept.facts)
    return Concepts(list(merged.values()), _ciks(inherited, old_cik) | ciks)


async def concepts_for_tag(
    sources: Sources, company: Company, taxonomy: str | None, tag: str, as_of: date | None
) -> Concepts:
    """All of the company's concepts or, if a snapshot recorded only this one, that alone."""
    try:
        return await company_concepts(sources, company, as_of)
    except SnapshotMissError:
        url = CONCEPT_URL.format(cik=company.cik, taxonomy=taxonomy or "us-gaap", tag=tag)
        if (concept := await unless_absent(sources.sec.parsed(url, _parse_one))) is None:
            raise
    visible = _filed_by([concept], as_of or date.max)
    return Concepts(visible, _ciks(visible, company.cik))


def _filed_by(concepts: list[Concept], day: date) -> list[Concept]:
    cut = (concept._replace(facts=[fact for fact in concept.facts if fact.filed <= day]) for concept in concepts)
    return [concept for concept in cut if concept.facts]


def _ciks(concepts: list[Concept], cik: int) -> dict[str, int]:
    return {fact.accession: cik for concept in concepts for fact in concept.facts}


def _parse_all(body: bytes) -> list[Concept]:
    taxonomies = json.loads(body).get("facts", {})
    return [_concept(taxonomy, tag, about) for taxonomy, tags in taxonomies.items() for tag, about in tags.items()]


def _parse_one(body: bytes) -> Concept:
    reply = json.loads(body)
    return _concept(reply["taxonomy"], reply["tag"], reply)


def _concept(taxonomy: str, tag: str, about: dict[str, Any]) -> Concept:
    return Concept(taxonomy, tag, about.get("label") or tag, facts_of(tag, about))
