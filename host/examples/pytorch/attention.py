"""Makes ptxkit's attention the operators `torch.ops.ptxkit.attention` and `decode`, and compares their error with cuDNN's.

Usage: python3 attention.py PATH/TO/libptxkit_pytorch.so
"""

import ctypes
import itertools
import os
import sys
from ctypes import c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention


class Request(ctypes.Structure):
    """As in src/attention.rs."""

    _fields_ = [
        ("tensors", c_uint64 * 8),
        ("strides", c_size_t * 12),
        ("numbers", c_uint64 * 4),
        ("scratch", c_uint64 * 2),
        ("shape", c_size_t * 6),
        ("most_queries", c_size_t),
        ("pages", c_size_t * 2),
        ("is_f16", c_bool),
        ("is_causal", c_bool),
        ("uses_wgmma", c_bool),
    ]


def span(tensor: Tensor) -> tuple[int, int]:
    """Its address, and the items from its first to its last."""
    reach = sum((extent - 1) * stride for extent, stride in zip(tensor.shape, tensor.stride()))
    return tensor.data_ptr(), reach + 1 if tensor.numel() else 0


def request_for(q: Tensor, k: Tensor, v: Tensor, output: Tensor, numbers: list[Tensor], causal: bool) -> Request:
    tensors = [q, k, v, output]
    if q.dtype not in (torch.bfloat16, torch.float16) or any(it.dtype != q.dtype for it in tensors):
        raise TypeError("Q, K and V must all be bfloat16, or all float16")
    if any(it.dim() != 4 or it.stride(3) != 1 for it in tensors) or k.shape != v.shape or k.shape[3] != q.shape[3]:
        raise ValueError("each tensor must be [batch, head, token, dimension], with contiguous heads of one size")
    if any(it.dtype != torch.int32 or not it.is_contiguous() for it in numbers):
        raise TypeError("offsets, page tables and lengths must be contiguous int32")
    if any(it.device != q.device for it in tensors + numbers):
        raise ValueError("all tensors must be on one card")
    request = Request(is_f16=q.dtype == torch.float16, is_causal=causal, uses_wgmma=True)
    request.tensors[:] = [part for it in tensors for part in span(it)]
    request.strides[:] = [it.stride(axis) for it in tensors for axis in (0, 2, 1)]
    request.numbers[: 2 * len(numbers)] = [part for it in numbers for part in span(it)]
    request.shape[:] = [q.shape[0], q.shape[1], k.shape[1], q.shape[2], k.shape[2], q.shape[3]]
    return request


def register(path: str) -> None:
    """Defines the operators. Every tensor is [batch, head, token, dimension], with any strides; a cache has pages for its batch."""
    library = ctypes.CDLL(os.path.abspath(path))
    library.ptxkit_attention.argtypes = [c_uint32, c_void_p, ctypes.POINTER(Request)]
    library.ptxkit_attention.restype = c_char_p

    def call(device: torch.device, request: Request) -> None:
        if error := library.ptxkit_attention(device.index, torch.cuda.current_stream(device).cuda_stream, request):
            raise RuntimeError(error.decode())

    @torch.library.custom_op("ptxkit::attention", mutates_args=(), device_types="cuda")
    def attention(q: Tensor, k: Tensor, v: Tensor, causal: bool, offsets: Tensor | None = None, wgmma: bool = True) -> Tensor:
        """With `offsets`, the batch is 1, and holds sequences that start at those tokens."""
        if k.shape[0] != q.shape[0]:
            raise ValueError("Q and K must have the same batch")
        output = torch.empty_like(q)
        request = request_for(q, k, v, output, [] if offsets is None else [offsets, offsets], causal)
        if offsets is not None:
            request.shape[0], request.most_queries = len(offsets) - 1, q.shape[2]
        request.uses_wgmma = wgmma
        call(q.device, request)
        return output

    @torch.library.custom_op("ptxkit::decode", mutates_args=(), device_types="cuda")
    def decode(q: Tensor, k: Tensor, v: Tensor, table: Tensor, lengths: Tensor) -> Tensor:
        if k.shape[2] == 0:
            raise ValueError("a page must have a token")
        output = torch.empty_like(q)
        request = request_for(q, k, v, output, [table, lengths], True)
        request.shape[4] = table.shape[-1] * k.shape[2]
        request.pages[:] = [k.shape[2], k.shape[0]]
        call(q.device, request)
        scratch = torch.empty(request.scratch[1] + 1, dtype=torch.uint8, device=q.device)
        request.scratch[:] = span(scratch)
        call(q.device, request)
        return output

    for operator in (attention, decode):
        operator.register_fake(lambda q, *_, **__: torch.empty_like(q))


def by_pytorch(backend: SDPBackend, q: Tensor, k: Tensor, v: Tensor, causal: bool) -> Tensor:
    with sdpa_kernel(backend):
        return scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=q.shape[1] != k.shape[1])


def in_pages(k: Tensor, v: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Both as caches of [page, token, head, dimension] in memory, with their pages shuffled; then the table and the lengths."""
    batch, heads, keys, dimension = k.shape
    width = -(-keys // size)
    table = torch.randperm(batch * width, device=k.device)

    def cache(items: Tensor) -> Tensor:
        padded = torch.nn.functional.pad(items, (0, 0, 0, width * size - keys), value=float("nan"))
        pages = items.new_empty(batch * width, size, heads, dimension)
        pages[table] = padded.transpose(1, 2).reshape(pages.shape)
        return pages.transpose(1, 2)

    return cache(k), cache(v), table.int().view(batch, width), torch.full((batch,), keys, dtype=torch.int32, device=k.device)


def errors_over_cudnn(found: Tensor, parts: list[tuple[Tensor, Tensor, Tensor]], causal: bool) -> list[float]:
    """The largest error and the root of the mean square, each over cuDNN's. cuDNN takes each part of the tokens alone."""
    exact = torch.cat([by_pytorch(SDPBackend.MATH, *(it.double() for it in part), causal) for part in parts], 2)
    peer = torch.cat([by_pytorch(SDPBackend.CUDNN_ATTENTION, *(it.contiguous() for it in part), causal) for part in parts], 2)
    return [float((found - exact).norm(order) / (peer - exact).norm(order)) for order in (float("inf"), 2)]


def compare_errors() -> None:
    worst = [0.0, 0.0]
    for dtype, dimension, spread in itertools.product((torch.bfloat16, torch.float16), (64, 128), (1, 30)):
        q, k, v = (torch.randn(2, heads, 2101, dimension, device="cuda", dtype=dtype) for heads in (8, 2, 2))
        q *= spread
        ratios = [errors_over_cudnn(torch.ops.ptxkit.decode(q[:, :, -1:], *in_pages(k, v, 16)), [(q[:, :, -1:], k, v)], False)]
        cuts = [0, 77, 1100, 2101]
        offsets = torch.tensor(cuts, dtype=torch.int32, device="cuda")
        parts = [(q[:1, :, start:end], k[:1, :, start:end], v[:1, :, start:end]) for start, end in itertools.pairwise(cuts)]
        for causal, wgmma in itertools.product((False, True), repeat=2):
            ratios.append(errors_over_cudnn(torch.ops.ptxkit.attention(q, k, v, causal, None, wgmma), [(q, k, v)], causal))
            ratios.append(errors_over_cudnn(torch.ops.ptxkit.attention(q[:1], k[:1], v[:1], causal, offsets, wgmma), parts, causal))
        assert all(ratio <= 2 for pair in ratios for ratio in pair), f"{dtype}, d {dimension}, logits of spread {spread}: {ratios}"
        worst = [max(column) for column in zip(worst, *ratios)]
    print(f"Over cuDNN's, the largest error is at most {worst[0]:.2f}, and the root of the mean square {worst[1]:.2f}.")


def under_a_graph() -> None:
    q, k, v = (torch.randn(1, 4, 300, 64, device="cuda", dtype=torch.bfloat16) for _ in range(3))
    pages = in_pages(k, v, 16)

    def both() -> tuple[Tensor, Tensor]:
        return torch.ops.ptxkit.attention(q, k, v, True), torch.ops.ptxkit.decode(q[:, :, -2:], *pages)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = both()
    for _ in range(3):
        q.normal_()
        graph.replay()
        assert all(map(torch.equal, replayed, both())), "a replay differs from a plain call"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    register(sys.argv[1])
    torch.manual_seed(0)
    under_a_graph()
    compare_errors()


if __name__ == "__main__":
    main()
