"""Computing spectra: with which code, at which points, and what becomes of them in a project."""
