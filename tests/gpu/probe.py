"""Checks that the isolated probe finds a GPU that PyTorch has already started in this process.

Usage: probe.py LIBGPUSHIM
"""

import ctypes
import sys

import torch

SELECT_PROBE = 1

ones = torch.ones(4, device="cuda")
library = ctypes.CDLL(sys.argv[1])
device = ctypes.c_void_p()
no_bundle = (None, ctypes.c_size_t(0))
failure = library.gpushim_device_select(b"gpu", *no_bundle, SELECT_PROBE, ctypes.byref(device))
assert not failure and device.value, "the probe missed the GPU"
assert ones.sum().item() == 4
print("the probe found the GPU, and PyTorch carries on")
