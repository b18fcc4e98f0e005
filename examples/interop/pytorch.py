"""Runs a gpushim kernel on a PyTorch tensor with no copy, and hands PyTorch a gpushim buffer.

    python pytorch.py <prefix>/lib/libgpushim.so

It uses the GPU if PyTorch has one, and otherwise the CPU.
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_int64, c_size_t, c_uint32, c_void_p, py_object

import torch
from torch.utils import dlpack

CODE = b"""
__global__ void square(const float* in, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i] * in[i];
}
"""
# From gpushim.h and DLPack.
ARG_READS, ARG_WRITES, MEMORY_DEVICE, DLPACK_LEGACY, FLOAT = 2, 3, 0, 0, 2
# A capsule keeps a pointer to its name.
FRESH, USED = b"dltensor", b"used_dltensor"


class Grid(ctypes.Structure):
    """`gpushim_grid`."""

    _fields_ = (("blocks", c_uint32 * 3), ("threads", c_uint32 * 3), ("shared", c_size_t))


class Arg(ctypes.Structure):
    """`gpushim_arg`."""

    _fields_ = (("kind", c_uint32), ("pointer", c_void_p), ("bytes", c_size_t))


class Failure(ctypes.Structure):
    """The start of `gpushim_error`."""

    _fields_ = (("status", c_uint32), ("native_code", c_uint32), ("message", c_char_p))


library = ctypes.CDLL(sys.argv[1])
library.gpushim_last_error.restype = ctypes.POINTER(Failure)
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = c_void_p
python.PyCapsule_New.restype = py_object


def call(name: str, *args: object) -> None:
    """Calls a function of the C API, and raises its error."""
    if getattr(library, f"gpushim_{name}")(*args):
        raise RuntimeError(library.gpushim_last_error().contents.message.decode())


def make(name: str, *args: object) -> c_void_p:
    """Calls a function whose last parameter receives a pointer."""
    result = c_void_p()
    call(name, *args, byref(result))
    return result


def borrow(stream: c_void_p, tensor: torch.Tensor) -> c_void_p:
    """The tensor's memory as a gpushim buffer."""
    capsule = py_object(dlpack.to_dlpack(tensor))
    managed = c_void_p(python.PyCapsule_GetPointer(capsule, FRESH))
    python.PyCapsule_SetName(capsule, USED)
    return make("dlpack_import", stream, DLPACK_LEGACY, managed)


def lend(stream: c_void_p, buffer: c_void_p, *shape: int) -> torch.Tensor:
    """A gpushim buffer of floats as a tensor."""
    sizes = (c_int64 * len(shape))(*shape)
    rank = c_size_t(len(shape))
    managed = make("dlpack_export", stream, buffer, FLOAT, 32, sizes, rank, DLPACK_LEGACY)
    return dlpack.from_dlpack(python.PyCapsule_New(managed, FRESH, None))


def main() -> None:
    """Squares a tensor, and checks that PyTorch carries on."""
    on_gpu = torch.cuda.is_available()
    name = "cuda:0" if on_gpu else "cpu"
    device = make("device_open", name.encode())
    # On PyTorch's own stream, its work and ours are in order without any waiting.
    if on_gpu:
        stream = make("stream_borrow", device, c_void_p(torch.cuda.current_stream().cuda_stream))
    else:
        stream = make("stream_create", device, 0)
    source = make("source_create", b"square.cu", CODE)
    module = make("module_compile", device, source)
    square = make("module_kernel", module, b"square")

    x = torch.rand(256, 256, device=name) @ torch.rand(256, 256, device=name)
    theirs = borrow(stream, x)
    ours = make("buffer_create", stream, MEMORY_DEVICE, c_size_t(x.nbytes))
    args = (Arg * 2)(Arg(ARG_READS, theirs, 0), Arg(ARG_WRITES, ours, 0))
    call("launch", stream, square, Grid((256, 1, 1), (256, 1, 1), 0), args, c_size_t(2))
    y = lend(stream, ours, 256, 256)
    if not on_gpu:
        call("stream_synchronize", stream)

    shared = (make("buffer_address", theirs).value, make("buffer_address", ours).value)
    if shared != (x.data_ptr(), y.data_ptr()):
        sys.exit("a tensor was copied")
    for handle in (theirs, ours, square, module, source, stream, device):
        call("release", handle)
    torch.testing.assert_close(y, x * x)
    weights = torch.ones(256, device=name, requires_grad=True)
    (y @ weights).sum().backward()
    torch.testing.assert_close(weights.grad, y.sum(0))
    print(f"{name}: squared a tensor with no copy, and PyTorch carried on")


if __name__ == "__main__":
    main()
