"""Loading NVIDIA's driver, and proving that a member can compute on each card with the driver's library alone."""

from __future__ import annotations

import ctypes
import datetime
import functools
import os

from ..disk import Disk
from ..schema import Item
from .account_files import PROVED_GPUS
from .accounts import Accounts
from .privileges import as_user

_THREADS = 256
# Each thread writes the square of its number, plus one. The driver compiles this for whichever card it has.
KERNEL = b""".version 6.0
.target sm_50
.address_size 64
.visible .entry squares(.param .u64 results)
{
  .reg .u32 %number, %square;
  .reg .u64 %place, %offset;
  ld.param.u64 %place, [results];
  cvta.to.global.u64 %place, %place;
  mov.u32 %number, %tid.x;
  mad.lo.u32 %square, %number, %number, 1;
  mul.wide.u32 %offset, %number, 4;
  add.u64 %place, %place, %offset;
  st.global.u32 [%place], %square;
  ret;
}
"""


def load_driver(accounts: Accounts) -> bool:
    accounts.run("modprobe", "nvidia")
    return True


def prove(item: Item, disk: Disk) -> bool:
    """`names` has each card's address, UUID and name, and `value` the driver's version."""
    if not item["names"]:
        raise OSError(0, "nvidia-smi lists no card")
    for address, uuid, name in (card.split(" ", 2) for card in item["names"]):
        try:
            as_user(item["user"], functools.partial(_compute, uuid))
        except OSError as error:
            raise OSError(0, f"{item['user']} cannot compute on the {name} at {address}: {error.strerror}") from None
    lines = [f"{item['value']} as {item['user']}, on {datetime.date.today()}", *item["names"], ""]
    disk.make_directories(os.path.dirname(PROVED_GPUS), 0o755)
    disk.write(PROVED_GPUS, "\n".join(lines).encode(), disk.read(PROVED_GPUS), 0o644, None)
    return True


def _compute(uuid: str) -> None:
    # The library reads these once, so each card has a process of its own.
    os.environ.update(CUDA_VISIBLE_DEVICES=uuid, CUDA_CACHE_DISABLE="1")
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise OSError(0, str(error)) from None

    def call(function: str, *arguments: object) -> None:
        if status := getattr(library, function)(*arguments):
            name = ctypes.c_char_p()
            library.cuGetErrorName(status, ctypes.byref(name))
            raise OSError(0, f"{function} gives {(name.value or b'error %d' % status).decode()}")

    device, memory, results = ctypes.c_int(), ctypes.c_uint64(), (ctypes.c_uint32 * _THREADS)()
    context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
    size = ctypes.c_size_t(ctypes.sizeof(results))
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), KERNEL)
    call("cuModuleGetFunction", ctypes.byref(kernel), module, b"squares")
    call("cuMemAlloc_v2", ctypes.byref(memory), size)
    parameters = (ctypes.c_void_p * 1)(ctypes.addressof(memory))
    call("cuLaunchKernel", kernel, 1, 1, 1, _THREADS, 1, 1, 0, None, parameters, None)
    call("cuCtxSynchronize")
    call("cuMemcpyDtoH_v2", results, memory, size)
    if list(results) != [number * number + 1 for number in range(_THREADS)]:
        raise OSError(0, "its results are wrong")
