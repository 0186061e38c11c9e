"""One decoded frame, as the navigator receives it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pilotage_protocol.messages import FrameHeader


@dataclass(frozen=True)
class Frame:
    header: FrameHeader
    depth: NDArray[np.uint16]
    """(height, width) in the camera's `depth_scale_m`; 0 and 65535 are no reading."""
    colour: NDArray[np.uint8] | None
    """(height, width, 3), RGB."""
    received_s: float = 0.0
    """On the driver's clock."""
    encoded: tuple[bytes, bytes] | None = field(default=None, repr=False)
    """Depth and colour as they came on the wire, which a recording keeps."""

    @property
    def stamp_s(self) -> float:
        """Capture time on the robot's clock."""
        return self.header.stamp_ns * 1e-9
