"""Finding the company that is meant, and never another in silence."""

from datetime import date

import pytest

from tools.catalog import call_tool
from tools.errors import ToolError
from tools.sec.edgar import FACTS_URL, TICKERS_URL
from tools.sec.frames import frame_url
from tools.sec.resolver import NAME_SEARCH_URL, resolve_company
from tools.tool import Context


async def find(sources, company):
    return await call_tool(Context(sources), "find_company", {"company": company})


async def revenue(sources, company, year, as_of=None):
    arguments = {"company": company, "metric": "revenue", "fiscal_year": year}
    return await call_tool(Context(sources, as_of), "get_financial_metric", arguments)


async def test_names_tickers_and_ciks_find_the_company(sec):
    expected = {
        "AAPL": ["Apple", "apple inc.", "aapl", "$AAPL", "320193", "CIK0000320193", "Apple Inc. (NASDAQ: AAPL)"],
        "GOOGL": ["Google", "GOOG", "Alphabet"],
        "META": ["Meta", "Meta Platforms"],
        "KO": ["Coca-Cola", "The Coca-Cola Company"],
        "MCD": ["McDonald's", "McDonalds Corporation"],
        "BRK-B": ["BRK.B", "BRK/B", "BRK-A", "Berkshire Hathaway"],
        "JPM": ["JPMorgan", "J.P. Morgan Chase", "JP Morgan", "NYSE: JPM"],
        "LOW": ["Lowe's", "Lowe's Companies, Inc."],
        "TGT": ["Target Corporation"],
        "AMZN": ["Amazon", "Amazon.com"],
        "COST": ["Costco"],
        "DIS": ["Disney"],
        "WMT": ["Wal-Mart"],
        "XOM": ["Exxon Mobil", "ExxonMobil", "Exxon Mobil Corporation"],
        "NVO": ["Novo Nordisk", "Novo Nordisk A/S"],
        "GHC": ["Graham Holdings Co"],
    }
    for ticker, queries in expected.items():
        matches = [await resolve_company(sec, query) for query in queries]
        assert [(match.company.ticker, match.note) for match in matches] == [(ticker, None)] * len(queries)


@pytest.mark.parametrize(
    ("query", "candidate"),
    [
        ("American", "Several companies"),
        ("Graham", "GHC"),
        ("Coke", "COKE"),
        ("Apple (MSFT)", "MSFT"),
        ("Apple (CIK 789019)", "MSFT"),
        ("Berkshir", "BRK-B"),
        ("Disny", "DIS"),
        ("Zzyzx Widgets", "No company"),
        ("the", "No company"),
    ],
)
async def test_a_doubtful_name_gets_candidates_and_no_company(sec, query, candidate):
    with pytest.raises(ToolError, match=candidate):
        await resolve_company(sec, query)


async def test_one_slip_in_a_well_known_name_is_corrected_aloud(sec):
    outcome = await revenue(sec, "Mircosoft", 2024)
    assert outcome.result["ticker"] == "MSFT"
    assert outcome.text.startswith("No company is called 'Mircosoft'")
    found = (await find(sec, "Mircosoft")).result
    assert (found["exact"], found["companies"][0]["ticker"]) == (False, "MSFT")


async def test_a_cik_beside_a_name_finds_a_filer_that_has_no_ticker(sec):
    for name, cik in [("BlackRock Finance, Inc.", 1364742), ("Apple Inc.", 320193)]:
        assert (await resolve_company(sec, f"{name} (CIK {cik})")).company.cik == cik
    assert (await resolve_company(sec, "Exxon Mobil Corporation (CIK 34088)")).company.ticker == "XOM"


async def test_a_changed_cik_is_pointed_out(sec):
    assert "CIK 2115436; its earlier filings are under CIK 34088" in (await find(sec, "XOM")).text


@pytest.mark.parametrize("query", ["Nikola", "NKLAQ", 1731289])
async def test_a_delisted_company_is_found(sec, query):
    assert (await find(sec, query)).result["companies"][0]["cik"] == 1731289
    assert (await revenue(sec, query, 2022)).result["cik"] == 1731289


async def test_the_secs_name_search_counts_only_for_an_exact_name(replaying):
    def hits(*names):
        return {"hits": {"hits": [{"_id": str(cik), "_source": {"entity": name}} for cik, name in enumerate(names, 1)]}}

    sources = replaying(
        {
            TICKERS_URL: {},
            NAME_SEARCH_URL.format(words="initech"): hits("Initech Employees Fund LP", "INITECH, INC. (INTK)"),
            NAME_SEARCH_URL.format(words="globex"): hits("Globex Mining Corp"),
        }
    )
    assert (await resolve_company(sources, "Initech")).company.cik == 2
    assert (await find(sources, "Globex")).result is None


async def test_a_company_that_does_not_file_gets_its_yahoo_symbol(replaying):
    listing = {"symbol": "OCDO.L", "longname": "Ocado Group plc", "exchDisp": "London", "quoteType": "EQUITY"}
    sources = replaying({TICKERS_URL: {}, "https://finance.yahoo.com/v1/finance/search?q=ocado": {"quotes": [listing]}})
    assert "Ocado Group plc (OCDO.L, London)" in (await find(sources, "Ocado")).text


async def test_a_predecessor_is_discovered_by_the_figures_that_it_shares(real_reply, replaying):
    """BlackRock's two filers under other CIKs, and a bystander whose assets happen to be the same."""
    rows = [
        {"cik": cik, "entityName": "", "accn": "", "end": "2023-12-31", "val": 123_211_000_000} for cik in (3, 1, 2)
    ]
    sources = replaying(
        {
            TICKERS_URL: {},
            FACTS_URL.format(cik=1): real_reply(FACTS_URL.format(cik=1364742)),
            FACTS_URL.format(cik=2): real_reply(FACTS_URL.format(cik=2012383)),
            FACTS_URL.format(cik=3): real_reply(FACTS_URL.format(cik=1996810)),
            frame_url("us-gaap", "Assets", "USD", "CY2023Q4I"): {"tag": "Assets", "data": rows},
        }
    )
    result = (await revenue(sources, 2, 2019)).result
    assert (result["value"], result["cik"]) == (14_539_000_000, 2)
    assert "/data/1/" in result["source"]["url"]
    assert (await revenue(sources, 2, 2019, as_of=date(2024, 1, 1))).result is None
