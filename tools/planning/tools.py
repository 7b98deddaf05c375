"""The calculators. None needs a source."""

from tools.planning.cash_flows import discount_cash_flows
from tools.planning.loans import amortize_loan
from tools.planning.returns import compute_return
from tools.planning.savings import project_savings

TOOLS = (compute_return, project_savings, amortize_loan, discount_cash_flows)
