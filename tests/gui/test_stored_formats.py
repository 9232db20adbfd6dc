"""Files of each released format version keep opening. They hold simulated data; never rewrite them."""

import json

import numpy as np
import pytest

from specstudio.gui.panels import PANELS
from specstudio.io.models import read_model
from specstudio.io.relations import read_relations
from tests.stored_projects import STORED, old_project


@pytest.mark.parametrize(
    ("version", "name", "stale"),
    [
        (1, "project", []),
        (1, "every-shelf", ["Fit", "Relations", "Thermometer"]),
        (2, "cepheids", []),
        (2, "models", []),
    ],
)
def test_a_project_opens_with_its_results_as_current_as_they_were(app, tmp_path, version, name, stale):
    app.drop(old_project(tmp_path, name, version))
    if name != "cepheids":
        app.panel("Fit")
        app.tab("All stars")
    assert [panel for panel in PANELS if app.panel(panel).messages.text("stale")] == stale
    assert not app.window.messages.text("error")


@pytest.mark.parametrize("version", [1, 2])
def test_a_model_and_relation_tables_predict_as_they_did(version):
    folder = STORED / str(version)
    expected = json.loads((folder / "expected.json").read_text())
    flux = read_model(folder / "model.fits").predict(np.array(expected["labels"]))
    np.testing.assert_allclose(flux[0, ::40], expected["flux"], rtol=1e-6)
    for suffix in ("ecsv", "csv", "fits", "vot", "mrt"):
        relations = read_relations(folder / f"relations.{suffix}")
        np.testing.assert_allclose(relations.predict(np.array(expected["ratios"])), expected["teff"])
        assert len(relations.joint.modes) == expected.get("modes", 3)
