"""What the filing tools return."""

from datetime import date

from pydantic import BaseModel

from tools.filings.contents import Attachment


class Source(BaseModel):
    """One document. Its form and dates are None if no record of its filing is to be had."""

    cik: int
    form: str | None
    filed: date | None
    report_date: date | None
    accession: str
    exhibit: str | None
    url: str

    def __str__(self) -> str:
        period = f" for {self.report_date}" if self.report_date else ""
        filed = f", filed {self.filed}" if self.filed else ""
        return f"{self.form or 'Filing'}{f' {self.exhibit}' if self.exhibit else ''}{period}{filed}"


class SectionEntry(BaseModel):
    title: str
    pages: int


class FilingPage(BaseModel):
    source: Source
    section: str | None
    page: int
    pages: int
    text: str
    sections: list[SectionEntry]
    """Given with the first page of a whole document, as are the exhibits."""
    exhibits: list[Attachment]
    notes: list[str]

    def __str__(self) -> str:
        place = f"{self.section}, page" if self.section else "Page"
        lines = [f"{self.source}: {self.source.url}", f"{place} {self.page} of {self.pages}.", *self.notes]
        if self.exhibits:
            lines.append("Exhibits: " + ", ".join(exhibit.type for exhibit in self.exhibits))
        if self.sections:
            lines.append("Sections (pages): " + "; ".join(f"{each.title} ({each.pages})" for each in self.sections))
        return "\n".join([*lines, "", self.text])


class CitedPassage(BaseModel):
    source: Source
    section: str
    page: int
    heading: str
    text: str


class Passages(BaseModel):
    passages: list[CitedPassage]
    page: int
    pages: int
    searched: list[Source]
    ranking: str
    notes: list[str]

    def __str__(self) -> str:
        lines = [f"Searched {source}: {source.url}" for source in self.searched] + self.notes
        for passage in self.passages:
            heading = "" if passage.heading in passage.text else f" ({passage.heading})"
            lines.append(f"\n[{passage.source}; {passage.section}, page {passage.page}]{heading}\n{passage.text}")
        more = f" For more passages, ask for page {self.page + 1}." if self.page < self.pages else ""
        return "\n".join([*lines, f"\nread_filing takes a url, section and page, and gives the text around.{more}"])
