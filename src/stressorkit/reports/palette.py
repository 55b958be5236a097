"""One colour per type, on pages and on a terminal."""

from stressorkit.mention import STRESSOR_TYPES, SUICIDE_TYPES

_STRESSOR_COLOURS = (
    "#d9a7e8", "#f7b7d8", "#ffd08a", "#c9b8a6", "#a8dda0", "#bcc3d1", "#9fdcd6",
    "#d8e68a", "#fde7b0", "#e6be8f", "#a9cdf5", "#c4c0f7", "#b9c79a", "#e2e2e2",
)  # fmt: skip
COLOURS = dict(zip(STRESSOR_TYPES, _STRESSOR_COLOURS, strict=True)) | dict.fromkeys(SUICIDE_TYPES, "#ff9d94")
OTHER_COLOUR = "#e2e2e2"
