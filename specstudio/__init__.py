"""Polynomial spectral models and flux-ratio thermometers for stellar spectra."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Each name's module, imported on first use so that `import specstudio` costs nothing.
_PUBLIC = {
    "InputError": "engine.errors",
    "Spectrum": "engine.spectra.spectrum",
    "SpectrumInfo": "engine.spectra.spectrum",
    "SpectrumStack": "engine.spectra.spectrum",
    "Resolution": "engine.spectra.resolution",
    "SpectralModel": "engine.psm.model",
    "RelationSet": "engine.ratios.relations",
    "read_model": "api.psm",
    "read_relations": "api.thermometer",
    "read_spectra": "api.spectra",
    "to_specutils": "api.spectra",
    "export_columns": "api.columns",
    "plan_models": "api.psm",
    "synthesize_spectra": "api.synthesis",
    "import_grid": "api.synthesis",
    "build_model": "api.psm",
    "validate_model": "api.psm",
    "calibrate_model": "api.psm",
    "fit_spectra": "api.psm",
    "measure_velocities": "api.velocities",
    "find_period": "api.cepheids",
    "solve_cepheids": "api.cepheids",
    "solve_irsb": "api.cepheids",
    "rephase": "api.cepheids",
    "search_relations": "api.relations",
    "apply_relations": "api.thermometer",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'specstudio' has no attribute '{name}'")
    return getattr(import_module(f"specstudio.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
