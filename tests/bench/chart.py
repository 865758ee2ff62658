"""Draws speed-ups from the TSV of `cargo xtask bench`, as SVG.

    python3 tests/bench/chart.py results.tsv "NVIDIA H200" > docs/algorithms.svg
    python3 tests/bench/chart.py results.tsv "NVIDIA H200" --products > docs/products.svg
"""

import argparse
import csv
from html import escape
from pathlib import Path

CASES: tuple[str, ...] = (
    "sum/2^28",
    "scan/2^28",
    "sort/2^28",
    "sort-pairs/2^28",
    "sort-f32/2^28",
    "sort-rows/64x128256",
    "select/2^28",
    "histogram/2^28",
    "topk/10000x32768/k32",
    "topk/10000x32768/k128",
    "topk/65536x4096/k32",
    "topk/65536x4096/k128",
)
WIDTH: int = 760
LABEL_WIDTH: int = 180
PEER_BAR: int = 330
TOP: int = 40
ROW: int = 40
PRODUCT_ROW: int = 15
OURS: str = "#b7410e"
PEER: str = "#9aa0a6"


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def bar(y: int, width: float, colour: str, label: str) -> str:
    shape = f'<rect x="{LABEL_WIDTH}" y="{y}" width="{width:.1f}" height="14" fill="{colour}"/>'
    return shape + text(LABEL_WIDTH + width + 6, y + 11, label)


def draw_case(y: int, row: dict[str, str]) -> str:
    """The slower side has a bar of full length."""
    ours, peer = float(row["ours_ms"]), float(row["peer_ms"])
    scale = PEER_BAR / max(ours, peer)
    return (
        text(LABEL_WIDTH - 10, y + 19, row["case"], ' text-anchor="end"')
        + bar(y, ours * scale, OURS, f"ptxkit {ours:.3f} ms, {peer / ours:.2f}× as fast")
        + bar(y + 15, peer * scale, PEER, f"{row['peer']} {peer:.3f} ms")
    )


def draw_products(rows: list[dict[str, str]]) -> list[str]:
    """Each bar starts at 1.0×, and the worst shape comes first."""
    middle, scale, most = LABEL_WIDTH + 150, 500, 1.7
    parts = []
    for index, row in enumerate(sorted(rows, key=lambda row: float(row["speedup"]))):
        y, speedup = TOP + PRODUCT_ROW * index, float(row["speedup"])
        left, right = sorted((middle, middle + scale * (min(speedup, most) - 1)))
        parts.append(
            text(LABEL_WIDTH - 10, y + 11, row["case"].removeprefix("gemm/"), ' text-anchor="end"')
            + f'<rect x="{left:.1f}" y="{y}" width="{right - left + 1:.1f}" height="12" '
            + f'fill="{OURS if speedup >= 1 else PEER}"/>'
            + text(right + 6, y + 11, f"{speedup:.2f}×" + (", cut off" if speedup > most else ""))
        )
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description="Draws speed-ups as SVG.")
    parser.add_argument("tsv", type=Path, help="what `cargo xtask bench --tsv` wrote")
    parser.add_argument("card", help="the card's name, for the title")
    parser.add_argument("--products", action="store_true", help="draw the sweep of matrix products")
    arguments = parser.parse_args()
    try:
        lines = arguments.tsv.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        parser.error(f"cannot read {arguments.tsv}: {error.strerror}")
    rows = {row.get("case"): row for row in csv.DictReader(lines, delimiter="\t")}
    if arguments.products:
        title = f"Speed over cuBLAS on one {arguments.card}, by M × N × K"
        parts = draw_products([row for case, row in rows.items() if (case or "").startswith("gemm/")])
        height = PRODUCT_ROW * len(parts) + 10
        if not parts:
            parser.error("the file has no product: run `cargo xtask bench gemm`")
    else:
        if missing := [case for case in CASES if case not in rows]:
            parser.error(f"the file lacks {', '.join(missing)}: run the bench with no filter")
        title = f"Time on one {arguments.card}; shorter is better"
        parts = [draw_case(TOP + ROW * index, rows[case]) for index, case in enumerate(CASES)]
        height = ROW * len(parts)

    size = f'width="{WIDTH}" height="{TOP + height}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>')
    print(text(10, 22, title, ' font-weight="bold"'), *parts, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
