"""What each relation says of a star, once its known error for that kind of star is taken out.

A relation turns one ratio r into one label by a curve p, so it errs wherever the other labels differ from
those of its usual training star. The joint model knows the ratio m that it expects of the fitted star, and

    corrected = result + p(r) - p(m).

These are the joint fit's residuals in the label's unit. They are not independent measurements.
"""

import numpy as np

from specstudio.engine.arrays import Floats
from specstudio.engine.label_text import label_title
from specstudio.engine.ratios.combine import Combination, chosen_combination
from specstudio.engine.ratios.estimate import Estimate, Use
from specstudio.engine.ratios.number_text import amount
from specstudio.engine.ratios.relations import RelationSet


def corrected_values(relations: RelationSet, estimate: Estimate, asked: Combination | None) -> Floats | None:
    """NaN for the relations of other labels. None if the result is a median, which corrects nothing."""
    model = relations.joint
    if model is None or chosen_combination(relations, asked) != Combination.COVARIANCE:
        return None
    star = model.space.coordinates(np.array([[estimate.fitted[name][0] for name in model.labels]]))
    expected = model.coefficients @ model.space.terms(star)[0]
    if model.of_values:
        residuals = estimate.predictions - expected
    else:
        # A term in Teff is the same in both.
        own, modelled = relations.predict(np.array([estimate.ratios.values, np.exp(expected)]), np.zeros(2))
        residuals = own - modelled
    return np.where(relations.predicts == relations.target, estimate.value + residuals, np.nan)


def explain_correction(relations: RelationSet, estimate: Estimate, corrected: Floats) -> str:
    rows = (estimate.use == Use.USED) & np.isfinite(corrected)
    if relations.joint is None or not rows.any():
        return ""
    offset = float(np.median(estimate.predictions[rows])) - estimate.value
    others = " and ".join(label_title(name) for name in relations.joint.labels if name != relations.target)
    size = amount(abs(offset), relations.unit, rough=True)
    return (
        f"Alone, relations read {size} {'low' if offset < 0 else 'high'} here"
        + f": one ratio cannot tell {label_title(relations.target)} from {others}" * bool(others)
        + ". The points are corrected by the joint fit."
    )
