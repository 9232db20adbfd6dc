import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specstudio.engine.errors import InputError
from specstudio.engine.table import DataTable
from specstudio.project.plotting.exploring import offered_values, subset_title
from specstudio.project.plotting.points import plotted
from specstudio.project.plotting.presets import next_steps, presets, with_column
from specstudio.project.plotting.spec import Along, PlotSpec
from specstudio.project.plotting.summary import summarise

NAN = np.nan
RESIDUALS = PlotSpec(Along("teff"), Along("fit_teff - teff"))


def table(**changes):
    columns = {
        "id": np.arange(10, 17),
        "name": list("abcdefg"),
        "star": ["A", "A", "A", "B", "B", "C", "D"],
        "teff": [5000, 5000, 5000, 6000, 6000, 4000, NAN],
        "logg": [4.0, 4, 4, 3, 3, 1, 2],
        "fit_teff": [5030.0, 4960, 9000, 6010, 6030, 4070, 5000],
        "e_fit_teff": [30.0, 40, 1, 10, 10, 50, 10],
        "fit_logg": [4.0, 4, 4, 3, 3, 1, 2],
        "e_fit_logg": [0.1] * 7,
        "fit_flagged": ["no", "no", "yes", "no", "no", "no", "no"],
        "fit_trained": ["no", "no", "no", "yes", "yes", "no", "no"],
    }
    return DataTable({name: np.array(it) for name, it in (columns | changes).items() if it is not None})


def summary_of(rows, spec=RESIDUALS):
    return summarise(rows, plotted(rows, spec))


def test_a_difference_is_summed_up_over_unflagged_unseen_stars_alone():
    found = summary_of(table())
    # Of +30, -40 and +70: the mean, sqrt(7400 / 3) and sqrt(5000 / 3).
    assert found.headline == "3 spectra of unseen stars: bias +20.0 K, rms 49.7 K, quoted error 40.8 K"
    assert "2 of stars that the model was trained or calibrated on (rms 22.4 K); 1 flagged" in found.remark
    assert "1 without a value" in found.remark
    assert found.worst.tolist() == [5, 1, 0, 4, 3]


def test_figures_of_training_stars_or_of_doubtful_ones_say_so():
    trained = summary_of(table(fit_trained=["yes"] * 7))
    assert trained.headline.startswith("5 spectra of training stars") and "flatter" in trained.remark
    unknown = summary_of(table(fit_trained=None))
    assert "unseen" not in unknown.headline and "may be among these" in unknown.remark
    assert summary_of(table(fit_flagged=["yes"] * 7)).headline.startswith("4 flagged spectra")


def test_one_wrong_label_is_counted_and_the_figures_without_it_are_given_too():
    miss = np.r_[np.tile([60.0, -40.0], 12), -18000]
    rows = DataTable({"id": np.arange(25), "name": np.full(25, "a"), "a": miss, "b": np.zeros(25)})
    spec = PlotSpec(Along("b"), Along("a - b"))
    assert summary_of(rows, spec).headline == (
        "25 spectra: bias −710, rms 3600. Without 1 outlier: bias +10.0, rms 51.0"
    )
    assert np.flatnonzero(plotted(rows, spec).off_scale).tolist() == [24]


def test_a_mean_leaves_flagged_spectra_out_and_stands_for_the_rest():
    plot = plotted(table(), PlotSpec(RESIDUALS.x, RESIDUALS.y, by="star"))
    assert (plot.x.values.tolist(), plot.y.values.tolist()) == ([5000, 6000, 4000], [-5, 20, 70])
    assert plot.ids_of([0]).tolist() == [10, 11] and plot.trained.tolist() == [False, True, False]
    assert plot.holding(np.array([14, 12])).tolist() == [False, True, False]
    scatter = plotted(table(), PlotSpec(Along("teff"), Along("fit_teff"), by="star", scatter=True))
    assert scatter.y.values == pytest.approx([70 / np.sqrt(2), 20 / np.sqrt(2)])
    assert scatter.ids_of([1]).tolist() == [13, 14]


def test_a_mean_has_a_category_only_if_its_spectra_agree():
    spec = PlotSpec(RESIDUALS.x, RESIDUALS.y, Along("night"), by="star")
    np.testing.assert_equal(plotted(table(night=list("1121223")), spec).colour.values, [0, NAN, 1])


def test_only_a_wild_flagged_point_is_off_the_scale():
    assert plotted(table(), RESIDUALS).off_scale.tolist() == [False, False, True, False, False, False]
    assert not plotted(table(fit_flagged=["no"] * 7), RESIDUALS).off_scale.any()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e30, 1e30) | st.sampled_from([NAN, np.inf, 4.2e18]), max_size=8),
    st.booleans(),
)
def test_a_histogram_counts_every_value_that_has_a_place(values, log):
    rows = DataTable({"id": np.arange(len(values)), "name": np.full(len(values), "a"), "v": np.array(values)})
    placed = sum(np.isfinite(value) and (value > 0 or not log) for value in values)
    if not placed:
        with pytest.raises(InputError):
            plotted(rows, PlotSpec(Along("v", log)))
        return
    plot = plotted(rows, PlotSpec(Along("v", log)))
    assert plot.counts(~plot.flagged).sum() == placed and np.all(np.diff(plot.edges) > 0)


def test_the_usual_plots_and_steps_are_offered():
    rows = table(snr=np.arange(7.0))
    assert presets(rows)["Fitted − known Teff"] == RESIDUALS
    assert next_steps(rows, PlotSpec(Along("teff"), Along("fit_teff"))) == {"Subtract known Teff": RESIDUALS}
    assert next_steps(rows, RESIDUALS) == {"Against S/N": PlotSpec(Along("snr"), RESIDUALS.y)}
    assert with_column(rows, RESIDUALS.y, "fit_logg") == Along("fit_logg - logg")
    assert RESIDUALS.within(rows.without("fit_teff")) is None


def test_a_filter_offers_round_values_and_a_name():
    offered = offered_values(DataTable({"logg": np.linspace(0.13, 4.87, 500)}), "logg")
    assert len(offered) > 10 and all(len(text) <= 3 and 0 <= float(text) <= 5 for text in offered)
    assert subset_title(table(), "logg < 3.5 and fit_flagged == no") == "unflagged giants"
