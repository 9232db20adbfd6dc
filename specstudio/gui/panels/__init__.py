"""One folder for each panel of the rail, with a `panel` module that is imported on first use."""

PANELS = {
    "Data": "What did I load, is it read correctly, and which labels belong to which spectrum?",
    "Model": "How good is this polynomial model, at which pixel, for which kind of star?",
    "Fit": "What are this star's labels, and can I trust the fit?",
    "Phase": "Is each Cepheid spectrum at the right phase, and what Teff does that give it?",
    "Relations": "Which flux ratios do I accept?",
    "Thermometer": "What is Teff for these new spectra, and how well is it known?",
    "Synthesis": "Which spectra must be computed for a model, and what are this star's abundances?",
    "Explore": "How do my results compare, which stars stand out, and which do I keep?",
}


def panel_module(name: str) -> str:
    return f"{__name__}.{name.lower()}.panel"
