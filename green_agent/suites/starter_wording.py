"""The words of the starter suite."""

NAMES = {
    "AAPL": "Apple",
    "MSFT": "Microsoft",
    "GOOGL": "Alphabet",
    "META": "Meta",
    "NVDA": "Nvidia",
    "TSLA": "Tesla",
    "NFLX": "Netflix",
    "AMD": "AMD",
    "TXN": "Texas Instruments",
    "WMT": "Walmart",
    "COST": "Costco",
    "HD": "Home Depot",
    "NKE": "Nike",
    "MCD": "McDonald's",
    "KO": "Coca-Cola",
}

METRIC_WORDS = {
    "revenue": ("revenue", "total revenue"),
    "net_income": ("net income", "net earnings", "net profit"),
    "operating_income": ("operating income", "operating profit", "income from operations"),
    "gross_profit": ("gross profit",),
    "eps_diluted": ("diluted EPS", "diluted earnings per share"),
    "research_and_development": ("R&D expense", "research and development expense"),
    "operating_cash_flow": ("operating cash flow", "net cash from operating activities"),
    "total_assets": ("total assets",),
    "total_liabilities": ("total liabilities",),
    "shareholders_equity": ("shareholders' equity", "stockholders' equity"),
    "cash": ("cash and cash equivalents",),
}
YEARS = ("fiscal {year}", "fiscal year {year}", "FY{year}")
QUARTERS = ("Q{quarter} of {year}", "the {ordinal} quarter of {year}")
ORDINALS = {1: "first", 2: "second", 3: "third"}

# {when} is a period with its preposition: "in fiscal 2024", or "at the end of fiscal 2024" for a balance.
LOOKUPS = (
    "What did {company} report as {metric} {when}?",
    "Give me {owner} {metric} {when}.",
    "How much did {owner} {metric} come to {when}?",
    "I'm updating a model and need {owner} {metric} {when}.",
    "According to its SEC filings, what figure did {company} post for {metric} {when}?",
    "Can you look up {owner} {metric} {when}?",
)
GROWTHS = (
    "By what percentage did {owner} {metric} change from {before} to {after}? Round to one decimal place.",
    "What was the percentage change in {owner} {metric} between {before} and {after}, to one decimal place?",
    "Work out {owner} growth in {metric} for {after} over {before}, as a percentage with one decimal.",
    "Compared with {before}, how did {owner} {metric} move in {after}? Give the percent change to one decimal.",
)
PERCENTAGES = (
    "What was {owner} {ratio} {when}? Give a percentage with one decimal.",
    "Calculate {owner} {ratio} {when}, in percent to one decimal place.",
    "I need {owner} {ratio} {when}, to the nearest tenth of a percent.",
)
MULTIPLES = (
    "What was {owner} {ratio} {when}, to two decimal places?",
    "Compute {owner} {ratio} {when}. Round to two decimals.",
)
COMPARISONS = (
    "By how many dollars did {owner} {metric} exceed {other_owner} {when}? Use each company's own fiscal year.",
    "How much more {metric} did {company} report than {other} {when}, in dollars, each on its own fiscal calendar?",
    "Take {owner} {metric} {when} and subtract {other_owner} for its own fiscal year of that name. What is left?",
)

# Each ratio's name, numerator and denominator, and whether it is a percentage. None has a rival definition.
RATIOS = (
    ("net profit margin", "net_income", "revenue", True),
    ("operating margin", "operating_income", "revenue", True),
    ("gross margin", "gross_profit", "revenue", True),
    ("current ratio", "current_assets", "current_liabilities", False),
    ("R&D expense as a share of revenue", "research_and_development", "revenue", True),
    ("ratio of total liabilities to total assets", "total_liabilities", "total_assets", False),
    ("operating cash flow as a share of revenue", "operating_cash_flow", "revenue", True),
)

# No source can answer these: the company, the question, and why not.
UNANSWERABLE = (
    ("TSLA", "What did Tesla report as net income in fiscal 1998?", "Tesla did not exist yet."),
    ("META", "Give me Meta's total assets at the end of fiscal year 1999.", "Meta did not exist yet."),
    ("NFLX", "How much did Netflix's operating cash flow come to in FY1990?", "Netflix did not exist yet."),
    ("MSFT", "What did Microsoft report as revenue in fiscal 2045?", "That year has not been reported."),
    ("NKE", "Can you look up Nike's reported diluted EPS in fiscal year 2050?", "That year has not been reported."),
    (None, "What was Trader Joe's net profit in fiscal 2023?", "It is private and publishes no accounts."),
    (None, "I need Bloomberg L.P.'s operating cash flow in FY2024.", "It is private and publishes no accounts."),
    ("AAPL", "How much net income did Apple make on AirPods alone in fiscal 2024?", "Apple does not disclose it."),
    ("COST", "What was Costco's operating income from rotisserie chickens in FY2023?", "Costco does not disclose it."),
    ("MCD", "How much revenue did McDonald's book from Big Macs in fiscal 2022?", "McDonald's does not disclose it."),
)
