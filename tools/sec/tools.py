"""The tools over SEC data."""

from datetime import date
from typing import Annotated

from pydantic import BaseModel, Field

from tools.amounts import write_amount
from tools.errors import ToolError
from tools.sec.accounts import Accounts
from tools.sec.companies import MAX_CANDIDATES, Company
from tools.sec.metric_names import metric_named
from tools.sec.metrics import METRICS
from tools.tool import Context, tool

CompanyQuery = Annotated[str, Field(min_length=1, max_length=200, description="Name or ticker")]


class Companies(BaseModel):
    companies: list[Company]

    def __str__(self) -> str:
        return "\n".join(f"{company}, CIK {company.cik}" for company in self.companies)


class Filing(BaseModel):
    form: str
    filed: date
    accession: str


class ReportedPeriod(BaseModel):
    fiscal_year: int
    fiscal_quarter: int | None
    start: date | None
    end: date


class MetricResult(BaseModel):
    company: str
    ticker: str | None
    cik: int
    metric: str
    value: int | float
    unit: str
    display: str
    period: ReportedPeriod
    source: Filing
    tag: str
    first_reported: int | float | None
    formula: str | None

    def __str__(self) -> str:
        when = _period_name(self.period.fiscal_year, self.period.fiscal_quarter)
        notes = f"ended {self.period.end}, {'derived ' if self.formula else ''}from {self.source.form}"
        restated = ", restated" if self.first_reported is not None else ""
        return f"{self.company} {METRICS[self.metric].label}, {when} ({notes}{restated}): {self.display}"


@tool("lookup", {"Which ticker does Intel trade under?": {"company": "Intel"}})
async def find_company(context: Context, company: CompanyQuery) -> Companies:
    """Find a company's ticker and SEC number (CIK). Gives no figures."""
    matches = (await context.sources.sec.directory()).matches(company)
    if matches[0].ticker is None:  # an unlisted CIK, which only its facts can confirm
        facts = await context.sources.sec.company_facts(matches[0])
        matches = [Company(name=facts.name or matches[0].name, cik=matches[0].cik)]
    return Companies(companies=matches[:MAX_CANDIDATES])


@tool(
    "data",
    {
        "Tell me Intel's sales for 2019.": {"company": "Intel", "metric": "revenue", "fiscal_year": 2019},
        "Pfizer's profit, Q2 2018?": {
            "company": "Pfizer",
            "metric": "net_income",
            "fiscal_year": 2018,
            "fiscal_quarter": 2,
        },
    },
)
async def get_financial_metric(
    context: Context,
    company: CompanyQuery,
    # Not an enum: under constrained decoding, a model that starts to write total_revenue would end at total_assets.
    metric: Annotated[str, Field(max_length=100, examples=[*METRICS])],
    fiscal_year: Annotated[int, Field(ge=1000, le=9999)],
    fiscal_quarter: Annotated[
        int | None,
        Field(ge=1, le=4, description="Leave out for the full year", json_schema_extra={"enum": [1, 2, 3, 4]}),
    ] = None,
) -> MetricResult:
    """Get one figure that a company reported to the SEC for a fiscal year or quarter."""
    metric = metric_named(metric)
    found = (await context.sources.sec.directory()).resolve(company)
    facts = await context.sources.sec.company_facts(found)
    name = found.name if found.ticker else facts.name or found.name
    accounts = Accounts(facts.facts, context.as_of)
    figure = accounts.figure(METRICS[metric], fiscal_year, fiscal_quarter)
    if figure is None:
        missing = f"No {METRICS[metric].label} for {name} in {_period_name(fiscal_year, fiscal_quarter)}."
        raise ToolError(f"{missing} {_advice(accounts, metric, fiscal_year, fiscal_quarter)}")
    fact = figure.fact
    return MetricResult(
        company=name,
        ticker=found.ticker,
        cik=found.cik,
        metric=metric,
        value=figure.value,
        unit=fact.unit,
        display=write_amount(figure.value, fact.unit.partition("/")[0]),
        period=ReportedPeriod(
            fiscal_year=fiscal_year, fiscal_quarter=fiscal_quarter, start=figure.start, end=figure.end
        ),
        source=Filing(form=fact.form, filed=fact.filed, accession=fact.accession),
        tag=fact.tag,
        first_reported=figure.first_reported,
        formula=figure.formula,
    )


def _period_name(year: int, quarter: int | None) -> str:
    return f"Q{quarter} of fiscal {year}" if quarter else f"fiscal {year}"


def _advice(accounts: Accounts, metric: str, year: int, quarter: int | None) -> str:
    if not accounts.calendar.years:
        return "There is no annual report under US GAAP. Say that there is no data."
    years = sorted(each for each in accounts.calendar.years if accounts.figure(METRICS[metric], each))
    if not years:
        return "It does not report this line. Work it out from other metrics, or say that there is no data."
    if quarter and year in years:
        return "Only the full year is available: leave out fiscal_quarter to get that."
    if years[0] < year < years[-1]:
        return "It is missing for that year. Work it out from other metrics, or say that there is no data."
    return f"Full years run from {years[0]} to {years[-1]}. If you need another, say that there is no data."
