"""The spectra: which star each is of, its velocity, and the correlation peak behind that."""

from dataclasses import replace

import numpy as np

from specstudio.engine.spectra.correlation import Template, VelocityFlag, VelocitySettings
from specstudio.engine.spectra.velocity import Velocity
from specstudio.gui import dialogs
from specstudio.gui.panels.phase.star_tab import StarTab
from specstudio.gui.plots import Curve, Marker, Plot
from specstudio.gui.theme import Colour
from specstudio.gui.widgets.choice import Choice
from specstudio.gui.widgets.form import SettingsForm
from specstudio.gui.widgets.layout import STRETCH, boxed, button, column, row, settings_column, split
from specstudio.gui.widgets.messages import Messages
from specstudio.gui.widgets.recipe_button import RecipeButton
from specstudio.gui.widgets.table_view import TableView
from specstudio.gui.widgets.text import Readout, heading
from specstudio.io.tables import TABLE_FORMATS
from specstudio.io.templates import read_templates
from specstudio.project.catalogue import rows_for
from specstudio.project.cepheids import edits
from specstudio.project.cepheids.exports import velocity_recipe, velocity_table, write_velocities
from specstudio.project.cepheids.spectra import NO_STAR, matches, own_catalogue
from specstudio.project.cepheids.stars import STARS
from specstudio.project.velocities import correlation_of, set_velocity_setup, velocity_setup

HEADINGS = {
    "name": "Spectrum",
    "object": "Object",
    "star": "Star",
    "mjd": "MJD",
    "rv": "rv (km/s)",
    "e_rv": "±",
    "height": "Peak",
    "flags": "Flags",
}
FORMATS = {"mjd": ".3f", "rv": ".2f", "e_rv": ".2f", "height": ".2f"}
TYPE_POSITION = "RA and Dec can be typed at the lower left."
OWN, UNMATCHED, ALL = "This star's spectra", "Unmatched spectra", "All spectra"


class VelocitiesTab(StarTab):
    def build(self) -> None:
        self._selection = self.workspace.selection
        self.table = TableView(self._selection)
        self.scope = Choice([OWN, UNMATCHED, ALL], "Which spectra are listed.", letters=15)
        self.scope.chosen.connect(self._list)
        self.scope.chosen.connect(self.follow_selection)
        self.match_to = Choice(tip="The star that the selected spectra are of.", letters=10)
        self.match = button("Match selected to", self._match)
        self.peak = Plot(
            "Correlation peak", "Shift in the spectrum's own frame (km/s)", "Correlation", zoom_x_only=True
        )
        self.notes = Messages()
        measure = button("Measure all stars", lambda: self._measure(self.project.keys(STARS)), primary=True)
        measure_one = button(
            "This star", lambda: self._measure([self.state.key]), "Measure this star's spectra only."
        )
        self.form = SettingsForm(VelocitySettings())
        self.form.changed.connect(lambda: self._set_up(settings=self.form.last_valid))
        self.templates = Readout(lines=2, quiet=True)
        self.own_templates = button("My own…", self._ask_for_templates, "Spectra at rest, in a known medium.")
        self.paper_templates = button("The paper's", lambda: self._set_up(templates=()))
        side = settings_column(
            row(measure, measure_one),
            self.form,
            heading("Templates"),
            self.templates,
            row(self.own_templates, self.paper_templates),
            heading("Result"),
            row(button("Export…", self._export), RecipeButton(lambda: velocity_recipe(self.project))),
            self.notes,
        )
        side.setFixedWidth(250)
        listing = boxed(column(row(self.scope, STRETCH, self.match, self.match_to), (self.table, 1)))
        self.setLayout(row((split((listing, 1), (self.peak, 1), vertical=True), 1), side, margin=4))

    def redraw(self) -> None:
        state = self.state
        setup, stars = velocity_setup(self.project), self.project.items(STARS)
        self.form.set_value(setup.settings)
        names = ", ".join(template.name for template in setup.templates[:4])
        self.templates.setText(f"Yours: {names}" if names else "The paper's three, of 4800, 5800 and 6600 K.")
        self.paper_templates.setEnabled(bool(names))
        options = {star.name: key for key, star in stars.items()} | {"(no star)": NO_STAR, "(by name)": ""}
        self.match_to.set_options(options)
        if not self.same_star:
            self.match_to.set_value(self.state.key)
            if not len(state.rows):
                self.scope.set_value(ALL)
            elif self.previous and not len(self.previous.rows):
                self.scope.set_value(OWN)
        self._list()

    def _list(self) -> None:
        keys, scope = matches(self.project), self.scope.value()
        shown = {OWN: keys == self.state.key, UNMATCHED: keys == "", ALL: np.ones(len(keys), bool)}[scope]
        listed = velocity_table(self.project, own_catalogue(self.project)["id"][shown])
        # Among one star's spectra its names say nothing, and would push the flags out of sight.
        headings = {
            key: text for key, text in HEADINGS.items() if scope != OWN or key not in ("object", "star")
        }
        self.table.set_table(listed, headings=headings, formats=FORMATS)
        unmatched = np.count_nonzero(keys == "") * (scope == OWN)
        self.notes.info(
            "unmatched",
            f"{unmatched:,} spectra match no star." if unmatched else "",
            ("Show", self._show_unmatched),
        )

    def _show_unmatched(self) -> None:
        self.scope.setCurrentText(UNMATCHED)

    def follow_selection(self) -> None:
        listed = self.table.table["id"]
        chosen = listed[np.isin(listed, self._selection.ids)]
        spectrum = rows_for(self.project, (chosen if len(chosen) else listed)[:1])
        self.notes.clear("flags")
        self.cancel("peak")
        self.peak.set_labels(title="Correlation peak")
        self.peak.say("" if len(spectrum) else "No spectra are listed. Load them in the Data panel.")
        if len(spectrum):
            name = str(spectrum["name"][0])
            self.run(
                "peak",
                "Correlating",
                lambda _: correlation_of(self.project, spectrum),
                lambda found: self._draw_peak(name, found),
                optional=False,
                over=[self.peak],
            )

    def _draw_peak(self, name: str, found: Velocity) -> None:
        colour = Colour.BLUE if found.good_peak else Colour.RED
        correction = f"{found.correction:+.2f} km/s" if found.correction else "not needed"
        correction = "not known" if np.isnan(found.correction) else correction
        self.peak.set_labels(title=f"{name}: template {found.template}, barycentric correction {correction}")
        peak = Marker(x=found.shift, text=f"{found.shift:.2f} km/s", dashed=True)
        self.peak.draw({"correlation": Curve(found.lags, found.correlation, colour=colour), "peak": peak})
        remedy = [TYPE_POSITION] * (VelocityFlag.NO_BARYCENTRIC_CORRECTION in found.flags)
        self.notes.warning("flags", " ".join([*(flag.meaning for flag in found.flags), *remedy]))

    def _match(self) -> None:
        self.edit(
            edits.match_spectra, self.table.table["id"][self.table.selected_rows()], self.match_to.value()
        )

    def _measure(self, keys: list[str]) -> None:
        self.form.value()
        self.measure(keys)

    def _set_up(self, **changes: object) -> None:
        set_velocity_setup(self.project, replace(velocity_setup(self.project), **changes))  # type: ignore[arg-type]

    def _ask_for_templates(self) -> None:
        def read(_: object) -> tuple[Template, ...]:
            return tuple(template for path in paths for template in read_templates(path))

        if paths := dialogs.ask_files(self, "Choose templates"):
            self.run("templates", "Reading templates", read, lambda found: self._set_up(templates=found))

    def _export(self) -> None:
        self.export(
            "Export velocities",
            "velocities",
            TABLE_FORMATS,
            lambda path: write_velocities(path, self.project),
        )
