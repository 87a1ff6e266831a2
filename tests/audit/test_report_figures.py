"""Figures stay the same valid SVG, whatever their labels hold and whatever their user has set."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from nnlv_ref.audit.charts import chart, layer, panel
from nnlv_ref.report.drawing import draw


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("a\x01b", r"a\x01b"),
        ("\x00\x1b", r"\x00\x1b"),
        ("a\uffff", r"a\uffff"),
        ("<&$x$>", "<&$x$>"),
        ("藻", "藻"),
    ],
)
def test_a_name_stays_text_in_every_place_of_a_figure(name, shown):
    axes = panel(name, name, [layer("points", name, [1], [0])], y_names=[name])
    svg = ElementTree.fromstring(draw(chart("it", "", [axes], 2)).encode())
    assert list(svg.itertext()).count(shown) == 4


DRAW = """
import os, sys
import numpy as np
from nnlv_ref.audit.charts import layer, panel
from nnlv_ref.report.drawing import draw
hours = np.arange("2024-01-01T00", "2024-01-02T12", dtype="datetime64[h]")
axes = panel("", "a_b", [layer("line", "$", hours, np.linspace(1000, 9000, len(hours)))])
sys.stdout.buffer.write(draw({"panels": [axes], "height": 2}).encode())
"""
UNUSUAL = (
    b"text.usetex: True\ntimezone: Asia/Tokyo\nfigure.facecolor: red\nsavefig.bbox: tight\nbackend: pdf\n"
)


def drawn_in(folder, program=DRAW, **variables):
    own = {name: value for name, value in os.environ.items() if name not in ("MPLBACKEND", "MATPLOTLIBRC")}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=folder, env=own | variables, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return drawn_in(tmp_path_factory.mktemp("plain"))


def test_unusable_settings_change_no_figure(plain, tmp_path):
    (tmp_path / "matplotlibrc").write_bytes("# réglages\n".encode("latin-1"))
    assert drawn_in(tmp_path, MPLBACKEND="inline, but not installed") == plain


def test_a_callers_settings_change_no_figure_and_are_kept(plain, tmp_path):
    (tmp_path / "matplotlibrc").write_bytes(UNUSUAL)
    afterwards = """
import matplotlib
assert matplotlib.rcParams["text.usetex"] and matplotlib.rcParams["svg.fonttype"] == "path"
assert matplotlib.get_backend() == os.environ["MPLBACKEND"] == "svg" and os.path.exists("matplotlibrc")
"""
    assert drawn_in(tmp_path, DRAW + afterwards, MPLBACKEND="svg") == plain
    assert drawn_in(tmp_path, "import matplotlib" + DRAW + afterwards, MPLBACKEND="svg") == plain
