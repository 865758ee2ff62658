"""Makes the Rust kernel the operator `torch.ops.ptxkit.rmsnorm`, and compares it with PyTorch's own.

Usage: python3 rmsnorm.py PATH/TO/libptxkit_pytorch.so
"""

import ctypes
import os
import sys
from ctypes import c_char_p, c_float, c_size_t, c_uint32, c_uint64, c_void_p

import torch

if len(sys.argv) != 2:
    sys.exit(__doc__)
LIBRARY: ctypes.CDLL = ctypes.CDLL(os.path.abspath(sys.argv[1]))
LIBRARY.ptxkit_rmsnorm.argtypes = [c_uint32, c_void_p, c_uint64, c_uint64, c_uint64, c_uint32, c_size_t, c_float]
LIBRARY.ptxkit_rmsnorm.restype = c_char_p
EPSILON: float = 1e-5


@torch.library.custom_op("ptxkit::rmsnorm", mutates_args=(), device_types="cuda")
def rmsnorm(values: torch.Tensor, weights: torch.Tensor, epsilon: float) -> torch.Tensor:
    if values.dtype != torch.float32 or weights.dtype != torch.float32:
        raise TypeError("both tensors must be float32")
    if weights.device != values.device or values.dim() == 0 or weights.shape != values.shape[-1:]:
        raise ValueError("the weights must be on the same card, and as long as a row")
    values, weights = values.contiguous(), weights.contiguous()
    output = torch.empty_like(values)
    stream = torch.cuda.current_stream(values.device).cuda_stream
    addresses = [tensor.data_ptr() for tensor in (values, weights, output)]
    rows = values.numel() // max(len(weights), 1)
    if rows >= 2**31:
        raise ValueError("there are more rows than a grid has blocks")
    if error := LIBRARY.ptxkit_rmsnorm(values.device.index, stream, *addresses, rows, len(weights), epsilon):
        raise RuntimeError(error.decode())
    return output


@rmsnorm.register_fake
def shape_of_rmsnorm(values: torch.Tensor, weights: torch.Tensor, epsilon: float) -> torch.Tensor:
    return values.new_empty(values.shape)


def compare(found: torch.Tensor, values: torch.Tensor, weights: torch.Tensor) -> None:
    torch.testing.assert_close(found, torch.nn.functional.rms_norm(values, weights.shape, weights, EPSILON))


def under_a_graph() -> None:
    values, weights = torch.zeros(64, 4096, device="cuda"), torch.randn(4096, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        found = torch.ops.ptxkit.rmsnorm(values + 1, weights, EPSILON) * 2
    for _ in range(3):
        values.normal_()
        graph.replay()
        compare(found / 2, values + 1, weights)


def on_a_busy_stream(stream: torch.cuda.Stream, shape: tuple[int, ...]) -> None:
    """On any other stream, the kernel would run before its input is there."""
    with torch.cuda.stream(stream):
        weights = torch.randn(shape[-1], device="cuda")
        values = torch.zeros(shape, device="cuda")
        torch.cuda._sleep(20_000_000)
        values.normal_()
        compare(torch.ops.ptxkit.rmsnorm(values, weights, EPSILON), values, weights)


def main() -> None:
    # The graph comes first, so that even loading the kernel happens during a capture.
    under_a_graph()
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        for shape in ((1, 1), (3, 1001), (2, 5, 4096), (0, 8)):
            on_a_busy_stream(stream, shape)
    under_a_graph()
    print(f"The operator agrees with PyTorch on {torch.cuda.get_device_name()}, in graphs and on two streams.")


if __name__ == "__main__":
    main()
