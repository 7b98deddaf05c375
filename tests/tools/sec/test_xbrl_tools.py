"""Company facts, company concept and frames, on the SEC's real replies."""

from datetime import date

import pytest

from tools.catalog import call_tool
from tools.sec.edgar import FACTS_URL, TICKERS_URL
from tools.tool import Context

FRAME = {"tag": "AccountsPayableCurrent", "period": "CY2019Q1I"}


async def call(sources, name, as_of=None, **arguments):
    return await call_tool(Context(sources, as_of), name, arguments)


async def test_tags_are_listed_a_short_page_at_a_time(sec):
    first, second = [await call(sec, "get_company_facts", company="AAPL", page=page) for page in (1, 2)]
    tags = [concept["tag"] for outcome in (first, second) for concept in outcome.result["concepts"]]
    assert len(set(tags)) == 50 < first.result["paging"]["rows"]
    assert len(first.text) < 4000


async def test_a_search_puts_tags_in_use_first(sec):
    concepts = (await call(sec, "get_company_facts", company="AAPL", search="revenues")).result["concepts"]
    tags = [concept["tag"] for concept in concepts]
    assert tags.index("us-gaap:RevenueFromContractWithCustomerExcludingAssessedTax") < tags.index("us-gaap:Revenues")


async def test_a_concept_has_one_row_a_period_and_shows_restatements(sec):
    arguments = {"company": "AAPL", "tag": "EarningsPerShareDiluted", "ended_in": 2019}
    now = await call(sec, "get_company_concept", **arguments)
    then = await call(sec, "get_company_concept", date(2020, 1, 1), **arguments)
    assert "2018-09-30 to 2019-09-28 (12 months): $2.97 (10-K of 2020-10-30, first $11.89)" in now.text
    assert "2018-09-30 to 2019-09-28 (12 months): $11.89 (10-K of 2019-10-31)" in then.text
    assert len({(fact["start"], fact["end"]) for fact in now.result["facts"]}) == len(now.result["facts"])


async def test_a_concept_cites_the_report_and_not_the_proxy_statement(sec):
    facts = (await call(sec, "get_company_concept", company="NVDA", tag="NetIncomeLoss", ended_in=2026)).result["facts"]
    assert {fact["form"] for fact in facts if fact["end"] == "2026-01-25"} == {"10-K"}


async def test_a_concept_runs_across_a_change_of_cik(sec):
    for year, cik in ((2019, 1364742), (2025, 2012383)):
        facts = (await call(sec, "get_company_concept", company="BLK", tag="Assets", ended_in=year)).result["facts"]
        assert f"/data/{cik}/" in facts[0]["url"]


async def test_a_concept_recorded_alone_is_replayed(sec):
    outcome = await call(
        sec, "get_company_concept", company=1207074, tag="us-gaap:AccountsPayableCurrent", ended_in=2011
    )
    assert "at 2011-03-31: $7.692 million" in outcome.text


async def test_later_filings_change_no_list_and_no_error(sec, real_reply, replaying):
    reply = real_reply(FACTS_URL.format(cik=320193))
    for tags in reply["facts"].values():
        for tag, concept in list(tags.items()):
            kept = {unit: [row for row in rows if row["filed"] < "2015"] for unit, rows in concept["units"].items()}
            concept["units"] = {unit: rows for unit, rows in kept.items() if rows}
            if not concept["units"]:
                del tags[tag]
    then = replaying({FACTS_URL.format(cik=320193): reply, TICKERS_URL: real_reply(TICKERS_URL)})
    for name, arguments in [
        ("get_company_facts", {}),
        ("get_company_facts", {"search": "operating lease liability"}),
        ("get_company_concept", {"tag": "Assets"}),
        ("get_company_concept", {"tag": "Assets", "ended_in": 2020}),
        ("get_company_concept", {"tag": "OperatingLeaseLiability"}),
    ]:
        outcomes = [await call(each, name, date(2014, 12, 31), company="AAPL", **arguments) for each in (sec, then)]
        assert outcomes[0] == outcomes[1]


async def test_a_frame_is_ranked_and_keeps_each_companys_own_date(sec):
    result = (await call(sec, "get_frame", **FRAME)).result
    values = [each["value"] for each in result["companies"]]
    assert (values, result["paging"]["rows"]) == (sorted(values, reverse=True), 3390)
    assert {each["end"] for each in result["companies"] if each["cik"] == 320193} == {"2019-03-30"}
    assert (await call(sec, "get_frame", **FRAME, order="smallest")).result["companies"][0]["value"] < values[-1]


async def test_a_frame_refuses_an_earlier_date(sec):
    outcome = await call(sec, "get_frame", date(2019, 12, 31), **FRAME)
    assert outcome.result is None
    assert "restated" in outcome.text


async def test_a_frame_per_share_is_asked_for_as_the_sec_spells_it(replaying):
    sources = replaying({"https://data.sec.gov/api/xbrl/frames/us-gaap/Eps/USD-per-shares/CY2019.json": None})
    assert "has no frame" in (await call(sources, "get_frame", tag="Eps", period="CY2019", unit="USD/shares")).text


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("get_company_facts", {"company": "AAPL", "search": "iPhone"}, "read a filing"),
        ("get_company_facts", {"company": "AAPL", "page": 999}, "the last is"),
        ("get_company_concept", {"company": "AAPL", "tag": "AccountPayableCurrent"}, "AccountsPayableCurrent"),
        ("get_company_concept", {"company": "HD", "tag": "Revenues", "ended_in": 2024}, "Tags change"),
        ("get_company_concept", {"company": "GOOGL", "tag": "dei:EntityCommonStockSharesOutstanding"}, "not reported"),
        ("get_frame", {"tag": "Assets", "period": "FY2019"}, "period"),
        ("get_frame", {"tag": "../Assets", "period": "CY2019"}, "tag"),
        ("get_frame", {"tag": "Assets", "period": "CY2019Q4I"}, "Snapshot miss"),
    ],
)
async def test_a_miss_says_what_to_try(sec, name, arguments, advice):
    outcome = await call(sec, name, **arguments)
    assert (outcome.result, outcome.source_down) == (None, False)
    assert advice in outcome.text
