"""Runs each line of its input, and answers with one line: `ok` and the value of `reply`, or an error."""

import sys
from collections.abc import Callable

import torch

WARM_UP_ROUNDS: int = 3
ROUNDS: int = 21


def times(*works: Callable[[], object]) -> str:
    """Milliseconds for each round, in which they take turns. The card is kept busy until the work is queued."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    samples: list[float] = []
    for work in works * (WARM_UP_ROUNDS + ROUNDS):
        torch.cuda._sleep(1_000_000)
        start.record()
        work()
        end.record()
        end.synchronize()
        samples.append(start.elapsed_time(end))
    return " ".join(map(str, samples[WARM_UP_ROUNDS * len(works) :]))


def main() -> None:
    torch.set_default_device("cuda")
    names: dict[str, object] = {"torch": torch, "times": times}
    for line in sys.stdin:
        try:
            exec(line, names)
            print("ok", names.pop("reply", ""), flush=True)
        except Exception as error:
            print(repr(error), flush=True)


main()
