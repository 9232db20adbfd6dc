"""What may be wrong with a measurement by flux ratios."""

from specstudio.engine.flags import Flag


class RatioFlag(Flag):
    TOO_HOT = "too_hot", "The star is hotter than the set allows."
    TOO_COOL = "too_cool", "The star is cooler than the set allows."
    METAL_POOR = "metal_poor", "The star is more metal-poor than the set allows."
    BROAD_LINES = "broad_lines", "Its lines are broad: a fast rotator, a binary, or an overstated resolution."
    WEAK_LINES = "weak_lines", "Its lines are far weaker than any training star's. It may be no normal star."
    EMISSION = "emission", "It has Hα in emission."
    RELATIONS_DISAGREE = "relations_disagree", "Its ratios fit worse than those of the training stars."
    RATIOS_OUT_OF_RANGE = "ratios_out_of_range", "Over a quarter of the ratios lie outside their ranges."
    TEFF_OUT_OF_RANGE = "teff_out_of_range", "Its Teff is outside the set's range."
    LOGG_OUT_OF_RANGE = "logg_out_of_range", "Its log g is outside the set's range."
    FEH_OUT_OF_RANGE = "feh_out_of_range", "Its [Fe/H] is outside the set's range."
    LABEL_OUT_OF_RANGE = "label_out_of_range", "The result is outside the set's range."
    FEW_RELATIONS = "few_relations", "The result rests on few relations."
    RESOLUTION_FROM_LINES = (
        "resolution_from_lines",
        "The resolution is not stated, but the lines are too sharp for it to matter.",
        True,
    )
    TEFF_MEASURED = "teff_measured", "The relations need a Teff, which the built-in set has measured.", True

    @classmethod
    def out_of_range(cls, label: str) -> "RatioFlag":
        return next(iter(cls.among(f"{label}_out_of_range")), cls.LABEL_OUT_OF_RANGE)
