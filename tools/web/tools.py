"""The web tools."""

from tools.web.reader import read_web_page
from tools.web.search import search_news, search_web

TOOLS = (search_web, search_news, read_web_page)
