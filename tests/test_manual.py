"""The manual says what the code does and what the benchmarks found."""

import re

import pytest

from benchmarks.pages import PAGES, with_tables
from docs.write_reference import PAGE, PROGRAMS, reference
from tests.commands import ROOT
from zp_dc_fairseq.cli.main import command_parser

MARKDOWN = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("user_dir_examples/**/*.md")]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run make docs"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_tables_are_the_saved_figures(page):
    text = page.read_text(encoding="utf-8")
    assert "<!-- table: " in text and text == with_tables(text), "run make docs"


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_flag_has_help_and_no_bare_choices(program):
    for action in command_parser(program)._actions:
        assert action.help and not action.choices, action.dest
        assert action.metavar or action.nargs == 0, action.dest


def test_each_link_leads_somewhere():
    links = [(page, x) for page in MARKDOWN for x in re.findall(r"\]\(([^):]+)\)", prose(page))]
    assert len(links) > 50
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), (page, link)
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", prose(target))
            anchors = [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings]
            assert anchor in anchors, (page, link)
