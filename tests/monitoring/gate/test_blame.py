"""Which of several changed features is named first."""

import numpy as np
import pytest

from tests.support.gate import table
from whydrift.monitoring import compare, profile

X, _ = table()


@pytest.mark.parametrize(("before", "after"), [(1.0, 0.2), (0.2, 1.0)])
def test_a_changed_interaction_outranks_a_slightly_changed_curve(before, after):
    def version(joint, slope):
        return profile(lambda X: joint * np.sign(X.a * X.b) + slope * X.c + X.d, X)

    verdict = compare(version(before, 0.1), version(after, 0.5))
    assert "c" in {check.feature for check in verdict.checks if check.status == "fail"}
    assert verdict.findings[0].feature in ("a", "b")
