"""Every number in our own words on the papers is worked out here, so that none can drift."""

import json
import re
from math import prod

import numpy as np
import pytest

from . import worked
from .printed import CRYPTO, ROOT, TABLE_1, TELECOM
from .worked import held_out_errors

# What names a place or a thing, and measures nothing.
NAME = re.compile(
    r"(Eq\.|Sections?|Algorithms?|Table|[Ss]tep) \d[\d.]*( and \d[\d.]*)?|(August|May) 20\d\d|FFNN2HL|RK4"
    r"|sum(ming)? to 1\b(?!\.\d)|above 1\b|\]\([^)]*\)"
)


def span(values):
    return f"{np.min(values):.2g} to {np.max(values):.2g}"


def crypto_phrases():
    r, A = worked.EQ_21
    root = ", ".join(f"{share:.3f}" for share in np.linalg.solve(A, -r))
    model, restarted, arima, line = map(
        held_out_errors, [worked.eq21, worked.eq21_restarted, worked.arima, worked.line]
    )
    since, no_change, run_on = worked.since_may_2023()
    search = CRYPTO.spec["search"]
    return [
        f"in {(restarted < arima).sum()} of our {arima.size} comparisons",
        f"it does in {(model < arima).sum()}.",
        f"mean error is {span(since)}",
        f"that of no change {span(no_change)}",
        f"the line's mean error is {np.median(line.mean(axis=1)):.2g}",
        f"the model's {np.median(model.mean(axis=1)):.2g}",
        f"three configurations or {(10 - 5 + 1) ** 3}",
        f"({root})",
        f"root sums to {np.linalg.solve(A, -r).sum():.2f}",
        f"it scores {span(run_on)}",
        f"{prod(len(choices) for choices in search.values() if isinstance(choices, list))} interpretations",
    ]


def telecom_phrases():
    printed, ours = np.swapaxes([worked.table_2(method) for method in worked.METHODS], 0, 1)
    rounded = worked.is_root_of_rounded_square(printed, ours)
    gaps = np.abs(ours / printed - 1)
    large = gaps[~rounded] > 0.01
    totals = TABLE_1.sum(axis=1).round(2)
    return [
        f"{printed.size} RMSE values in Table 2, {rounded.sum()} differ by up to {gaps[rounded].max():.0%}",
        f"{large.sum()} is {gaps[~rounded].max():.0%} off",
        f"is {gaps[~rounded].max():.0%} larger",
        f"more than about {gaps[rounded].max():.0%}",
        f"within {np.ceil(1000 * gaps[~rounded][~large].max()) / 10}%",
        f"sum to {totals.max()} and {totals.min()}",
        f"{len(TABLE_1)} rows",
    ]


def prose(paper):
    findings = [finding[part] for finding in paper.spec["findings"].values() for part in ("title", "text")]
    gists = [claim.get("gist", "") for claim in paper.claims.values()]
    return " ".join([paper.spec["paper"]["summary"], *findings, *gists])


def readme():
    [section] = re.findall(
        r"(?ms)^## What the audit finds$(.*?)^## ", (ROOT / "README.md").read_text("utf-8")
    )
    return " ".join(section.split())


@pytest.mark.parametrize(
    "text", [prose(CRYPTO), prose(TELECOM), readme()], ids=["crypto", "telecom", "README"]
)
def test_every_number_is_one_that_we_work_out(text):
    for phrase in crypto_phrases() + telecom_phrases():
        text = re.sub(rf"(?<![\d.]){re.escape(phrase)}(?!\d)", "", text)
    assert not re.findall(r".{0,30}\d.{0,30}", NAME.sub("", text))


def test_both_summaries_and_every_finding_stand(result):
    for paper, found in zip([CRYPTO, TELECOM], result["papers"]):
        assert found["summary"] == paper.spec["paper"]["summary"]
        assert [finding["id"] for finding in found["findings"]] == list(paper.spec["findings"])


def test_the_committed_report_has_the_same_claims_verdicts_and_words(result):
    def said(audit):
        claims = [(claim["id"], claim["statement"], claim["verdict"]) for claim in audit["claims"]]
        return claims, [(paper.get("summary"), paper["findings"]) for paper in audit["papers"]]

    assert said(json.loads((ROOT / "reports" / "audit.json").read_text("utf-8"))) == said(result)


def test_the_readmes_excerpt_is_from_the_report():
    opening = (ROOT / "README.md").read_text("utf-8").partition("\n## ")[0]
    rows = [line for line in opening.splitlines() if line.startswith("|")]
    assert rows
    assert set(rows) <= set((ROOT / "reports" / "audit.md").read_text("utf-8").splitlines())
