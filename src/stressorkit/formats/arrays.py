"""Named arrays as the bytes of an .npz file, without pickle."""

import io
import zipfile
from collections.abc import Mapping

import numpy as np

from stressorkit.compiled import Array


def pack(arrays: Mapping[str, Array]) -> bytes:
    """An .npz without time stamps, so that equal arrays give equal bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                np.save(file, array, allow_pickle=False)
    return content.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))
