"""The command line, and what executes and illustrates the book."""

import lazy_loader

_MODULES = {
    "book.report.claims": ["Claim"],
    "book.report.explorer": ["Explorer"],
    "book.report.figures": ["add_legend", "panels", "plain_log", "thumbnail"],
    "book.report.maps": ["draw_ball", "draw_classes", "plot_decisions"],
    "book.report.page": ["Report"],
    "book.report.plots": [
        "plot_bars",
        "plot_curves",
        "plot_heatmap",
        "plot_intervals",
        "plot_points",
    ],
    "book.report.sentences": [
        *("counted", "describe_folds", "describe_gain"),
        *("listing", "named_tables", "standing"),
    ],
    "book.report.styles": ["method_style"],
    "book.report.text": ["column_label"],
    "study.extras": ["describe_extras", "load_extras", "sweep_extras"],
    "study.intervals": ["Interval", "central_interval", "corrected_interval", "mean_interval"],
    "study.selection.helpers": ["share_out"],
    "study.stats.paired": ["clear_sign", "mean_gain", "mean_table", "paired", "rerun_means"],
    "study.stats.verdicts": ["beats", "gain_over_tables", "most", "nearly_all", "outcomes"],
}

# Loaded on first use, so that the command line starts without matplotlib or IPython.
__getattr__, __dir__, __all__ = lazy_loader.attach("nearkin", submod_attrs=_MODULES)
