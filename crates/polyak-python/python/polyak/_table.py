"""Several fits side by side."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from polyak import _polyak
from polyak._result import Fit


@dataclass(frozen=True, repr=False)
class Table:
    """Fits side by side, made by `table`. It prints as text, and a notebook shows it as HTML."""

    _text: str
    _html: str
    _markdown: str
    _latex: str
    _csv: str

    def as_text(self) -> str:
        """Aligned columns, as the command prints them."""
        return self._text

    def as_html(self) -> str:
        """An HTML fragment."""
        return self._html

    def as_markdown(self) -> str:
        """A table in GitHub's Markdown."""
        return self._markdown

    def as_latex(self) -> str:
        """A `tabular` that needs no package."""
        return self._latex

    def as_csv(self) -> str:
        """Full precision, with a row each for an estimate, its standard error and its p-value."""
        return self._csv

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str:
        return self._html


def table(
    fits: Fit | Iterable[Fit] | Mapping[str, Fit],
    *,
    omit: str | Sequence[str] = (),
    stars: bool = False,
    ratios: bool = False,
) -> Table:
    """Set fits side by side, as the command's `table` does. Their warnings are notes under it.

    Args:
        fits: The columns. A mapping names them, and otherwise they are numbered.
        omit: Terms or factors whose rows are left out. The table says which fits have them.
        stars: Mark p-values under 0.05, 0.01 and 0.001.
        ratios: Show the coefficients' exponentials, such as odds ratios.
    """
    if isinstance(fits, Mapping):
        named = [(str(name), fit) for name, fit in fits.items()]
    else:
        listed = [fits] if isinstance(fits, Fit) else fits
        named = [(f"({number})", fit) for number, fit in enumerate(listed, 1)]
    if not named:
        raise ValueError("fits is empty, but a table needs at least one")
    for _, fit in named:
        if not isinstance(fit, Fit):
            raise TypeError(
                f"fits holds a {type(fit).__name__!r} object, but must hold the results of "
                "polyak.fit or polyak.load"
            )
    omitted = [omit] if isinstance(omit, str) else list(omit)
    return Table(*_polyak.table([(name, fit._fit) for name, fit in named], omitted, stars, ratios))
