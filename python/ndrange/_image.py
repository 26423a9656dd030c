"""Images and samplers."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal, Self, TypeAlias

from . import _core
from ._memory import Memory
from ._platform import Context, context_or_default

Addressing: TypeAlias = Literal["clamp_to_edge", "clamp", "repeat", "mirrored_repeat", "none"]
Filter: TypeAlias = Literal["nearest", "linear"]

# The values of OpenCL's constants. A dtype's second channel type is the normalised one.
_CHANNEL_ORDERS = {1: 0x10B0, 2: 0x10B2, 4: 0x10B5}
_CHANNEL_TYPES = {
    "int8": (0x10D7, 0x10D0),
    "int16": (0x10D8, 0x10D1),
    "int32": (0x10D9, None),
    "uint8": (0x10DA, 0x10D2),
    "uint16": (0x10DB, 0x10D3),
    "uint32": (0x10DC, None),
    "float16": (0x10DD, None),
    "float32": (0x10DE, None),
}
_ADDRESSING = {"none": 0x1130, "clamp_to_edge": 0x1131, "clamp": 0x1132, "repeat": 0x1133, "mirrored_repeat": 0x1134}
_FILTERS = {"nearest": 0x1140, "linear": 0x1141}


class Image(Memory):
    """The argument for an `image2d_t` or its kin. It shares the memory of a contiguous array, and keeps it alive.

    The axes are `([layer,] [z,] [y,] x[, channel])`. By default the last axis holds `channels` if there are at least
    three axes and it has at most four items; `channels=1` says that there is no such axis, and 2 or 4 that there is.
    With `layered`, the first axis makes an image array. With `normalized`, 8- and 16-bit integers are fractions for
    `read_imagef` and `write_imagef`, rather than values for `read_imagei` and `read_imageui`.
    """

    channels: int
    normalized: bool
    layered: bool

    def __new__(
        cls,
        array: Any,
        *,
        channels: int | None = None,
        normalized: bool = False,
        layered: bool = False,
        context: Context | None = None,
    ) -> Self:
        context = context_or_default(context)
        pixels = cls._import_array("Image", array)
        channels, extents = _split_channels(pixels.shape, channels)
        axes = extents[1:] if layered else extents
        if not 1 <= len(axes) <= (2 if layered else 3) or 0 in extents:
            wanted = "a layer axis and 1 or 2 more" if layered else "1 to 3 axes"
            raise ValueError(f"an Image needs {wanted} besides its channels, none empty, but got shape {pixels.shape}")
        (width, height, depth), layers = (*reversed(axes), 0, 0)[:3], extents[0] if layered else 0
        channel_type = _channel_type(pixels.dtype.name, normalized)
        self = cls._share_as_image(
            context, pixels, _CHANNEL_ORDERS[channels], channel_type, (width, height, depth), layers
        )
        self.channels, self.normalized, self.layered = channels, normalized, layered
        return self._in(context)

    @property
    def kind(self) -> str:
        """The type in OpenCL C, such as `"image2d_t"`."""
        return str(self._image_type)

    def __repr__(self) -> str:
        return f"<ndrange.Image {self.kind} shape={self.shape} dtype={self.dtype}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Image, channels=self.channels, normalized=self.normalized, layered=self.layered), (self.get(),)


def _split_channels(shape: tuple[int, ...], channels: int | None) -> tuple[int, tuple[int, ...]]:
    """Return the number of channels, and the other axes."""
    if channels == 1 or (channels is None and (len(shape) < 3 or shape[-1] > 4)):
        return 1, shape
    if channels is not None and shape[-1:] != (channels,):
        raise ValueError(f"an Image with channels={channels} needs a last axis of that length, but got shape {shape}")
    if shape[-1] not in _CHANNEL_ORDERS:
        raise ValueError(
            f"an Image has 1, 2 or 4 channels, but the last axis of shape {shape} gives {shape[-1]}. "
            "Add an alpha channel to RGB, or pass channels=1 if that axis is x"
        )
    return shape[-1], shape[:-1]


def _channel_type(dtype: str, normalized: bool) -> int:
    if dtype not in _CHANNEL_TYPES:
        raise TypeError(f"an Image holds {', '.join(_CHANNEL_TYPES)}, but got {dtype}. Convert it with .astype()")
    channel_type = _CHANNEL_TYPES[dtype][bool(normalized)]
    if channel_type is None:
        raise TypeError(f"normalized=True is for 8- and 16-bit integers, but got {dtype}")
    return channel_type


class Sampler(_core.Sampler):
    """The argument for a `sampler_t`: how `read_image*` treats coordinates.

    With `normalized` they run from 0 to 1, which the two repeating modes need. `addressing` says what lies outside the
    image; `"clamp"` gives the border colour. `filter` takes the nearest pixel, or interpolates.
    """

    normalized: bool
    addressing: Addressing
    filter: Filter

    def __new__(
        cls,
        *,
        normalized: bool = False,
        addressing: Addressing = "clamp_to_edge",
        filter: Filter = "nearest",
        context: Context | None = None,
    ) -> Self:
        for keyword, value, choices in ("addressing", addressing, _ADDRESSING), ("filter", filter, _FILTERS):
            if value not in list(choices):
                raise ValueError(f"{keyword}= is one of {', '.join(map(repr, choices))}, but got {value!r}")
        if addressing.endswith("repeat") and not normalized:
            raise ValueError(f"addressing={addressing!r} needs normalized=True")
        self = super().__new__(cls, context_or_default(context), normalized, _ADDRESSING[addressing], _FILTERS[filter])
        self.normalized, self.addressing, self.filter = normalized, addressing, filter
        return self

    def __repr__(self) -> str:
        return f"ndrange.Sampler(normalized={self.normalized}, addressing={self.addressing!r}, filter={self.filter!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Sampler, normalized=self.normalized, addressing=self.addressing, filter=self.filter), ()
