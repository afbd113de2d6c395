"""Error bars and guarantees for stochastic gradient descent.

- `fit` and `Stream` fit a regression to a table, and `polyak.dask.fit` to one on a cluster.
- `bootstrap` and `Sgd` give confidence sets for your own gradient function.
- `diagnose` tells a saddle from a minimum, and `escape` runs SGD until it finds a minimum.
- `sigma_n` and `sigma_infinity` give the covariance that averaged SGD should have.
"""

import importlib
from typing import TYPE_CHECKING

from polyak._bootstrap import Bootstrap
from polyak._fit import fit, load, merge
from polyak._polyak import VERSION, Exit, Region
from polyak._records import FitWarning, JointTest, Summary, Term
from polyak._result import Fit
from polyak._saddle import Diagnosis, Escape, Estimate, diagnose, escape
from polyak._sgd import Sgd, bootstrap
from polyak._stream import Stream
from polyak._theory import sigma_infinity, sigma_n

__version__: str = VERSION

__all__ = [
    "Bootstrap",
    "Diagnosis",
    "Escape",
    "Estimate",
    "Exit",
    "Fit",
    "FitWarning",
    "JointTest",
    "Region",
    "Sgd",
    "Stream",
    "Summary",
    "Term",
    "bootstrap",
    "diagnose",
    "escape",
    "fit",
    "load",
    "merge",
    "sigma_infinity",
    "sigma_n",
]

# Pickles then name the public place of each class, and survive a move of the private modules.
for _name in __all__:
    if _name not in ("Exit", "Region"):
        globals()[_name].__module__ = __name__

if TYPE_CHECKING:
    from polyak import dask as dask
else:

    def __getattr__(name: str) -> object:
        # These need optional packages that are slow to import, so they load on first use.
        if name in ("dask", "torch"):
            return importlib.import_module(f"polyak.{name}")
        raise AttributeError(f"module 'polyak' has no attribute {name!r}")
