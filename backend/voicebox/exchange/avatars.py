"""Makes an uploaded picture a profile's avatar."""

from io import BytesIO
from typing import NamedTuple

from voicebox import MB
from voicebox.errors import InvalidInput

MAX_AVATAR_BYTES = 5 * MB
SIDE = 512
MAX_PIXELS = 64_000_000
# Phones write MPO, which is a JPEG with further pictures after it.
EXTENSIONS = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "WEBP": "webp"}


class Avatar(NamedTuple):
    image: bytes
    extension: str


def fitted_avatar(content: bytes) -> Avatar:
    """Upright, small, and without the camera's notes, which may say where it was taken."""
    from PIL import Image, ImageOps  # Too slow to import at start-up.

    try:
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "WEBP")) as image:
            extension = EXTENSIONS[image.format or ""]
            if image.width * image.height > MAX_PIXELS:
                raise InvalidInput(f"The picture has over {MAX_PIXELS:,} pixels")
            if max(image.size) <= SIDE and not {"exif", "xmp"} & image.info.keys():
                image.load()
                return Avatar(content, extension)
            image.draft(None, (SIDE, SIDE))
            upright = ImageOps.exif_transpose(image)
            small = upright.convert("RGBA" if upright.has_transparency_data else "RGB")
            small.thumbnail((SIDE, SIDE))
            small.info = {}
            small.save(
                buffer := BytesIO(), Image.registered_extensions()[f".{extension}"], quality=90
            )
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InvalidInput("The picture is damaged, or is not a PNG, JPEG or WebP") from error
    return Avatar(buffer.getvalue(), extension)
