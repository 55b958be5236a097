"""What a model stores, as bytes: named arrays without pickle, and JSON."""

import io
import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from stressorkit.compiled import Array


def pack(arrays: Mapping[str, Array], *, compress: bool = True) -> bytes:
    """An .npz without time stamps, so that equal arrays give equal bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
            with archive.open(entry, "w") as file:
                np.save(file, array, allow_pickle=False)
    return content.getvalue()


def unpack(content: bytes) -> dict[str, Array]:
    """The arrays of an .npz."""
    return dict(np.load(io.BytesIO(content), allow_pickle=False))


def json_bytes(value: Any) -> bytes:
    """JSON with a value per line, so that a change shows as a small difference."""
    return (json.dumps(value, indent=1, ensure_ascii=False) + "\n").encode()
