"""The tables of a spec, apart from the keys of each check. docs/specs.md describes them for users."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from nnlv_ref.audit.spec.printed import Decimals, Names, Number, Numbers, Section, Words, text_of_form

MOST_SPECIES = 30
Identifier = Annotated[
    str, Field(max_length=100), text_of_form(r"[A-Za-z0-9][A-Za-z0-9._-]*", "letters, digits and . _ -")
]
Positive = Annotated[int, Field(gt=0)]
Factor = Annotated[float, Field(gt=0)]
Label = Annotated[str, BeforeValidator(lambda raw: str(raw) if type(raw) is int else raw, str | int)]
Step = Annotated[list[float], Field(min_length=2, max_length=2)]  # from this time on, this value
Split = Annotated[list[Positive], Field(min_length=2, max_length=2)]  # training rows, test rows
Range = Annotated[list[Annotated[float, Field(allow_inf_nan=True)]], Field(min_length=2, max_length=2)]
FileName = Annotated[str, Field(max_length=250), text_of_form(r"[^\x00]+", "a file's name")]
Hash = Annotated[str, text_of_form(r"[0-9a-fA-F]{64}", "64 hexadecimal digits")]
SolverName = Literal["rk4", "euler", "adaptive"]
Outputs = Literal["shares", "derivatives"]
States = Literal["network", "observed"]
Verdict = Literal["reproduced", "explained", "contradicted", "consistent", "not_reproduced", "not_checkable"]


class PaperTable(Section):
    """The paper, and the version of it that the spec transcribes."""

    id: Identifier
    title: str
    citation: str
    version: str = ""
    species: list[str] = Field(min_length=1, max_length=MOST_SPECIES)
    digits: Literal["rounded", "cut"] | None = None
    summary: str = Field(default="", max_length=2000)
    questions: list[str] = []  # the auditor's own, on what the paper leaves open
    text: FileName | None = None
    vouched: Names = []  # numbers that the text lacks, such as those read from a figure


class File(Section):
    """A file that a spec reads. One that is not shipped says where to `obtain` it."""

    file: FileName
    sheet: str | None = None
    obtain: str | None = None
    sha256: Hash | None = None


class Data(File):
    """Experiments, and the ways in which the paper may have taken their rows."""

    source: str = ""
    status: Literal["original", "rounded", "rebuilt"] | None = None
    decimals: Decimals | None = None
    error: float | None = Field(default=None, ge=0, le=0.5)
    columns: dict[str, str] = {}
    time_column: str | None = None
    time: Literal["file", "rows"] = "file"
    times: Literal["across", "down"] | None = None
    names: str | None = None
    values: str | None = None
    metadata: FileName | None = None
    absent: Literal["zero", "missing"] = "missing"
    encoding: str | None = None
    subject: str | None = None
    keep: dict[str, Label | list[Label]] = {}
    inputs: Names = []
    shares: bool = False
    accumulate: bool = False
    scale: Factor | dict[str, Factor] = 1.0
    time_scale: Factor = 1.0
    rows: str = ".."
    row_of_month: list[int] = Field(default=[], max_length=31)
    splits: list[Split] = Field(default=[], max_length=10)


class CoefficientTable(File):
    """The cells of a file that hold r, A and B, and their precision if the cells do not show it."""

    r: str
    A: str
    B: str | None = None
    decimals: Decimals | None = None
    digits: int | None = Field(default=None, ge=1, le=17)


class ModelTable(Section):
    """A printed system: Lotka-Volterra coefficients, `equations`, a `map` or `curves`."""

    label: str = ""
    r: list[Number] = []
    A: list[list[Number]] = []
    B: list[list[Number]] = []
    table: CoefficientTable | None = None
    sign: Literal["r + Au", "r - Au"] = "r + Au"
    equations: dict[str, str] = {}
    map: dict[str, str] = {}
    curves: dict[str, str] = {}
    domain: Literal["shares"] | dict[str, Range] | None = None
    parameters: dict[str, Number] = {}
    inputs: Names | None = None
    decimals: Decimals | None = None
    exact: bool = False
    start: Numbers | None = None
    start_time: float | None = None
    time_origin: float | None = None
    solver: SolverName | None = None
    step: Factor | None = None
    outside: str | None = None

    @property
    def forms(self) -> list[str]:
        """The ways in which it is written down."""
        others = [key for key in ("table", "equations", "map", "curves") if getattr(self, key)]
        return ["r and A", *others] if self.r or self.A or self.B else others

    @property
    def formulas(self) -> dict[str, str]:
        """Each species' formula, unless the model has r and A."""
        return self.equations or self.map or self.curves


class ScenarioTable(Section):
    """A run with no data to meet: a model, its start, and its inputs from then on."""

    model: str | None = None
    start: Numbers | None = None
    start_time: float | None = None
    data: str | None = None
    subject: Label | None = None
    row: Label | None = None
    inputs: dict[str, float | Annotated[list[Step], Field(min_length=1, max_length=1000)]] = {}


class Baseline(Section):
    """A fit of our own to the training rows, to set beside the paper's."""

    method: Literal["no-change", "mean", "drift", "line", "arima", "evolution", "trajectory", "neural-ode"]
    label: str = ""
    order: list[Annotated[int, Field(ge=0, le=6)]] = Field(default=[2, 1, 2], min_length=3, max_length=3)
    drift: bool = True
    prediction: Literal["free-run", "one-step"] | None = None
    tolerance: float = Field(default=0, ge=0, le=0.5)


class SearchTable(Section):
    """The readings of the architecture search to run: every combination, `seeds` times each."""

    outputs: list[Outputs] = Field(default=["shares", "derivatives"], min_length=1, max_length=2)
    states: list[States] = Field(default=["network", "observed"], min_length=1, max_length=2)
    scale: list[Factor | Literal["glorot"]] = Field(default=[0.1], min_length=1, max_length=5)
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

    id: Identifier = ""
    where: str = ""
    statement: str = ""
    check: str
    role: Literal["result", "read-back", "textbook", "ours"] = "result"
    headline: str | None = None
    gist: str = ""
    names: Names = []
    expect: Verdict | None = None
    expect_value: Numbers | None = None
    finding: str | None = None
    context: dict[str, str] = {}
    reading: str = "as stated"
    readings: list[dict[str, Any]] = Field(default=[], max_length=20)
    judged: Literal["any", "first"] = "any"


class Tables(Section):
    """All of a spec that checks may see."""

    format: Literal["nnlv-spec/1"] = "nnlv-spec/1"
    paper: PaperTable
    numbers: dict[str, Numbers] = {}
    data: dict[str, Data] = {}
    models: dict[str, ModelTable] = {}
    scenarios: dict[str, ScenarioTable] = {}
    baselines: dict[str, Baseline] = {}
    search: SearchTable = SearchTable()
