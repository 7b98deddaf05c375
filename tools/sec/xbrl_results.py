"""What the XBRL tools return, and how it reads."""

from datetime import date

from pydantic import BaseModel

from tools.amounts import write_quantity
from tools.sec.companies import Company


class Paging(BaseModel):
    page: int
    pages: int
    rows: int

    def __str__(self) -> str:
        return f"Page {self.page} of {self.pages}, {self.rows} rows in all."


class FiledFact(BaseModel):
    start: date | None
    end: date
    value: int | float
    unit: str
    form: str
    filed: date
    accession: str
    url: str
    first_reported: int | float | None

    def __str__(self) -> str:
        first = "" if self.first_reported is None else f", first {write_quantity(self.first_reported, self.unit)}"
        amount = write_quantity(self.value, self.unit)
        return f"{_when(self.start, self.end)}: {amount} ({self.form} of {self.filed}{first})"


class ConceptSummary(BaseModel):
    tag: str
    label: str
    latest: FiledFact


class ConceptList(BaseModel):
    company: Company
    note: str | None
    concepts: list[ConceptSummary]
    paging: Paging

    def __str__(self) -> str:
        rows = [f"{concept.tag.removeprefix('us-gaap:')}, {concept.latest}" for concept in self.concepts]
        return _lines(self.note, f"{self.company}, latest value of each tag. {self.paging}", *rows)


class ConceptFacts(BaseModel):
    company: Company
    note: str | None
    tag: str
    label: str
    facts: list[FiledFact]
    paging: Paging

    def __str__(self) -> str:
        rows = [f"{fact} {fact.accession}" for fact in self.facts]
        return _lines(self.note, f"{self.company}, {self.label}. {self.paging}", *rows)


class FrameEntry(BaseModel):
    company: str
    cik: int
    start: date | None
    end: date
    value: int | float
    accession: str
    url: str


class FrameResult(BaseModel):
    tag: str
    label: str
    period: str
    unit: str
    companies: list[FrameEntry]
    paging: Paging

    def __str__(self) -> str:
        rows = [
            f"{each.company} (CIK {each.cik}), {_when(each.start, each.end)}: {write_quantity(each.value, self.unit)}"
            for each in self.companies
        ]
        return _lines(f"{self.label}, calendar period {self.period}, as last filed. {self.paging}", *rows)


def _when(start: date | None, end: date) -> str:
    return f"{start} to {end} ({round((end - start).days / 30.4)} months)" if start else f"at {end}"


def _lines(*lines: str | None) -> str:
    return "\n".join(line for line in lines if line)
