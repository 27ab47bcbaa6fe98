"""The figures of the automatic evaluation."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from generation.models import Study
from generation.presentation.figures import COLOURS, INK, Plot
from generation.presentation.names import Names
from generation.results.coverage import CoverageTable
from generation.tasks.calibration import baseline_entropies


def generation_plots(study: Study, tables: Sequence[CoverageTable]) -> dict[str, Plot]:
    if not tables:
        return {}
    return {
        "entropy": lambda figure: _plot_entropy(figure, study),
        "coverage-perplexity": lambda figure: _plot_perplexity(figure, tables, Names(study.display_names)),
    }


def _plot_entropy(figure: Figure, study: Study) -> None:
    """The paper's Figure 1."""
    figure.set_size_inches(5.5, 3.2)
    axes = figure.add_subplot(xlabel="Threshold τ (nats)", ylabel="Baseline steps above τ (%)", ylim=(0, 100))
    for model, colour in zip(study.language_models.all(), cycle(COLOURS)):
        entropies = np.sort(baseline_entropies(model))
        if not len(entropies):
            continue
        taus = np.linspace(0, max(np.quantile(entropies, 0.99), model.tau or 0), 200)
        above = 100 * (1 - np.searchsorted(entropies, taus, side="right") / len(entropies))
        name = Names(study.display_names).of("model", model.name)
        axes.plot(taus, above, color=colour, label=name + (f", τ = {model.tau:.2f}" if model.tau else ""))
        if model.tau is not None:
            axes.plot(model.tau, 100 * np.mean(entropies > model.tau), "o", color=colour)
    if axes.lines:
        axes.legend()


def _plot_perplexity(figure: Figure, tables: Sequence[CoverageTable], names: Names) -> None:
    decodings = list(dict.fromkeys(row.condition.decoding for table in tables for row in table.rows))
    variants = list(dict.fromkeys(row.condition.variant for table in tables for row in table.rows))
    figure.set_size_inches(1.7 + 3.8 * len(decodings), 3 * len(tables))
    grid = figure.subplots(len(tables), len(decodings), squeeze=False)
    legend = {}
    for table, panels in zip(tables, grid, strict=True):
        for decoding, axes in zip(decodings, panels, strict=True):
            title = f"{names.home(table.model, table.task)}, {decoding}"
            axes.set(title=title, xlabel="Perplexity", ylabel="Token coverage")
            for variant, colour, marker in zip(variants, cycle([INK, *COLOURS]), cycle("*osD^vP")):
                rows = [r for r in table.rows if (r.condition.decoding, r.condition.variant) == (decoding, variant)]
                rows.sort(key=lambda row: row.condition.intensity or 0)
                points = [
                    (r.perplexity, r.token_coverage, r.condition.strength) for r in rows if r.token_coverage is not None
                ]
                for x, y, strength in points:
                    axes.annotate(strength, (x, y), (4, -3), textcoords="offset points", fontsize=6.5, color=colour)
                line = axes.plot([p[0] for p in points], [p[1] for p in points], color=colour, marker=marker, lw=0.8)
                legend[variant or "baseline"] = line[0]
            if axes.dataLim.x1 > 10 * axes.dataLim.x0 > 0:  # the uniform prior can be thousands of times worse
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:g}")
            axes.margins(0.12)
    figure.legend(list(legend.values()), list(legend), loc="outside right upper")
