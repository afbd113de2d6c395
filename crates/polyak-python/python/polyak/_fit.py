"""The ways to a `Fit` on one machine."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from polyak import _polyak
from polyak._data import Data, existing, input_of
from polyak._options import Family, Options, Path, model_settings, refuse_unknown
from polyak._origin import Origin, Stamp
from polyak._result import Fit, announced

if TYPE_CHECKING:
    from typing_extensions import Unpack


def fit(
    formula: str,
    data: Data,
    family: Family = "linear",
    *,
    stream: bool = False,
    **options: Unpack[Options],
) -> Fit:
    """Fit a regression by self-tuning SGD, with bootstrap intervals.

    A row that misses a used value is dropped and counted. The same rows, seed and settings give
    the same result from any kind of `data`, and from the command.

    Args:
        formula: The model as R writes it, such as `"log(y) ~ x + I(x^2) + factor(year) + a:b"`.
            The effects of factors after a bar are absorbed, as in `"y ~ x | worker + firm^year"`.
        data: A pandas or polars frame, anything that gives an Arrow stream, a dict of columns,
            or the path of a text file, a Parquet file or a folder of them. A list of paths, or any
            iterable of frames, is read as one table.
        family: One of `polyak.FAMILIES`, such as `logistic`, `poisson` or `quantile`.
        stream: Read each row once, in constant memory, as `Stream` does.

    Keyword Args:
        tau: The quantile of the quantile family (0.5).
        threshold: The residual at which Huber's loss turns linear (1.345 robust deviations).
        power: The power of the mean in the Tweedie family's variance (1.5).
        where: A condition on the rows to use, such as `'age >= 18 & region != "north"'`.
        cluster: A column, or `"a^b"`. Rows that share its value may be dependent. A list of two
            gives two-way clusters.
        dependent: The rows are a series in time order, and may depend on those before them.
        weights: A column of analytic weights.
        frequency: A column with the number of observations that each row stands for.
        margins: Also estimate the average marginal effects, for `Fit.margins`.
        baseline: The levels that factors' others are compared with, as in `{"size": "M"}`.
        levels: Factors' levels, the baseline first, as in `{"size": ["S", "M", "L"]}`.
        replicas: The number of bootstrap replicas (1000).
        level: The confidence level (0.95).
        interval: `normal` (the default), `basic`, `percentile`, `sandwich` or `anytime`.
        seed: The seed of the shuffle and the replicas (fixed).
        plain: `(c0, k0, gamma)`, to run untuned averaged SGD with the steps c0/(k0 + k)**gamma.
        memory: Bytes, or a size such as `"1G"`, for the rows (256M). The rest go to a file.
        temp_dir: The folder of that file.
        threads: Their number never changes the result (one for each core).
        na: The texts that mean a missing value, besides the empty one (`NA` and `NaN`).
        decimal: The decimal mark of numbers that are text, `"."` or `","` (detected in a file).
        formatted: Read `$19.23` as 19.23, `47.4%` as 47.4, and `(5)` as -5.
        units: Words to pass over beside a number, such as `["kg"]`.
        date_order: `dmy` or `mdy`, for dates such as `01/02/2024`.
        delimiter: A text file's character between cells, or `"whitespace"` (detected).
        quote, escape, comment: Its special characters. With `quote="none"`, quotes are just text.
        encoding, skip: Its encoding, and the lines above its header (detected).
        no_header: Its first row is data, and the columns are called `V1`, `V2` and so on.
        label_rows, footer: The rows of labels under its header, and the lines under its table.
        row_names: Each row starts with a name that has no cell in the header, as R writes them.
        drop_short: Drop and count its rows with too few cells.

    Raises:
        ValueError: For a bad formula, setting or row.
        ArithmeticError: If the fit diverges.
        OSError: If a file cannot be read or written.

    Warns:
        FitWarning: For collinear terms, separation, and whatever else bears on the numbers.
    """
    refuse_unknown(options, Options.__annotations__)
    model = _polyak.Options(formula, model_settings(family, options))
    rows = input_of(data, model, options)
    origin = Origin(files=rows.paths)
    if not stream:
        stamps = [Stamp.of(path) for path in rows.paths if path != "-"]
        return announced(_polyak.fit(model, rows), origin, stamps)
    running = _polyak.Stream(model)
    running.update(rows, once=False)
    return announced(running.result(), origin)


def load(path: Path) -> Fit:
    """Read a state that `Fit.save`, `Stream.save` or the command's `--save` wrote."""
    path = existing(path)
    return Fit(_polyak.Fit.load(path), Origin(states=[path]))


def merge(fits: Iterable[Fit]) -> Fit:
    """Pool fits of one model, seed and number of replicas to separate shards of rows.

    The shards should be random. For sorted rows, fit them together or with `polyak.dask.fit`.
    """
    shards = list(fits)
    files = [file for shard in shards for file in shard._origin.files]
    states = [state for shard in shards for state in shard._origin.states]
    merged = _polyak.merge([shard._with_checksums() for shard in shards])
    # What is left are the stamps of files that have changed, of which `save` must tell.
    stamps = [stamp for shard in shards for stamp in shard._stamps]
    return announced(merged, Origin(files, states), stamps)
