from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, final

from polyak._arrays import Array, Gradient

__all__ = ["Exit", "diagnose", "escape"]

_Settings: TypeAlias = Mapping[str, object]

@final
class Exit:
    @property
    def direction(self) -> Array: ...
    @property
    def radius(self) -> float: ...
    @property
    def is_stuck(self) -> bool: ...
    @property
    def noise_to_inject(self) -> float: ...
    @property
    def median(self) -> float: ...
    def quantile(self, probability: float) -> float: ...
    def probability_by(self, steps: int) -> float: ...

def diagnose(
    function: Gradient, draw: Callable[[], object], point: Array, step: float, settings: _Settings
) -> dict[str, Any]: ...
def escape(
    function: Gradient, draw: Callable[[], object], start: Array, step: float, settings: _Settings
) -> tuple[Array, int, bool, str, dict[str, Any]]: ...
