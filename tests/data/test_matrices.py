import numpy as np
import pytest
from numpy.testing import assert_allclose

from noansatz.data.readers.read import read

COVARIANCE = np.array([[1, 1, 0], [1, 4, 3], [0, 3, 9.0]])
FORMS = {
    "square": "1 1 0\n1 4 3\n0 3 9\n",
    "labelled": ",a,b,c\na,1,1,0\nb,1,4,3\nc,0,3,9\n",
    "numbered": ",0,1,2\n0,1,1,0\n1,1,4,3\n2,0,3,9\n",
    "flat": "3\n1\n1\n0\n1\n4\n3\n0\n3\n9\n",
    "entries": "i,j,cov\n1,1,1\n1,2,1\n1,3,0\n2,2,4\n2,3,3\n3,3,9\n",
    "entries at x": "30 30 1\n30 10 1\n30 20 0\n10 10 4\n10 20 3\n20 20 9\n",
}


@pytest.fixture
def with_errors(saved):
    return saved("x,y,error\n30,5,1\n10,6,2\n20,7,3\n")


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_matrix(saved, form):
    data = read(saved("x,y\n30,5\n10,6\n20,7\n"), covariance=saved(FORMS[form], "c.txt"))
    assert_allclose(data.covariance, COVARIANCE)


def test_errors_and_a_covariance_are_never_counted_twice(with_errors, refusal):
    assert "Is the matrix the total?" in refusal(with_errors, covariance=COVARIANCE)
    total = read(with_errors, covariance=COVARIANCE, matrix_of="total")
    assert_allclose(total.covariance, COVARIANCE)
    added = read(with_errors, extra_covariance=COVARIANCE)
    assert_allclose(added.covariance, COVARIANCE + np.diag([1, 4, 9]))


def test_a_covariance_in_other_units(with_errors, refusal):
    options = {"covariance": 1e6 * COVARIANCE, "matrix_of": "total"}
    assert "matrix_scale=1e-06" in refusal(with_errors, **options)
    assert_allclose(read(with_errors, **options, matrix_scale=1e-6).covariance, COVARIANCE)


def test_a_correlation_in_percent_follows_the_chosen_rows(with_errors):
    percent = [[100, 50, 0], [50, 100, 50], [0, 50, 100]]
    assert_allclose(
        read(with_errors, correlation=percent, rows="2-3").covariance, COVARIANCE[1:, 1:]
    )


def test_wrong_matrices(with_errors, refusal):
    assert "--matrix-start" in refusal(with_errors, correlation=np.eye(4))
    assert "2×2 matrix" in refusal(with_errors, correlation=np.eye(2))
    assert "where a correlation has 1" in refusal(with_errors, correlation=COVARIANCE)
    assert "no such file" in refusal(with_errors, correlation="gone.txt")


@pytest.mark.parametrize("x", [[2.5, 0.5, 1.5], [2003, 2001, 2002]])
def test_a_labelled_square_is_matched_by_x(saved, x):
    frame = pytest.importorskip("pandas").DataFrame(COVARIANCE, index=x, columns=x)
    frame = frame.sort_index().sort_index(axis=1)
    named = frame.rename_axis("x")
    texts = [frame.to_csv(), named.to_csv(), frame.rename(columns="at {}".format).to_csv()]
    for matrix in (frame, named, *(saved(text, f"{k}.csv") for k, text in enumerate(texts))):
        assert_allclose(read({"x": x, "y": [5, 6, 7]}, covariance=matrix).covariance, COVARIANCE)


def test_labels_that_may_not_be_x(saved, refusal):
    matrix = saved(",1,2,3\n1,1,1,0\n2,1,4,3\n3,0,3,9\n")
    points = {"x": [3, 1, 2], "y": [5, 6, 7]}
    assert "may number the rows" in refusal(points, covariance=matrix)
    assert_allclose(read(points, covariance=matrix, matrix_start=1).covariance, COVARIANCE)
    edges = saved(",0,10,20\n0,1,1,0\n10,1,4,3\n20,0,3,9\n")
    assert_allclose(read(points | {"x": [5, 15, 25]}, covariance=edges).covariance, COVARIANCE)
    assert "no row of its own" in refusal(points | {"x": [15, 5, 25]}, covariance=edges)
