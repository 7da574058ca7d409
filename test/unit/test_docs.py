import re
import runpy
from typing import get_args

from hardware_guard_ros.errors import Code
from hardware_guard_ros.web.wire import STATUS
from support.files import ROOT


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert page.read_text() == text, f"{page.name} is stale: run `make docs`"


def test_the_api_page_gives_every_code_with_its_status():
    page = (ROOT / "docs" / "api.md").read_text()
    listed = {
        code: int(status) for code, status in re.findall(r"^\| `(\w+)` \| (\d{3}) ", page, re.M)
    }
    assert listed == STATUS
    assert set(listed) == set(get_args(Code))


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
