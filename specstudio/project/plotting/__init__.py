"""Plots of columns, as far as they need no window: what is plotted, its points, and what to plot next."""
