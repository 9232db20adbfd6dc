"""What computing spectra needs besides the radiative transfer, and the choice of what to compute."""
