"""The tables of a spec, apart from the keys of each check. docs/specs.md describes them for users."""

from typing import Annotated, Any, Literal

from pydantic import Field

from nnlv_ref.audit.printed import Number, Numbers, Section, Words
from nnlv_ref.audit.verdicts import Verdict

MOST_SPECIES = 30
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=100)]
Positive = Annotated[int, Field(gt=0)]


class Paper(Section):
    """The paper, and the version of it that the spec transcribes."""

    id: Identifier
    title: str
    citation: str
    version: str = ""
    species: list[str] = Field(min_length=1, max_length=MOST_SPECIES)


class Data(Section):
    """A series, and the ways in which the paper may have taken its rows."""

    file: str = Field(pattern=r"^[^\x00]+$", max_length=250)
    source: str = ""
    status: Literal["original", "rounded", "rebuilt"] = "original"
    decimals: int | None = Field(default=None, ge=-20, le=30)
    columns: dict[str, str] = {}
    sheet: str | None = None
    time_column: str | None = None
    time: Literal["file", "rows"] = "file"
    shares: bool = False
    rows: str = ".."
    row_of_month: list[int] = Field(default=[], max_length=31)
    splits: list[Annotated[list[Positive], Field(min_length=2, max_length=2)]] = Field(
        default=[], max_length=10
    )


class Model(Section):
    """A printed system. r and A hold printed numbers, exact integers or arithmetic on parameters."""

    label: str = ""
    r: list[Number] = []
    A: list[list[Number]] = []
    sign: Literal["r + Au", "r - Au"] = "r + Au"
    parameters: dict[str, Number] = {}
    decimals: int | None = Field(default=None, ge=-20, le=30)
    start: Numbers | None = None
    step: float | None = Field(default=None, gt=0)
    outside: str | None = None


class Baseline(Section):
    """A fit of our own to the training rows, to set beside the paper's."""

    method: Literal["arima", "evolution", "trajectory"]
    label: str = ""
    order: list[Annotated[int, Field(ge=0, le=6)]] = Field(default=[2, 1, 2], min_length=3, max_length=3)
    drift: bool = True
    tolerance: float = Field(default=0, ge=0, le=0.5)


class Search(Section):
    """The readings of the architecture search to run: every combination, `seeds` times each."""

    outputs: list[Literal["shares", "derivatives"]] = Field(
        default=["shares", "derivatives"], min_length=1, max_length=2
    )
    states: list[Literal["network", "observed"]] = Field(
        default=["network", "observed"], min_length=1, max_length=2
    )
    scale: list[Annotated[float, Field(gt=0)] | Literal["glorot"]] = Field(
        default=[0.1], min_length=1, max_length=5
    )
    normalise: list[bool] = Field(default=[False], min_length=1, max_length=2)
    seeds: int = Field(default=1, ge=1, le=20)


class Finding(Section):
    """The auditor's words on claims with one cause. They are shown only while each verdict is as expected."""

    title: str
    text: str
    conclusion: Literal["supported", "unchanged", "weakened", "open"]


class Figure(Section):
    """A figure of the report."""

    kind: Literal["series", "phase", "eigenvalues", "convergence"]
    caption: str = ""
    model: str | None = None
    data: str | None = None
    sources: Words | None = None
    printed: Numbers | None = None


class Claim(Section):
    """What every claim has, whatever its check. No check sees any of it."""

    id: Identifier
    where: str
    statement: str
    check: str
    expect: Verdict | None = None
    expect_value: Numbers | None = None
    finding: str | None = None
    context: dict[str, str] = {}
    reading: str = "as stated"
    readings: list[dict[str, Any]] = Field(default=[], max_length=20)
    judged: Literal["any", "first"] = "any"


class Inputs(Section):
    """All that checks may see."""

    format: Literal["nnlv-spec/1"] = "nnlv-spec/1"
    paper: Paper
    numbers: dict[str, Numbers] = {}
    data: dict[str, Data] = {}
    models: dict[str, Model] = {}
    baselines: dict[str, Baseline] = {}
    search: Search = Search()
