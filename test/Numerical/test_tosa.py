"""Every TOSA operator against the specification's pseudocode, in one model for each family."""

import numpy as np
import pytest
from tosa_cases import FAMILIES, Draw
from tosa_model import Model


@pytest.mark.parametrize("family", FAMILIES)
def test_family(runner, family):
    with np.errstate(all="ignore"):
        cases = list(family(Draw(count=2)))
    Model(cases).check(runner)
