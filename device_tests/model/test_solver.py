import numpy as np
import pytest

from edge_cll.model.matrices import Sparse, solve_symmetric


@pytest.mark.parametrize("size", [1, 48, 49, 150])
def test_solving_by_strips_gives_numpys_solution(size):
    rng = np.random.default_rng(0)
    points, targets = rng.normal(size=(size, 8)), rng.normal(size=(size, 3))
    matrix = points @ points.T + 0.1 * np.eye(size)
    wanted = np.linalg.solve(matrix, targets)
    solution, _ = solve_symmetric(lambda own: matrix[own, own.start :], targets)
    assert solution == pytest.approx(wanted, abs=1e-9)


def test_a_sparse_matrix_gives_the_products_of_the_dense_one():
    sparse = Sparse.of([2, 0, 3], np.array([3, 0, -1, 1, 3]), np.arange(1, 6, dtype="f4"), 4)
    dense = np.array([[2, 0, 0, 1], [0, 0, 0, 0], [0, 4, 0, 5]])
    rows, others, weights = np.array([2, 1]), np.array([0, 2]), np.arange(6.0).reshape(3, 2)
    assert sparse.dense().tolist() == dense.tolist()
    assert sparse.products(rows, others).tolist() == (dense[rows] @ dense[others].T).tolist()
    assert sparse.weighted_sums(weights).tolist() == (dense.T @ weights).tolist()
