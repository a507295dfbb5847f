"""Text, plots, reports, saved fits and exports."""
