"""The example specs whose data are not shipped, on invented files of the same layout."""

import tomllib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats
from scipy.integrate import odeint
from scipy.optimize import least_squares

from nnlv_ref.support.messages import InputError

STEIN = Path(__file__).parents[2] / "examples" / "papers" / "stein2013.toml"
TAXA = tomllib.loads(STEIN.read_text(encoding="utf-8"))["paper"]["species"]
INVADER = TAXA.index("Clostridium_difficile")
DAYS = [0, 2, 3, 6, 13]
MICE = 9


def run(r, A, start, t):
    return odeint(lambda u, t: u * (r + A @ u), start, t, rtol=1e-11, atol=1e-13, mxstep=10**5)


def five_digits(values):
    return np.vectorize(lambda value: float(f"{value:.5g}"))(values)


def write_workbook(path, u, drug, growth, coefficients):
    """Samples along the top, with the taxa in another order than the coefficients have."""
    ids = ["ID", *np.repeat(np.arange(1, MICE + 1), len(DAYS)).tolist()]
    days = ["time (in d)", *DAYS * MICE]

    def by_taxon(values):
        return [[name, *row] for name, row in zip(TAXA, five_digits(values).tolist())]

    sheets = {
        "Y": [
            ["Replicate", *[(mouse - 1) // 3 + 1 for mouse in ids[1:]]],
            ids,
            days,
            ["Densities:"],
            *by_taxon(u.T)[::-1],
            ["Ones", *[1] * len(u)],
            ["Clindamycin signal", *drug.tolist()],
        ],
        "F": [ids, days, ["Growth:"], *by_taxon(growth.T)[::-1]],
        "MmuE": [["Figure"], ["Genera", "Interactions"], *by_taxon(coefficients), ["", *TAXA]],
    }
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def mice():
    """Densities, the drug, growth rates, and the ridge regression [A r B] of the last on the others."""
    rng = np.random.default_rng(0)
    u = rng.lognormal(-1, 1, (MICE * len(DAYS), len(TAXA)))
    u[:: len(DAYS), INVADER] = 0
    drug = np.tile([1, 0, 0, 0, 0], MICE) * (np.arange(len(u)) >= 3 * len(DAYS))
    growth = 1 - u + np.outer(drug, rng.normal(0, 1, len(TAXA))) + rng.normal(0, 0.1, u.shape)
    design = np.column_stack([u, np.ones(len(u)), drug])
    penalty = np.diag([2.25] * len(TAXA) + [9, 0.25])
    return u, drug, growth, linalg.solve(design.T @ design + penalty, design.T @ growth).T


@pytest.mark.parametrize(("factor", "verdict"), [(1, "reproduced"), (1.1, "not_reproduced")])
def test_steins_coefficients(judge, tmp_path, mice, factor, verdict):
    *samples, coefficients = mice
    printed = coefficients.copy()
    printed[3, 3] *= factor
    book = write_workbook(tmp_path / "stein2013_Dataset_S1.xlsx", *samples, printed)
    claim = judge("stein2013", book, claims=["stein.coefficients"])["coefficients"]
    assert claim["verdict"] == verdict
    assert_allclose(np.sort(claim["computed"]), np.sort(coefficients, axis=None), atol=1e-4)


def test_jones_state_after_a_day_of_antibiotic(judge, tmp_path, mice):
    book = write_workbook(tmp_path / "stein2013_Dataset_S1.xlsx", *mice)
    coefficients = five_digits(mice[-1])
    A, r, B = coefficients[:, :-2], coefficients[:, -2], coefficients[:, -1]
    treated = run(r + B, A, five_digits(mice[0][4 * len(DAYS)]), [0, 1])[-1]
    end = run(r, A, treated, [0, 5000])[-1]
    invasion = (r + A @ end)[INVADER]
    printed = {'"3.546"': f'"{end.sum():.3f}"', '"0.28"': f'"{invasion:.2f}"'}
    claims = judge("jones2018", book, printed, ["jones.total.depleted", "jones.invasion.depleted"])
    assert [claim["verdict"] for claim in claims.values()] == ["reproduced"] * 2
    assert_allclose([claim["computed"] for claim in claims.values()], [end.sum(), invasion], 1e-5)


def test_gauses_mixture(judge, tmp_path):
    days = np.arange(2, 25)
    printed = np.array([0.574818, 4.533879, 1.734876, 0.810378, -0.007675, -0.010787, -0.001688, -0.005377])

    def solution(p):
        return run(p[2:4], p[4:].reshape(2, 2), p[:2], days)

    u = abs(solution(printed) + np.random.default_rng(0).normal(0, 3, (len(days), 2)))
    rows = [f'"x",{day},{a},{b},"Mixture"\n"x",{day},{2 * a},0,"Pc"\n' for day, (a, b) in zip(days, u)]
    file = tmp_path / "gause1934_paramecium.csv"
    file.write_text("Paper,Day,Volume_Species1,Volume_Species2,Treatment\n" + "".join(rows))
    fit = least_squares(lambda p: (solution(p) - u).ravel(), printed, "3-point", x_scale=abs(printed))
    errors = np.sqrt(np.diag(linalg.inv(fit.jac.T @ fit.jac)) * 2 * fit.cost / 38)

    claims = judge("gauser2020", file)
    assert_allclose(claims["residual-error"]["computed"], linalg.norm(solution(printed) - u) / 38**0.5, 1e-5)
    assert_allclose(claims["standard-errors"]["computed"], errors, 0.01)
    assert_allclose(claims["p-values"]["computed"], 2 * stats.t.sf(abs(fit.x / errors), 38), 0.1)
    assert claims["degrees-of-freedom"]["verdict"] == "reproduced"
    assert claims["standard-errors"]["verdict"] == "not_reproduced"  # these data are three times as exact


def test_carpenters_pelts(judge, tmp_path):
    years = np.arange(1900, 1921)

    def log_solution(p):
        alpha, beta, gamma, delta, *start = p
        return np.log(run(np.array([alpha, -gamma]), np.array([[0, -beta], [delta, 0]]), start, years))

    printed = [0.55, 0.028, 0.80, 0.024, 34, 6]
    log_u = log_solution(printed) + np.random.default_rng(0).normal(0, 0.25, (len(years), 2))
    file = tmp_path / "hudson-bay-lynx-hare.csv"
    rows = [f"{year}, {lynx}, {hare}\n" for year, (hare, lynx) in zip(years, np.exp(log_u))]
    file.write_text("# Invented\nYear, Lynx, Hare\n" + "".join(rows))
    fit = least_squares(lambda p: (log_solution(p) - log_u).ravel(), printed, x_scale="jac")

    claims = judge("carpenter2018", file, claims=["carpenter.means", "carpenter.interval.beta"])
    assert_allclose(claims["means"]["computed"], fit.x[:4], 1e-3)
    assert claims["interval.beta"]["verdict"] == "contradicted"


@pytest.mark.parametrize(
    ("name", "claim", "words"),
    [
        ("stein2013", "coefficients", "Dataset S1"),
        ("jones2018", "total.resilient", "Dataset S1"),
        ("gauser2020", "estimates", "write.csv"),
        ("carpenter2018", "means", "stan-dev"),
    ],
)
def test_without_its_file_a_claim_says_where_to_get_it(judge, name, claim, words):
    judged = judge(name)[claim]
    assert judged["verdict"] == "not_checkable"
    assert words in judged["reason"]


def test_a_file_with_another_hash_is_refused(judge, tmp_path):
    (tmp_path / "hudson-bay-lynx-hare.csv").write_text("Year,Lynx,Hare\n1900,4,30\n1901,6,47\n")
    with pytest.raises(InputError, match=r"(?i)hudson-bay.*sha-?256"):
        judge("carpenter2018")


def test_an_unknown_subject_is_refused(judge, tmp_path, mice):
    book = write_workbook(tmp_path / "stein2013_Dataset_S1.xlsx", *mice)
    with pytest.raises(InputError, match=r"scenarios\..*unknown subject '12'"):
        judge("jones2018", book, {'subject = "1"': 'subject = "12"'})
