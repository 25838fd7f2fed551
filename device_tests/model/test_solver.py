import numpy as np
import pytest

from edge_cll.arrays import solve_in_place


@pytest.mark.parametrize("size", [1, 16, 17, 50])
def test_solving_by_blocks_gives_numpys_solution(size):
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(size, 8)), rng.normal(size=(size, 3))
    matrix = points @ points.T + 0.1 * np.eye(size)
    wanted = np.linalg.solve(matrix, targets)
    assert solve_in_place(matrix, targets, block=16) == pytest.approx(wanted, abs=1e-9)
