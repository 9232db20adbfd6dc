# Written by packaging/stub.py from the functions and their settings classes. Do not edit.
# ruff: noqa
# fmt: off
from typing import TYPE_CHECKING, Literal, Optional
from collections.abc import Sequence
from astropy.table import QTable
from astropy.units import Quantity

if TYPE_CHECKING:  # So that mypy follows these last: the modules import the version from here.
    from specstudio.api.cepheids import Tables
    from specstudio.api.psm import Iterable, ModelLike, Named, PathLike, PlanSettings
    from specstudio.api.spectra import Progress, SILENT, Spectra, TableLike
    from specstudio.api.synthesis import Wavelengths
    from specstudio.api.thermometer import RelationsLike
    from specstudio.engine.errors import InputError as InputError
    from specstudio.engine.psm.model import SpectralModel as SpectralModel
    from specstudio.engine.ratios.relations import RelationSet as RelationSet
    from specstudio.engine.spectra.resolution import Resolution as Resolution
    from specstudio.engine.spectra.spectrum import Spectrum as Spectrum, SpectrumInfo as SpectrumInfo, SpectrumStack as SpectrumStack
    from specstudio.io.interop import Any

__version__: str

def read_model(path: PathLike, *, model_name: str | None=None) -> SpectralModel:
    """Read a model from its FITS file, or from a project. `model_name` picks one of a project's."""

def read_relations(relations: RelationsLike, *, relation_set: str | None=None, numerator: str | None=None,
        denominator: str | None=None, width: str | None=None, coefficients: str | None=None, precision: str |
        None=None, accuracy: str | None=None, valid_range: str | None=None, set_resolution: float | None |
        Quantity=None, set_fwhm: float | None | Quantity=None, set_medium: Optional[Literal['air',
        'vacuum']]=None, set_target: str='teff') -> RelationSet:
    """A relation set, to look at or to apply many times. It takes what `apply_relations` does."""

def read_spectra(spectra: Spectra, *, labels: TableLike | None=None, progress: Progress=SILENT, wave_column:
        str | None=None, flux_column: str | None=None, error_column: str | None=None, unit:
        Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm', 'log10', 'ln']]=None, medium:
        Optional[Literal['air', 'vacuum']]=None, frame: Optional[Literal['topocentric', 'heliocentric',
        'barycentric', 'rest']]=None, resolving_power: float | None | Quantity=None, fwhm: float | None |
        Quantity=None, ra: float | None | Quantity=None, dec: float | None | Quantity=None, error_kind:
        Optional[Literal['sigma', 'variance', 'ivar', 'relative', 'snr']]=None, mask_column: str | None=None,
        mask_kind: Optional[Literal['zero_good', 'one_good']]=None, wave_file: str | None=None, ra_unit:
        Optional[Literal['deg', 'hours', 'rad']]=None, jd_offset: float | None | Quantity=None, name_labels:
        str | Sequence[str] | None=None, header_labels: str | Sequence[str] | None=None) -> list[Spectrum]:
    """Read spectra of any known format into memory. A bad file among good ones gives a warning."""

def to_specutils(spectrum: Spectrum | SpectrumStack) -> Any:
    """The flux has no unit, bad pixels are masked, and what is known about the spectrum is in `meta`."""

def export_columns(project: PathLike, *, mean_by: str='', output: PathLike | None=None, subset: str |
        None=None, where: str='') -> QTable:
    """A project's spectra with their labels and results. One that is out of date is left out, with a warning."""

def plan_models(labels: TableLike | None=None, *, count: int=PlanSettings.count, ranges: Named=(), where:
        str='', model: ModelLike | None=None, model_name: str | None=None, output: PathLike | None=None,
        progress: Progress=SILENT, strategy: Literal['conditioned', 'random']='conditioned', label_names: str
        | Sequence[str]='', seed: int=0) -> QTable:
    """Choose the label points at which to run a synthesis code."""

def synthesize_spectra(points: TableLike | None=None, *, ranges: Wavelengths, output: PathLike, label_names:
        str='', label_ranges: str='', choose: bool=False, progress: Progress=SILENT, resolving_power: float |
        None | Quantity=None, fwhm: float | None | Quantity=None, line_list: str | None=None, atmospheres: str
        | None=None, vturb: float | Quantity=1.5, command: str | None=None, code_medium:
        Optional[Literal['air', 'vacuum']]=None, code_version: str='', time_limit: float | Quantity=900.0,
        target_error: float | None | Quantity=None, most_points: int=200, check_points: int=12, workers: int |
        None=None, scheduler: str | None=None) -> QTable:
    """Compute a spectrum for each point, and write them as a stack with its labels. A rerun resumes."""

def import_grid(paths: PathLike | Sequence[PathLike], *, output: PathLike, ranges: Wavelengths=(), where:
        str='', progress: Progress=SILENT, name_pattern: str | None=None, label_names: str | Sequence[str]='',
        medium: Optional[Literal['air', 'vacuum']]=None, own_resolution: float | None | Quantity=None,
        resolving_power: float | None | Quantity=None, fwhm: float | None | Quantity=None) -> QTable:
    """Write a grid that was computed elsewhere as a stack, from which a model can be built."""

def build_model(spectra: Spectra, *, labels: TableLike | None=None, label_window: Iterable[str]=(),
        label_window_file: PathLike | None=None, output: PathLike | None=None, star_table: PathLike |
        None=None, progress: Progress=SILENT, method: Literal['auto', 'paper']='auto', label_names: str |
        Sequence[str]='', order: int=2, raised_labels: str | Sequence[str]='', raised_order: int=3, first: int
        | None=None, max_order: int=7, max_terms: int | None=None, folds: int=10, flatten: Literal['auto',
        'always', 'never']='auto', drop_doubtful: bool=True, subset: str | None=None, where: str='',
        wave_column: str | None=None, flux_column: str | None=None, error_column: str | None=None, unit:
        Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm', 'log10', 'ln']]=None, medium:
        Optional[Literal['air', 'vacuum']]=None, frame: Optional[Literal['topocentric', 'heliocentric',
        'barycentric', 'rest']]=None, resolving_power: float | None | Quantity=None, fwhm: float | None |
        Quantity=None, ra: float | None | Quantity=None, dec: float | None | Quantity=None, error_kind:
        Optional[Literal['sigma', 'variance', 'ivar', 'relative', 'snr']]=None, mask_column: str | None=None,
        mask_kind: Optional[Literal['zero_good', 'one_good']]=None, wave_file: str | None=None, ra_unit:
        Optional[Literal['deg', 'hours', 'rad']]=None, jd_offset: float | None | Quantity=None, name_labels:
        str | Sequence[str] | None=None, header_labels: str | Sequence[str] | None=None) -> SpectralModel:
    """Build a polynomial spectral model from labelled spectra (Rix et al. 2016)."""

def validate_model(model: ModelLike, spectra: Spectra, *, labels: TableLike | None=None, model_name: str |
        None=None, unseen: bool=False, output: PathLike | None=None, progress: Progress=SILENT, subset: str |
        None=None, where: str='', wave_column: str | None=None, flux_column: str | None=None, error_column:
        str | None=None, unit: Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm', 'log10', 'ln']]=None,
        medium: Optional[Literal['air', 'vacuum']]=None, frame: Optional[Literal['topocentric',
        'heliocentric', 'barycentric', 'rest']]=None, resolving_power: float | None | Quantity=None, fwhm:
        float | None | Quantity=None, ra: float | None | Quantity=None, dec: float | None | Quantity=None,
        error_kind: Optional[Literal['sigma', 'variance', 'ivar', 'relative', 'snr']]=None, mask_column: str |
        None=None, mask_kind: Optional[Literal['zero_good', 'one_good']]=None, wave_file: str | None=None,
        ra_unit: Optional[Literal['deg', 'hours', 'rad']]=None, jd_offset: float | None | Quantity=None,
        name_labels: str | Sequence[str] | None=None, header_labels: str | Sequence[str] | None=None) -> dict[str, Any]:
    """Measure a model's flux error on labelled spectra, and how well it recovers their labels."""

def calibrate_model(model: ModelLike, spectra: Spectra, *, labels: TableLike | None=None, model_name: str |
        None=None, mask: Wavelengths=(), window: Wavelengths=(), output: PathLike | None=None, star_table:
        PathLike | None=None, progress: Progress=SILENT, subset: str | None=None, where: str='', wave_column:
        str | None=None, flux_column: str | None=None, error_column: str | None=None, unit:
        Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm', 'log10', 'ln']]=None, medium:
        Optional[Literal['air', 'vacuum']]=None, frame: Optional[Literal['topocentric', 'heliocentric',
        'barycentric', 'rest']]=None, resolving_power: float | None | Quantity=None, fwhm: float | None |
        Quantity=None, ra: float | None | Quantity=None, dec: float | None | Quantity=None, error_kind:
        Optional[Literal['sigma', 'variance', 'ivar', 'relative', 'snr']]=None, mask_column: str | None=None,
        mask_kind: Optional[Literal['zero_good', 'one_good']]=None, wave_file: str | None=None, ra_unit:
        Optional[Literal['deg', 'hours', 'rad']]=None, jd_offset: float | None | Quantity=None, name_labels:
        str | Sequence[str] | None=None, header_labels: str | Sequence[str] | None=None) -> SpectralModel:
    """Calibrate a model on observed stars, from one to thousands, of which some or all labels are known."""

def fit_spectra(model: ModelLike | Sequence[ModelLike], spectra: Spectra, *, labels: TableLike | None=None,
        model_name: Iterable[str] | str=(), fix: Named=(), bound: Named=(), prior: Named=(), mask:
        Wavelengths=(), window: Wavelengths=(), window_file: PathLike | None=None, rest_mask: Wavelengths=(),
        mask_file: PathLike | None=None, label_window: Iterable[str]=(), label_window_file: PathLike |
        None=None, save_fits: PathLike | None=None, output: PathLike | None=None, processes: bool=True,
        progress: Progress=SILENT, nuisance: Literal['all', 'none']='all', fit_continuum: bool=True,
        continuum_order: int | None=None, rotation: bool=False, group_by: str='', clip: float | Quantity=6.0,
        model_error: Literal['auto', 'weight', 'propagate', 'ignore']='auto', poor_fit: float | None |
        Quantity=None, max_iterations: int=100, workers: int | None=None, scheduler: str | None=None, subset:
        str | None=None, where: str='', wave_column: str | None=None, flux_column: str | None=None,
        error_column: str | None=None, unit: Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm',
        'log10', 'ln']]=None, medium: Optional[Literal['air', 'vacuum']]=None, frame:
        Optional[Literal['topocentric', 'heliocentric', 'barycentric', 'rest']]=None, resolving_power: float |
        None | Quantity=None, fwhm: float | None | Quantity=None, ra: float | None | Quantity=None, dec: float
        | None | Quantity=None, error_kind: Optional[Literal['sigma', 'variance', 'ivar', 'relative',
        'snr']]=None, mask_column: str | None=None, mask_kind: Optional[Literal['zero_good',
        'one_good']]=None, wave_file: str | None=None, ra_unit: Optional[Literal['deg', 'hours', 'rad']]=None,
        jd_offset: float | None | Quantity=None, name_labels: str | Sequence[str] | None=None, header_labels:
        str | Sequence[str] | None=None) -> QTable:
    """Fit the labels of spectra."""

def measure_velocities(spectra: Spectra, *, labels: TableLike | None=None, templates: PathLike | None=None,
        output: PathLike | None=None, processes: bool=True, progress: Progress=SILENT, max_velocity: float |
        Quantity=600.0, mask_tellurics: bool=True, mask_balmer: bool=True, workers: int | None=None,
        scheduler: str | None=None, subset: str | None=None, where: str='', wave_column: str | None=None,
        flux_column: str | None=None, error_column: str | None=None, unit: Optional[Literal['angstrom', 'nm',
        'micron', 'm', '1/cm', 'log10', 'ln']]=None, medium: Optional[Literal['air', 'vacuum']]=None, frame:
        Optional[Literal['topocentric', 'heliocentric', 'barycentric', 'rest']]=None, resolving_power: float |
        None | Quantity=None, fwhm: float | None | Quantity=None, ra: float | None | Quantity=None, dec: float
        | None | Quantity=None, error_kind: Optional[Literal['sigma', 'variance', 'ivar', 'relative',
        'snr']]=None, mask_column: str | None=None, mask_kind: Optional[Literal['zero_good',
        'one_good']]=None, wave_file: str | None=None, ra_unit: Optional[Literal['deg', 'hours', 'rad']]=None,
        jd_offset: float | None | Quantity=None, name_labels: str | Sequence[str] | None=None, header_labels:
        str | Sequence[str] | None=None) -> QTable:
    """Measure barycentric velocities by cross-correlation."""

def find_period(series: Tables, *, star: str | None=None, output: PathLike | None=None) -> QTable:
    """Find a Cepheid's period from its velocities and V and K magnitudes, with no hint."""

def solve_cepheids(tables: PathLike | Sequence[PathLike], *, where: str='', output: PathLike | None=None,
        progress: Progress=SILENT, p_factor: float | None | Quantity=None, e_p_factor: float | None |
        Quantity=None, mass: float | Quantity=6.0, shock_weight: float | Quantity=0.5, shock_from: float |
        Quantity=0.8, max_shift: float | Quantity=0.08, bootstrap: int=300) -> QTable:
    """Find the period, distance, radius and Teff of many Cepheids."""

def solve_irsb(series: Tables, *, star: str | None=None, output: PathLike | None=None, period: float | None |
        Quantity=None, epoch: float | None | Quantity=None, ebv: float | None | Quantity=None, feh: float |
        None | Quantity=None, ra: float | None | Quantity=None, dec: float | None | Quantity=None, e_ebv:
        float | Quantity=0.03, period_change: float | Quantity=0.0, follow_wander: bool=True,
        velocity_template: bool=True, check_period: bool=True, p_factor: float | None | Quantity=None,
        e_p_factor: float | None | Quantity=None, mass: float | Quantity=6.0, shock_weight: float |
        Quantity=0.5, shock_from: float | Quantity=0.8, max_shift: float | Quantity=0.08, bootstrap: int=300) -> QTable:
    """Find a Cepheid's distance, radius and Teff by the infrared surface brightness method."""

def rephase(series: Tables, velocities: TableLike | None=None, *, star: str | None=None, teff_curve: TableLike
        | None=None, output: PathLike | None=None, period: float | None | Quantity=None, epoch: float | None |
        Quantity=None, ebv: float | None | Quantity=None, feh: float | None | Quantity=None, ra: float | None
        | Quantity=None, dec: float | None | Quantity=None, e_ebv: float | Quantity=0.03, period_change: float
        | Quantity=0.0, follow_wander: bool=True, velocity_template: bool=True, check_period: bool=True,
        season_gap: float | Quantity=90.0, max_error: float | Quantity=0.03, usual_offset: float |
        Quantity=2.5, p_factor: float | None | Quantity=None, e_p_factor: float | None | Quantity=None, mass:
        float | Quantity=6.0, shock_weight: float | Quantity=0.5, shock_from: float | Quantity=0.8, max_shift:
        float | Quantity=0.08, bootstrap: int=300) -> QTable:
    """Shift each season of spectra onto a Cepheid's velocity curve."""

def search_relations(spectra: Spectra, *, labels: TableLike | None=None, output: PathLike | None=None,
        progress: Progress=SILENT, subset: str | None=None, where: str='', target: str='teff', method:
        Literal['auto', 'paper']='auto', min_rho: float | Quantity=0.93, min_excursion: float | Quantity=0.15,
        max_precision: float | None | Quantity=None, min_precision_ratio: float | Quantity=3.0, teff_term:
        bool=False, ranges: str='', window_pixels: int=5, max_separation: int=30, min_coverage: float |
        Quantity=0.1, train_fraction: float | Quantity=0.7, max_clipped: int=5, clip_sigma: float |
        Quantity=3.0, seed: int=0, keep: Literal['accepted', 'unrejected', 'all']='unrejected', keep_ranges:
        str='', folds: bool=True, wave_column: str | None=None, flux_column: str | None=None, error_column:
        str | None=None, unit: Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm', 'log10', 'ln']]=None,
        medium: Optional[Literal['air', 'vacuum']]=None, frame: Optional[Literal['topocentric',
        'heliocentric', 'barycentric', 'rest']]=None, resolving_power: float | None | Quantity=None, fwhm:
        float | None | Quantity=None, ra: float | None | Quantity=None, dec: float | None | Quantity=None,
        error_kind: Optional[Literal['sigma', 'variance', 'ivar', 'relative', 'snr']]=None, mask_column: str |
        None=None, mask_kind: Optional[Literal['zero_good', 'one_good']]=None, wave_file: str | None=None,
        ra_unit: Optional[Literal['deg', 'hours', 'rad']]=None, jd_offset: float | None | Quantity=None,
        name_labels: str | Sequence[str] | None=None, header_labels: str | Sequence[str] | None=None,
        train_resolving_power: float | Quantity=5000.0, train_fwhm: float | None | Quantity=None,
        train_remove_cosmic_rays: bool=True, train_mask_tellurics: bool=False, train_wave_min: float |
        Quantity=3800.0, train_wave_max: float | Quantity=8704.9, train_log_step: float | None |
        Quantity=None) -> QTable:
    """Search labelled spectra for independent flux ratios that predict labels (Lemasle et al. 2020)."""

def apply_relations(relations: RelationsLike, spectra: Spectra, *, labels: TableLike | None=None, output:
        PathLike | None=None, relation_set: str | None=None, templates: PathLike | None=None, processes:
        bool=True, progress: Progress=SILENT, combine: Optional[Literal['covariance', 'median', 'best']]=None,
        best_n: int=20, rv: float | None | Quantity=None, teff: float | None | Quantity=None, mask_tellurics:
        bool=True, remove_cosmic_rays: bool=True, wave_column: str | None=None, flux_column: str | None=None,
        error_column: str | None=None, unit: Optional[Literal['angstrom', 'nm', 'micron', 'm', '1/cm',
        'log10', 'ln']]=None, medium: Optional[Literal['air', 'vacuum']]=None, frame:
        Optional[Literal['topocentric', 'heliocentric', 'barycentric', 'rest']]=None, resolving_power: float |
        None | Quantity=None, fwhm: float | None | Quantity=None, ra: float | None | Quantity=None, dec: float
        | None | Quantity=None, error_kind: Optional[Literal['sigma', 'variance', 'ivar', 'relative',
        'snr']]=None, mask_column: str | None=None, mask_kind: Optional[Literal['zero_good',
        'one_good']]=None, wave_file: str | None=None, ra_unit: Optional[Literal['deg', 'hours', 'rad']]=None,
        jd_offset: float | None | Quantity=None, name_labels: str | Sequence[str] | None=None, header_labels:
        str | Sequence[str] | None=None, workers: int | None=None, scheduler: str | None=None, numerator: str
        | None=None, denominator: str | None=None, width: str | None=None, coefficients: str | None=None,
        precision: str | None=None, accuracy: str | None=None, valid_range: str | None=None, set_resolution:
        float | None | Quantity=None, set_fwhm: float | None | Quantity=None, set_medium:
        Optional[Literal['air', 'vacuum']]=None, set_target: str='teff', subset: str | None=None, where:
        str='') -> QTable:
    """Measure Teff, log g and [Fe/H], or whichever labels the relations give, in raw spectra."""
