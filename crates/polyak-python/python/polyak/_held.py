"""The samples that a run holds for its pilot. The compiled run calls these functions."""

import io
import pickle
from typing import Any

import numpy as np

# All that a pickle of NumPy's arrays and numbers calls. Loading any other name could run code.
_HARMLESS = {
    ("numpy", "dtype"),
    ("numpy", "ndarray"),
    *(
        (f"numpy.{core}.multiarray", name)
        for core in ("core", "_core")
        for name in ("_reconstruct", "scalar")
    ),
}


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _HARMLESS:
            raise TypeError(
                f"a sample that is held for the pilot has a {name}, but a file can hold only "
                "numbers, strings and arrays, in tuples, lists and dicts. Save later, once the "
                "pilot is over"
            )
        return super().find_class(module, name)


def kept(sample: Any) -> Any:
    """The sample with arrays of its own, since a reader may fill one buffer again and again."""
    if type(sample) in (tuple, list):
        return type(sample)(map(kept, sample))
    if type(sample) is dict:
        return {name: kept(part) for name, part in sample.items()}
    return sample.copy() if isinstance(sample, np.ndarray | np.void) else sample


def pack(sample: object) -> bytes:
    """The sample as bytes, if they can be unpacked."""
    packed = pickle.dumps(sample, protocol=4)
    unpack(packed)
    return packed


def unpack(packed: bytes) -> object:
    """The sample again."""
    return _PlainData(io.BytesIO(packed)).load()
