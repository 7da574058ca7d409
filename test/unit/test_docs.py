import re
import runpy
from typing import get_args

from hardware_guard_ros.errors import REFUSALS, Code
from support.files import ROOT


def test_the_generated_pages_are_current():
    for page, text in runpy.run_path(ROOT / "docs" / "generate.py")["pages"]().items():
        assert page.read_text() == text, f"{page.name} is stale: run `make docs`"


def test_every_code_has_its_status_and_cause():
    assert REFUSALS.keys() == set(get_args(Code))


def test_every_test_that_the_hazards_name_exists():
    sources = "".join(path.read_text() for path in (ROOT / "test").rglob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", (ROOT / "docs" / "safety.md").read_text())
    assert named
    assert [name for name in named if f"def {name}(" not in sources] == []


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
