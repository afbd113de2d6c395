"""A data set's rows, as tensors on the model's device."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, IterableDataset, TensorDataset, default_collate

Indices: TypeAlias = NDArray[np.int64]
# The model's inputs, and last the target.
Batch: TypeAlias = tuple[torch.Tensor, ...]
_COLUMN = torch.Tensor, np.ndarray


class Data:
    """Gives any rows of a data set as one batch."""

    def __init__(self, dataset: Any, device: torch.device) -> None:
        if isinstance(dataset, DataLoader):
            raise TypeError("dataset is a DataLoader: pass its `dataset`")
        if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__len__"):
            raise TypeError("dataset must have a length, and give row i as dataset[i]")
        if isinstance(dataset, tuple) and all(isinstance(it, _COLUMN) for it in dataset):
            if len({len(it) for it in dataset}) > 1:
                raise ValueError(f"dataset's parts have {[len(it) for it in dataset]} rows")
            dataset = TensorDataset(*map(torch.as_tensor, dataset))
        if len(dataset) < 2:
            raise ValueError(f"dataset must have at least 2 rows, but has {len(dataset)}")
        self._dataset = dataset
        self._device = device

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, indices: Indices) -> Batch:
        if type(self._dataset) is TensorDataset:
            batch = self._dataset[torch.tensor(indices)]
        else:
            batch = default_collate([self._dataset[index] for index in indices.tolist()])
        is_row = isinstance(batch, Sequence) and len(batch) >= 2
        if not (is_row and all(isinstance(it, torch.Tensor) for it in batch)):
            raise TypeError("a row of dataset must be (input, target), of tensors or numbers")
        return tuple(it.detach().to(self._device) for it in batch)

    def in_chunks(self, indices: Indices, size: int) -> Iterator[Batch]:
        """These rows, at most `size` at a time."""
        return (self[indices[start : start + size]] for start in range(0, len(indices), size))
