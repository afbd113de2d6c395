"""polyak on a PyTorch model, with no change to the training loop.

- `diagnose` tells whether a stalled run is at a saddle, where the way out lies, and when the
  optimiser will take it.
- `estimate` gives intervals for the weights of a small model or of a last layer, and for its
  predictions.

Both take the model, a loss with one value for each row, and a data set of `(input, target)` pairs.
They leave the model as it was.
"""

import importlib.util

if importlib.util.find_spec("torch") is None:
    raise ModuleNotFoundError("polyak.torch needs PyTorch: install polyak[torch]", name="torch")

from polyak.torch._diagnose import Diagnosis, diagnose
from polyak.torch._estimate import Prediction, Solution, estimate

__all__ = ["Diagnosis", "Prediction", "Solution", "diagnose", "estimate"]

for _name in __all__:
    globals()[_name].__module__ = __name__
