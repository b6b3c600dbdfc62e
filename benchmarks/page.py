"""The tables and curves of the book's performance page, from the measurements."""

import platform
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import joblib
import matplotlib as mpl
import pandas as pd

from nearkin.book.report.figures import PHONE, STYLE, add_legend, panels, plain_log
from nearkin.book.report.styles import method_style

FOLDER = Path(__file__).parents[1] / "chapters" / "reference" / "measured"
RESULTS = FOLDER / "results.csv"
_PEERS = {"scikit-learn KNN": "dashed", "faiss": "dotted"}


def _time(seconds: float) -> str:
    return f"{seconds:.3g}&nbsp;s" if seconds >= 0.9995 else f"{1000 * seconds:.3g}&nbsp;ms"


def _ratio(value: float) -> str:
    if value >= 10:
        return f"{int(value)}×"  # Rounded down, so that a near miss does not print as its floor.
    return f"{value:.{1 if value >= 0.95 else 2}f}×"


def _markdown(table: pd.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.shape[1], *table.fillna("").to_numpy()]
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def _details(rows: pd.DataFrame) -> str:
    columns = {
        "Work": rows["work"],
        "Speedup": rows["ratio"].map(_ratio, na_action="ignore"),
        "Time": rows["seconds"].map(_time),
        "Input": rows["data"].str.replace(" × ", "&nbsp;×&nbsp;"),
        "Fastest peer": rows["peer"],
        "Peak MB": rows["peak_mb"].map("{:.1f}".format),
    }
    return _markdown(pd.DataFrame(columns).dropna(axis=1, how="all"))


def _targets(rows: pd.DataFrame) -> str:
    summary = []
    for work, cases in rows.groupby("work", sort=False):
        ratios = cases["ratio"]
        span = " to ".join(dict.fromkeys(map(_ratio, (ratios.min(), ratios.max()))))
        targets = (
            f"{target:.3g}× ({(ratios >= target).sum()} of {len(cases)})" if target > 0 else ""
            for target in cases[["floor", "goal"]].iloc[0]
        )
        summary.append((work, span, *targets))
    missed = rows[rows["ratio"] < rows["floor"]]
    table = pd.DataFrame(
        summary, columns=["Work", "Speedup", "Floor (inputs that meet it)", "Goal"]
    )
    verdict = (
        f"These miss their floor:\n\n{_details(missed)}" if len(missed) else "No floor is missed.\n"
    )
    return f"{_markdown(table)}\n{verdict}"


@mpl.rc_context(STYLE)
def _draw_scaling(rows: pd.DataFrame) -> None:
    figure, axes = panels(2, height=2.4, phone_columns=1)
    for work, curve in rows.groupby("work", sort=False):
        style = method_style(work.split(",")[0])
        if work in _PEERS:
            style |= {"color": "gray", "linestyle": _PEERS[work]}
        axes[0].loglog(curve["size"], curve["seconds"], label=work, **style)
        if work not in _PEERS:  # Their memory is not traced.
            axes[1].loglog(curve["size"], curve["peak_mb"], **style)
    for ax, label in zip(axes, ("seconds", "peak MB"), strict=True):
        ax.set(xlabel="training rows", ylabel=label)
        plain_log(ax.xaxis)
        plain_log(ax.yaxis)
    add_legend(figure)
    figure.arrange(PHONE)  # One file serves every screen.
    figure.savefig(FOLDER / "scaling.svg", metadata={"Date": None})


def describe_machine() -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = dict(map(str.strip, line.split(":", 1)) for line in lines if ":" in line)
    vectors = "with" if "avx512f" in cpu.get("flags", "") else "without"
    names = ["numba", "numpy", "scipy", "scikit-learn", "faiss-cpu", "pykdtree"]
    names += ["scikit-learn-intelex"] if find_spec("sklearnex") else []
    (FOLDER / "machine.txt").write_text(
        f"Measured on {joblib.cpu_count()} cores of an {cpu.get('model name', platform.machine())} "
        f"{vectors} AVX-512, under {platform.system()} and Python {platform.python_version()}, "
        f"with {', '.join(f'{name} {version(name)}' for name in names)}.\n"
    )


def write_page(results: pd.DataFrame) -> None:
    results = results.assign(ratio=results["peer_seconds"] / results["seconds"])
    targets, others = (results[has] for has in (results["floor"].notna(), results["floor"].isna()))
    parts = {
        "targets": _targets(targets),
        "target_cases": _details(targets),
        "calls": _details(others[others["group"].isin(["interfaces", "options", "functions"])]),
        "commands": _details(others[others["group"].isin(["startup", "commands", "book"])]),
    }
    for name, text in parts.items():
        (FOLDER / f"{name}.txt").write_text(text)
    if (scaling := results["group"] == "scaling").any():
        _draw_scaling(results[scaling])
