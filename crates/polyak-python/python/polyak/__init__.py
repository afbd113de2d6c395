"""Error bars and guarantees for stochastic gradient descent.

- `fit` and `Stream` fit a regression to a table, and `polyak.dask.fit` to one on a cluster.
- `table` sets such fits side by side, as text, Markdown, LaTeX or CSV.
- `estimate` fits your own gradient function with nothing to tune, and `gap` checks any estimate.
- `bootstrap` and `Sgd` do so on a stream of samples, with steps of their own or yours.
- `RandomScaling` and `BatchMeans` give intervals from the iterates of any other optimiser.
- `diagnose` tells a saddle from a minimum, and `escape` runs SGD until it finds a minimum.
- `sigma_n` and `sigma_infinity` give the covariance that averaged SGD should have, and
  `samples_needed` the samples that an interval of a wanted width needs.
"""

import importlib
from typing import TYPE_CHECKING

from polyak._arrays import StepRule
from polyak._bootstrap import Bootstrap
from polyak._estimate import MAX_DENSE, estimate, gap
from polyak._fit import fit, load, merge
from polyak._iterates import BatchMeans, RandomScaling
from polyak._options import FAMILIES
from polyak._polyak import VERSION, Exit, Region
from polyak._records import Absorption, FitWarning, JointTest, Statistics, Summary, Term
from polyak._result import Fit
from polyak._saddle import Diagnosis, Escape, Estimate, diagnose, escape
from polyak._sgd import Sgd, bootstrap
from polyak._solution import Solution
from polyak._stream import Stream
from polyak._table import Table, table
from polyak._theory import samples_needed, sigma_infinity, sigma_n

__version__: str = VERSION

__all__ = [
    "FAMILIES",
    "MAX_DENSE",
    "Absorption",
    "BatchMeans",
    "Bootstrap",
    "Diagnosis",
    "Escape",
    "Estimate",
    "Exit",
    "Fit",
    "FitWarning",
    "JointTest",
    "RandomScaling",
    "Region",
    "Sgd",
    "Solution",
    "Statistics",
    "StepRule",
    "Stream",
    "Summary",
    "Table",
    "Term",
    "bootstrap",
    "diagnose",
    "escape",
    "estimate",
    "fit",
    "gap",
    "load",
    "merge",
    "samples_needed",
    "sigma_infinity",
    "sigma_n",
    "table",
]

# Pickles then name the public place of each class, and survive a move of the private modules.
for _name in __all__:
    if _name not in ("FAMILIES", "MAX_DENSE", "Exit", "Region"):
        globals()[_name].__module__ = __name__

if TYPE_CHECKING:
    from polyak import dask as dask
else:

    def __getattr__(name: str) -> object:
        # These need optional packages that are slow to import, so they load on first use.
        if name in ("dask", "torch"):
            return importlib.import_module(f"polyak.{name}")
        raise AttributeError(f"module 'polyak' has no attribute {name!r}")
