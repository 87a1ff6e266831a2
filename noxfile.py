"""Project tasks. Arguments after `--` go to the command that a session runs."""

import json
import os
import shutil
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "virtualenv"
nox.options.reuse_venv = "yes"

ROOT = Path(__file__).parent
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")
PINNED = "--constraint", str(ROOT / "constraints.txt")
TORCH = "torch==2.13.0"  # apart from the constraints, because it needs an older mpmath than the pinned one
JULIA = "julia=1.12"
PYTEST = "pytest", "--numprocesses=2", "--dist=loadfile", "--ignore=tests/claims"


def install(session: nox.Session, *groups: str) -> None:
    """The project, editable, and some dependency groups, at the pinned versions."""
    session.install(*PINNED, "--editable", ".", *nox.project.dependency_groups(PROJECT, *groups))


@nox.session
def lint(session: nox.Session) -> None:
    """Style, types, and the direction of imports."""
    install(session, "lint", "test")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests of the code."""
    install(session, "test")
    session.run(*PYTEST, *session.posargs)


@nox.session
def claims(session: nox.Session) -> None:
    """Test both papers claim by claim, and write the report to reports/."""
    install(session, "test")
    session.run("pytest", "--verbose", "tests/claims", *session.posargs)
    session.run("nnlv", "audit", "--out", "reports")


@nox.session(default=False)
def report(session: nox.Session) -> None:
    """Only write reports/."""
    install(session)
    session.run("nnlv", "audit", "--out", "reports", *session.posargs)


@nox.session(default=False, reuse_venv=False)
def package(session: nox.Session) -> None:
    """Install from a wheel and from this repository's git URL; each must give the committed verdicts."""

    def verdicts(folder: Path) -> dict[str, str]:
        claims = json.loads((folder / "audit.json").read_text("utf-8"))["claims"]
        return {claim["id"]: claim["verdict"] for claim in claims}

    scratch = Path(session.create_tmp()).resolve()
    shutil.rmtree(scratch)
    session.install(*PINNED, "build")
    session.run("python", "-m", "build", "--outdir", scratch)
    session.chdir(scratch)
    for source in *scratch.glob("*.whl"), f"git+{ROOT.resolve().as_uri()}":
        session.run("python", "-m", "pip", "uninstall", "--yes", "--quiet", "nnlv-ref")
        session.install(*PINNED, str(source))
        session.run("nnlv", "audit", *session.posargs)
        session.run("nnlv", "check", "--module", "nnlv_ref.guard.reference", "--skip", "fit_network")
        if changed := verdicts(scratch / "nnlv-out").items() - verdicts(ROOT / "reports").items():
            session.error(f"{source} gives other verdicts: {changed}")


@nox.session(default=False)
def guard(session: nox.Session) -> None:
    """Run the example adapters. Needs Octave, R with deSolve and jsonlite, and Node with npm."""
    install(session, "test", "adapters")
    session.run("npm", "install", "--no-package-lock", "--prefix", "examples/adapters", external=True)
    # PyTorch gets an environment of its own, without nnlv-ref, as a user's port would have.
    theirs = Path(session.create_tmp()).resolve() / "torch"
    python = theirs / "bin" / "python"
    session.run("python", "-m", "venv", theirs)
    session.run(python, "-m", "pip", "install", "--quiet", TORCH, "numpy", external=True)
    session.run(
        "pytest", "examples/adapters", "-k", "not julia", f"--torch-python={python}", *session.posargs
    )


@nox.session(default=False)
def julia(session: nox.Session) -> None:
    """Run the Julia example and starter, in conda-forge's Julia. Needs micromamba, mamba or conda."""
    installer = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if installer is None:
        session.skip("Julia comes from conda-forge, and there is no micromamba, mamba or conda")
    install(session, "test")
    prefix = Path(session.create_tmp()).resolve() / "julia"
    if not (prefix / "bin" / "julia").exists():
        source = "--override-channels", "--channel", "conda-forge"
        session.run(
            installer, "create", "--yes", "--quiet", "--prefix", prefix, *source, JULIA, external=True
        )
    path = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
    pytest = Path(session.bin) / "pytest"
    session.run(pytest, "examples/adapters", "-k", "julia", *session.posargs, env={"PATH": path})


@nox.session(default=False)
def calibrate(session: nox.Session) -> None:
    """Audit generated papers with known truth, and print how often the audit is right."""
    install(session)
    session.run("python", "-m", "benchmarks.calibration", *session.posargs)


@nox.session(default=False)
def bench(session: nox.Session) -> None:
    """Time the trainer beside JAX, PyTorch, scikit-learn and autograd."""
    install(session, "peers")
    session.install(TORCH)
    session.run("python", "benchmarks/training", *session.posargs)


@nox.session(default=False, reuse_venv=False)
@nox.parametrize("newest", [False, True], ids=["lowest", "newest"])
def versions(session: nox.Session, newest: bool) -> None:
    """The tests at the lowest versions that pyproject.toml admits (on Python 3.11), or at the newest."""
    wanted = [*PROJECT["project"]["dependencies"], *nox.project.dependency_groups(PROJECT, "test")]
    session.install("--editable", ".", *(item if newest else item.replace(">=", "==") for item in wanted))
    old_with_new = [] if newest else ["-W", "ignore::DeprecationWarning"]  # their own dependencies stay new
    session.run(*PYTEST, *old_with_new, *session.posargs)
