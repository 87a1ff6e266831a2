"""Each check's example in the docs gives its verdict, and altering a printed number changes that."""

import re
from pathlib import Path

import pytest

from nnlv_ref.audit.checks import CHECKS

DOCS = (Path(__file__).parents[2] / "docs" / "specs.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r"^### (\S+)\n.*?```toml\n(.*?)```", DOCS, re.DOTALL | re.MULTILINE))
ONE_SEARCH = '[search]\noutputs = ["derivatives"]\nstates = ["observed"]\nseeds = 2\n'
ALTERED = {  # the printed number, another, and the verdict then
    "value": ('"0.847"', '"0.849"', "contradicted"),
    "relation": ('a21 = "0.401"', 'a21 = "1.601"', "contradicted"),
    "equilibrium": ('"91.2"', '"91.5"', "contradicted"),
    "eigenvalues": ('"-0.214"', '"-0.217"', "contradicted"),
    "stability": ('a21 = "0.401"', 'a21 = "0.901"', "contradicted"),
    "attractor": ('a21 = "0.401"', 'a21 = "0.901"', "contradicted"),
    "amplitudes": ('"6.3"', '"6.9"', "contradicted"),
    "error": ('"0.89"', '"0.93"', "contradicted"),
    "regression": ('"0.000065"', '"0.000066"', "contradicted"),
    "signs": ('"-0.00134"', '"0.00134"', "contradicted"),
    "refit": ('K2 = "149.4"', 'K2 = "152.4"', "contradicted"),
    "tableau": ('["1/2", "1/2"]', '["1/3", "2/3"]', "contradicted"),
    "training": ('"0.999"', '"0.99"', "contradicted"),
    "rerun": ('"6.3"', '"3.6"', "not_reproduced"),
    "search-error": ('printed = "1.5"', 'printed = { value = "100", decimals = -2 }', "consistent"),
    "search-selection": ('"0.5"', '"500"', "consistent"),
    "search-winner": ("[10, 6, 9]\nmatters = 0.9", "[5, 5, 5]\nmatters = -1", "not_reproduced"),
}


def test_the_docs_cover_every_check():
    assert set(EXAMPLES) == set(CHECKS) == {*ALTERED, "missing"}


@pytest.mark.parametrize("check", CHECKS)
def test_the_documented_example(check, judged, spec):
    claim = judged(EXAMPLES[check], spec.example + ONE_SEARCH)
    assert claim["verdict"] == claim["expect"], claim["reason"]


@pytest.mark.parametrize("check", ALTERED)
def test_altering_a_printed_number_changes_the_verdict(check, judged, spec):
    old, new, verdict = ALTERED[check]
    claim = judged(EXAMPLES[check].replace(old, new), spec.example.replace(old, new) + ONE_SEARCH)
    assert (claim["verdict"], claim["changed"]) == (verdict, True), claim["reason"]
