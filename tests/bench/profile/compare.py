"""Prints the counts of `ptxkit sim --profile` beside those of ncu: `compare.py PTXKIT`. It needs nvcc and a card."""

import csv
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# Each of our counts, and the metric of ncu that it should equal, less a second one if there are two.
METRICS: dict[str, list[str]] = {
    "bank_conflicts": ["memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"],
    "sectors_fetched": ["memory_l2_theoretical_sectors_global"],
    "sectors_used": ["memory_l2_theoretical_sectors_global_ideal"],
    "local_bytes": ["smsp__sass_data_bytes_mem_local.sum"],
    "divergent_branches": ["smsp__sass_branch_targets_threads_divergent.sum"],
}


def output_of(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def compare(ptxkit: str, ptx: Path, kernel: str) -> str:
    report = ptx.with_name("report.json")
    buffers = [f"--arg=out:1048576:{ptx.with_name(name)}" for name in ["in", "out"]]
    launch = [str(ptx), kernel, "--grid=4", "--block=256", *buffers]
    output_of(ptxkit, "sim", *launch, "--profile", f"--json={report}")
    lines = json.loads(report.read_text())["profile"]
    wanted = ",".join(name for names in METRICS.values() for name in names)
    options = ["--clock-control=none", "--csv", "--print-units=base", f"--metrics={wanted}"]
    listing = output_of("ncu", *options, ptxkit, "launch", *launch)
    rows = csv.DictReader(line for line in listing.splitlines() if line.startswith('"'))
    # The metrics of single instructions have their total first.
    theirs = {row["Metric Name"]: int(row["Metric Value"].split()[0].replace(",", "")) for row in rows}
    cells = [
        f"{sum(line[count] for line in lines)} / {theirs[first] - sum(theirs[name] for name in rest)}"
        for count, (first, *rest) in METRICS.items()
    ]
    return f"{kernel:<18}" + "".join(f"{cell:>20}" for cell in cells)


def main() -> None:
    source = Path(__file__).with_name("kernels.cu")
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "kernels.ptx")
        output_of("nvcc", "-arch=sm_90", "-ptx", "-lineinfo", source, "-o", ptx)
        print(f"{'ours / ncu':<18}" + "".join(f"{count:>20}" for count in METRICS))
        for kernel in re.findall(r"\.entry (\w+)", ptx.read_text()):
            print(compare(sys.argv[1], ptx, kernel), flush=True)


main()
