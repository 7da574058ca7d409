"""A camera's message as a picture that a model can be given."""

from io import BytesIO
from typing import Any

from PIL import Image

LONGEST_SIDE = 1280
_MODES = {  # ROS's encoding: Pillow's mode, and how the bytes lie
    "rgb8": ("RGB", "RGB"),
    "bgr8": ("RGB", "BGR"),
    "rgba8": ("RGB", "RGBX"),
    "bgra8": ("RGB", "BGRX"),
    "mono8": ("L", "L"),
}


def jpeg(message: Any) -> tuple[bytes, dict[str, Any]]:
    """For an Image or a CompressedImage. Raises ValueError or OSError if it is neither sound."""
    picture: Image.Image
    if hasattr(message, "encoding"):
        if message.encoding not in _MODES:
            raise ValueError(f"encoding {message.encoding!r} is none of {', '.join(_MODES)}")
        mode, layout = _MODES[message.encoding]
        size = (message.width, message.height)
        picture = Image.frombytes(mode, size, message.data.tobytes(), "raw", layout, message.step)
    else:
        picture = Image.open(BytesIO(message.data), formats=("JPEG", "PNG")).convert("RGB")
    about = {"width": picture.width, "height": picture.height, "frame": message.header.frame_id}
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    picture.save(content := BytesIO(), "JPEG", quality=85)
    return content.getvalue(), about
