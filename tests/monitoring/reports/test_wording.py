import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whydrift.monitoring.gate.profiles import Effect
from whydrift.monitoring.reports import words
from whydrift.monitoring.reports.landmarks import Step, landmarks

X = np.linspace(-2, 2, 21)


def shape(y, x=X):
    column = np.asarray(y, dtype=float)[:, None]
    curve = Effect("numeric", list(x), column, column, column, x, x, column[None])
    return landmarks(curve, 0, spread=1.0)


def test_a_line_has_no_cliff_and_no_turn():
    found = shape(2 * X)
    assert (found.cliffs, found.turns) == ((), ())
    assert found.steepest.rise == pytest.approx(2 * (found.steepest.end - found.steepest.start))


def test_a_sigmoid_is_steepest_at_its_middle():
    steepest = shape(np.tanh(X - 0.7)).steepest
    assert (steepest.start + steepest.end) / 2 == pytest.approx(0.7)


def test_a_step_is_a_cliff_but_a_long_tail_is_not():
    assert shape(X > 0.5).cliffs == (Step(X[12], X[13], 1.0),)
    stretched = np.r_[X[:-1], 50]
    assert shape(stretched, stretched).cliffs == ()


def test_turning_points_are_the_extremes_and_not_the_wiggles():
    turns = shape(np.sin(np.pi * X / 2) + 0.01 * (-1) ** np.arange(21)).turns
    assert [(round(at, 6), peak) for at, peak in turns] == [(-1, False), (1, True)]


def test_a_flat_curve_has_no_landmarks():
    assert shape(0.001 * X) is None


@given(st.floats(1e-3, 1e3), st.floats(1e-8, 0.1))
def test_a_breach_never_reads_as_a_tie(limit, excess):
    value, shown = (float(t.replace(",", "")) for t in words.apart(limit * (1 + excess), limit))
    assert value > shown


@given(st.text(min_size=1))
def test_any_name_stays_one_argument_of_a_command(name):
    parts = shlex.split(words.command("verify", [name], ["--entry", 7]))
    flags = ["--entry", "7"]
    assert parts[2:] == ([*flags, "--", name] if name.startswith("-") else [name, *flags])
