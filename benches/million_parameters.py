"""A verdict on a convolutional ReLU network of 1.2 million parameters, with default settings.

Run it with `python benches/million_parameters.py`. It needs polyak[torch], SciPy and scikit-learn.
The rows are scikit-learn's digits, enlarged to 28 × 28, and the network is as PyTorch makes it.
"""

import resource
import time
from typing import Any

import numpy as np
import torch
from scipy.sparse.linalg import LinearOperator, eigsh
from sklearn.datasets import load_digits
from torch import Tensor, nn

import polyak.torch


def network() -> nn.Module:
    torch.manual_seed(0)
    features = nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3, stride=2), nn.ReLU()
    head = nn.Flatten(), nn.Linear(64 * 12 * 12, 128), nn.ReLU(), nn.Linear(128, 10)
    return nn.Sequential(*features, *head)


def lowest_by_arpack(model: nn.Module, images: Tensor, labels: Tensor) -> float:
    """The lowest eigenvalue on these rows, with no code of polyak's."""
    parameters = list(model.parameters())
    loss = nn.functional.cross_entropy(model(images), labels)
    parts = torch.autograd.grad(loss, parameters, create_graph=True)
    gradient = torch.cat([part.reshape(-1) for part in parts])

    def product(vector: Any) -> Any:
        parts = torch.autograd.grad(gradient, parameters, torch.tensor(vector), retain_graph=True)
        return torch.cat([part.reshape(-1) for part in parts]).numpy()

    hessian = LinearOperator((len(gradient),) * 2, product, dtype=np.float32)
    return float(eigsh(hessian, 1, which="SA", tol=1e-3)[0][0])


def main() -> None:
    digits, model = load_digits(), network()
    small = torch.tensor(digits.images[:, None] / 16, dtype=torch.float32)
    images = nn.functional.interpolate(small, size=28, mode="bilinear")
    labels = torch.tensor(digits.target)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    loss = nn.CrossEntropyLoss(reduction="none")

    wall, cpu = time.perf_counter(), time.process_time()
    found = polyak.torch.diagnose(model, loss, (images, labels), optimizer, batch_size=32)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(found, end="\n\n")
    print(f"{len(found.direction)} parameters, {found.gradients} gradients")
    print(f"{wall:.0f} s, {cpu:.0f} CPU s on {torch.get_num_threads()} threads, {megabytes:.0f} MB")

    rows = found.batch_rows
    ours, theirs = found.batch_curvature, lowest_by_arpack(model, images[rows], labels[rows])
    print(f"Lowest curvature on the batch of {len(rows)} rows: {ours:.4f}; eigsh: {theirs:.4f}")
    if found.verdict == "undecided" or abs(ours / theirs - 1) > 0.01:
        raise SystemExit("no verdict, or the two disagree")


if __name__ == "__main__":
    main()
