"""Every link in the manual leads somewhere, and every page and picture is linked."""

import pytest

from agent_kit.paths import ROOT
from tests.docs.manual import PAGES, Page


def targets(page):
    """The file and the anchor of each link within the repository."""
    parts = [link.partition("#") for link in page.links if not link.startswith(("http://", "https://"))]
    return [((page.path.parent / file).resolve() if file else page.path, anchor) for file, _, anchor in parts]


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in targets(PAGES[page])
        if not (path.is_relative_to(ROOT) and path.exists()) or (anchor and anchor not in Page(path).anchors)
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    listed = {path for path, _ in targets(PAGES["README.md"])}
    assert [name for name, page in PAGES.items() if name != "README.md" and page.path not in listed] == []


def test_every_picture_is_shown():
    shown = {path for page in PAGES.values() for path, _ in targets(page)}
    assert set(ROOT.glob("docs/images/*")) <= shown
