"""The training curves of replicas."""

from matplotlib.figure import Figure

from noansatz.data.errors import InputError
from noansatz.output.figures import CURVE_COLOUR, DATA_COLOURS, new_figure, save_figure, styled
from noansatz.output.files import FilePath
from noansatz.results.solution import Diagnostics
from noansatz.results.training_record import TrainingRecord

_MOST_CURVES = 30


def plot_training(diagnostics: Diagnostics, path: FilePath | None = None) -> Figure:
    """χ² per point against the epoch, with the place where each replica was kept."""
    record = diagnostics.record
    if not isinstance(record, TrainingRecord):
        raise InputError(f"training curves come from replicas, not from {diagnostics.method!r}")
    figure = new_figure()
    axes = styled(figure.subplots())
    for name, colour in {"training": CURVE_COLOUR, "validation": DATA_COLOURS[1]}.items():
        curves = getattr(record, name)[:_MOST_CURVES].T
        axes.plot(record.epochs, curves, color=colour, alpha=0.35, linewidth=0.8)
        axes.plot([], [], color=colour, label=name)
    kept = record.kept_epoch[:_MOST_CURVES], record.kept_validation[:_MOST_CURVES]
    axes.plot(*kept, ".", color=DATA_COLOURS[0], label="kept")
    axes.set(xscale="log", yscale="log", xlabel="epoch", ylabel="χ² per point of pseudo-data")
    axes.set_title(f"Replicas trained by {record.optimiser}")
    axes.legend(frameon=False)
    return save_figure(figure, path)
