"""`nnlv audit` as users run it."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nnlv_ref import rmse, simulate
from nnlv_ref.audit.loading import read, schema

EQUILIBRIUM = 'check = "equilibrium"\nmodel = "competition"\nprinted = ["145.2", "91.2"]\n'
VALUE = 'check = "value"\nprinted = "1"\nexpression = '


def result():
    return json.loads(Path("nnlv-out/audit.json").read_text("utf-8"), parse_constant=pytest.fail)


def test_quick_writes_every_rendering_and_says_what_it_left_out(nnlv):
    status, printed = nnlv("audit", "telecom", "--quick")
    page = Path("nnlv-out/audit.html").read_text("utf-8")
    assert status == 0
    assert "telecom.method" in result()["skipped"]
    assert all("leaves out" in text for text in (printed, page, Path("nnlv-out/audit.md").read_text("utf-8")))
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="(.*?)"', page))
    assert all(f'id="{anchor}"' in page for anchor in re.findall(r'href="#(.*?)"', page))


def test_a_claims_own_command_reruns_it_alone(nnlv):
    nnlv("audit", "--claim", "telecom.rmse.advanced.y", "--seed", 3)
    [first] = result()["claims"]
    assert nnlv(*shlex.split(first["command"])[1:])[0] == 0
    assert result()["claims"] == [first]


def test_expect_is_only_compared_and_withdraws_the_auditors_words(nnlv, spec):
    keys = f'{EQUILIBRIUM}finding = "decimal-point"\nexpect = "contradicted"'
    status, printed = nnlv("audit", spec(keys))
    assert (status, result()["claims"][0]["verdict"]) == (1, "reproduced")
    assert "expects contradicted" in printed
    assert result()["papers"][0]["findings"] == []


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (EQUILIBRIUM.replace("printed", "pritned"), "did you mean 'printed'"),
        (EQUILIBRIUM + 'expcet = "reproduced"', "did you mean 'expect'"),
        (EQUILIBRIUM.replace('"equilibrium"', '"equilibria"'), "unknown check 'equilibria'"),
        (EQUILIBRIUM.replace(', "91.2"', ""), "expected 2 printed numbers"),
        (EQUILIBRIUM.replace('"91.2"', "91.2"), "in quotes"),
        (EQUILIBRIUM.replace('"91.2"', '"91,2"'), "for a decimal comma"),
        (EQUILIBRIUM.replace('"competition"', '"rivalry"'), "unknown model 'rivalry'"),
        (EQUILIBRIUM.replace('model = "competition"', ""), "say which model"),
        (EQUILIBRIUM + 'finding = "none"', "unknown finding"),
        (EQUILIBRIUM + 'readings = [{ name = "x", prnted = "1" }]', "reading 'x': unknown key"),
        (VALUE + "\"value('data', 'green', '99')\"\ndata = 'counts'", "no row is called '99'"),
        (VALUE + "\"__import__('os').getcwd()\"", "only numbers, names"),
        (VALUE + '"a12_low.real"', "only numbers, names"),
        (VALUE + "\"'a' * 10 ** 9\"", "wrong number or kind"),
        (VALUE + '"sqrt(-1)"', "has no value"),
    ],
)
def test_a_mistake_in_a_claim_names_the_file_the_claim_and_the_cause(nnlv, spec, keys, cause):
    status, printed = nnlv("audit", spec(keys))
    assert status == 2
    assert "spec.toml: claim it: " in printed
    assert cause in printed
    assert not list(Path("nnlv-out").iterdir())


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"pond.csv"', '"lost.csv"', "lost.csv"),
        ('status = "original"', 'columns = { blue = "Red" }', "no column 'Red'"),
        ('["r1", "r2"]', '["r1"]', "models.competition: wrong shape: r has 1"),
        ('sign = "', 'sing = "', "did you mean 'sign'"),
        ("[numbers]", "[numbers", "line"),
        ("spec/1", "spec/2", "format"),
    ],
)
def test_a_mistake_in_a_table_is_named(nnlv, spec, old, new, cause):
    status, printed = nnlv("audit", spec(EQUILIBRIUM, spec.example.replace(old, new)))
    assert status == 2
    assert "spec.toml" in printed
    assert cause in printed


JUNK = ['""', '"x"', '"0"', '"1e99"', "0", "-1", "1.5", "nan", "true", "[]", "[[]]", '["1"]', "{}", '"1/0"']


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_value_for_any_key_gives_a_verdict_or_a_message(nnlv, spec, data):
    path = spec(EQUILIBRIUM)
    lines = path.read_text().splitlines()
    k = data.draw(st.sampled_from([k for k, line in enumerate(lines) if " = " in line]))
    lines[k] = f"{lines[k].split(' = ')[0]} = {data.draw(st.sampled_from(JUNK))}"
    path.write_text("\n".join(lines))
    assert nnlv("audit", path)[0] in (0, 2)


def test_a_users_text_stays_text(nnlv, spec):
    title = r"<script>x</script> [a](b) | $\\frac$ \u001b[31m"
    tables = (
        spec.example.replace("Two algae", title)
        + f'[[figures]]\nkind = "phase"\nmodel = "linear"\ncaption = "{title}"'
    )
    _, printed = nnlv("audit", spec(f'check = "missing"\nmissing = "{title}"', tables))
    assert "\x1b" not in printed
    assert "<script>" not in Path("nnlv-out/audit.html").read_text("utf-8")
    markdown = Path("nnlv-out/audit.md").read_text("utf-8")
    assert r"\<script\>x\</script\> \[a\](b) \| \$" in markdown
    assert "<script>" not in markdown


def test_the_starter_runs_and_so_do_its_commented_parts(nnlv):
    assert nnlv("audit", "--init", "mine.toml")[0] == nnlv("audit", "mine.toml")[0] == 0
    head, tail = Path("mine.toml").read_text().split("from the lines below.")
    Path("mine.toml").write_text(head + re.sub("(?m)^# ?", "", tail))
    counts = simulate([0.9, -0.6], [[0, -0.045], [0.02, 0]], [40, 9], range(12), 0.05).y
    np.savetxt(
        "counts.csv", np.column_stack([range(12), counts]), "%.3f", ",", header="t,Hare,Lynx", comments=""
    )
    assert nnlv("audit", "mine.toml")[0] == 0
    assert {claim["id"]: claim["verdict"] for claim in result()["claims"]}["mine.fit"] == "reproduced"
    status, printed = nnlv("audit", "--init", "mine.toml")
    assert (status, "already exists" in printed, "Lynx" in Path("mine.toml").read_text()) == (2, True, True)


def test_the_schema_accepts_the_shipped_specs_and_refuses_a_misspelt_key():
    validator = jsonschema.Draft202012Validator(json.loads(schema()))
    for name in "crypto", "telecom":
        text = read(name).content.decode()
        validator.validate(tomllib.loads(text))
        assert not validator.is_valid(tomllib.loads(text.replace("\nprinted", "\npritned")))


def test_the_authors_own_data_settle_the_printed_errors(nnlv):
    inputs = read("crypto").tables
    model = inputs.models["eq21"]
    r, A = (np.vectorize(lambda entry: entry.literal().value)(part) for part in (model.r, model.A))
    truth = simulate(r, A, [0.85, 0.02, 0.13], range(93)).y
    shares = (truth * np.vstack([np.ones(3), np.random.default_rng(0).lognormal(0, 0.1, (92, 3))])).round(6)

    assert nnlv("audit", "--copy", "crypto", "--out", "mine")[0] == 0
    text = Path("mine/crypto.toml").read_text("utf-8")
    for name, error in zip(["btc", "eth", "alt"], rmse(shares[65:], truth[65:])):
        text = text.replace(inputs.numbers[f"rk4_{name}"][0].value, f"{error:.5f}")
    Path("mine/crypto.toml").write_text(text, "utf-8")

    def verdicts(data, *flags):
        months = [f"{2015 + (7 + k) // 12}-{(7 + k) % 12 + 1:02}" for k in range(93)]
        rows = "".join(f"{month},{a:.6f},{b:.6f},{c:.6f}\n" for month, (a, b, c) in zip(months, data))
        Path("true.csv").write_text("Month,BTC,ETH,ALT\n" + rows)
        claims = [f"--claim=crypto.rmse.rk4.{name}" for name in ("btc", "eth", "alt")]
        from_a_row = "--claim=crypto.unique-attractor"
        assert nnlv("audit", "crypto", "--data", "crypto=true.csv", from_a_row, *flags)[0] == 0
        status, printed = nnlv("audit", "mine/crypto.toml", "--data", "crypto=true.csv", *claims, *flags)
        assert status == 0
        assert "true.csv" in printed
        return {claim["verdict"] for claim in result()["claims"]}

    assert verdicts(shares) == {"consistent"}
    assert verdicts(100 * shares, "--original") == verdicts(shares, "--original") == {"reproduced"}
    shares[70:] *= 1.5
    assert verdicts(shares, "--original") == {"not_reproduced"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--original"], "needs --data"),
        (["--data", "shares.csv"], "NAME=FILE"),
        (["--data", "shares=a.csv"], "crypto, telecom"),
        (["--claim", "crypto.nothing"], "unknown claim"),
        (["--quick", "--claim", "crypto.method"], "leaves out"),
        (["--quick", "--claim", "crypto.neural-ode"], "leaves out"),
        (["nowhere.toml"], "no such file"),
    ],
)
def test_bad_usage_is_explained(nnlv, arguments, cause):
    status, printed = nnlv("audit", *arguments)
    assert (status, cause in printed) == (2, True)
