"""The tools over the SEC's list of companies and their XBRL facts."""

from tools.sec.company_tool import find_company
from tools.sec.metric_tool import get_financial_metric
from tools.sec.xbrl_tools import get_company_concept, get_company_facts, get_frame

__all__ = ["TOOLS", "find_company", "get_financial_metric"]

TOOLS = (get_financial_metric, find_company, get_company_facts, get_company_concept, get_frame)
