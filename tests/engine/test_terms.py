import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.terms import Derivatives, Monomials, all_terms, check_size, count_terms, term_name


def test_counts_are_the_papers():
    assert [count_terms(n, 2) for n in (19, 20, 40)] == [210, 231, 861]


@given(st.integers(1, 5), st.integers(1, 3), st.integers(0, 5), st.integers(0, 5))
def test_terms_are_distinct_and_as_many_as_counted(n_labels, order, n_raised, raised_order):
    raised = list(range(min(n_raised, n_labels)))
    terms = all_terms(n_labels, order, raised, raised_order)
    assert (
        len(np.unique(terms, axis=0)) == len(terms) == count_terms(n_labels, order, len(raised), raised_order)
    )
    assert not terms[terms.sum(axis=1) > order][:, len(raised) :].any()


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 100))
def test_values_and_derivatives_match_plain_powers(n_labels, order, seed):
    random, terms = np.random.default_rng(seed), all_terms(n_labels, order)
    points, coefficients = random.normal(size=(3, n_labels)), random.normal(size=(len(terms), 3))

    def plain(at):
        return np.prod(at[:, None] ** terms, axis=2)

    slopes = np.stack([plain(points + 1e-20j * step).imag / 1e-20 for step in np.eye(n_labels)], axis=1)
    derivatives = Derivatives(terms)
    assert np.allclose(Monomials(terms)(points), plain(points))
    assert np.allclose(derivatives.dense(points), slopes)
    assert np.allclose(derivatives.jacobian(points, derivatives.arrange(coefficients)), slopes @ coefficients)
    assert np.allclose(
        derivatives.of_sum(points, coefficients.T), np.einsum("rlt,tr->rl", slopes, coefficients)
    )


def test_too_large_a_polynomial_is_refused_before_it_is_listed():
    with pytest.raises(InputError, match="limit is 5,000"):
        all_terms(100, 12)
    with pytest.raises(InputError, match="coefficients"):
        check_size(4000, 100_000)


def test_term_names():
    assert [term_name(term, "ab") for term in all_terms(2, 2)] == ["1", "a", "b", "a^2", "a*b", "b^2"]
