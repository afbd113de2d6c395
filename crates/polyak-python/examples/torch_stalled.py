"""Diagnose a PyTorch network whose loss has stalled, then train on and draw what happened.

    python torch_stalled.py [FIGURE.svg]

It needs polyak[torch], scikit-learn for Alpaydin and Kaynak's handwritten digits, and matplotlib.
The weights start close to zero, so the loss stays at ln 10 for hundreds of steps.
"""

import copy
import sys

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.datasets import load_digits
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector
from torch.utils.data import DataLoader, TensorDataset

import polyak.torch

BATCH, STEP, EPOCHS, RUNS = 32, 0.05, 16, 5
LOSS = nn.CrossEntropyLoss(reduction="none")


def train(model: nn.Module, digits: TensorDataset) -> tuple[list[float], list[float]]:
    """An ordinary loop. It gives the loss on all rows, and the distance moved, at each step."""
    optimizer = torch.optim.SGD(model.parameters(), lr=STEP)
    start, (images, labels) = parameters_to_vector(model.parameters()).detach(), digits.tensors
    losses, distances = [], []
    for _ in range(EPOCHS):
        for x, y in DataLoader(digits, BATCH, shuffle=True):
            with torch.no_grad():
                losses.append(float(LOSS(model(images), labels).mean()))
                distances.append(float(start.dist(parameters_to_vector(model.parameters()))))
            optimizer.zero_grad()
            LOSS(model(x), y).mean().backward()
            optimizer.step()
    return losses, distances


def draw(path: str, runs: list[list[float]], exits: list[int], way_out: polyak.Exit) -> None:
    """The runs' losses, where each left, and the range that was predicted before they began."""
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="step", ylabel="loss on all rows", title="A stalled network leaves its saddle")
    lines = axes.plot(np.transpose(runs), color="C0", linewidth=0.8)
    lines[0].set_label(f"{len(runs)} runs of SGD")
    early, late = way_out.quantile(0.1), way_out.quantile(0.9)
    label = f"predicted exit, {early:.0f} to {late:.0f} in 8 runs of 10"
    axes.axvspan(early, late, color="C1", alpha=0.5, label=label)
    heights = [losses[step] for losses, step in zip(runs, exits, strict=True)]
    axes.plot(exits, heights, "k|", label=f"measured exit, {way_out.radius:.2f} from the start")
    axes.legend(loc="lower left")
    figure.savefig(path)


def main(path: str = "stalled.svg") -> None:
    """Print the diagnosis and the measured exits, and write the figure to `path`."""
    torch.manual_seed(0)
    images, labels = load_digits(return_X_y=True)
    inputs: Tensor = torch.tensor(images / 16, dtype=torch.float32)
    digits = TensorDataset(inputs, torch.tensor(labels))
    model = nn.Sequential(nn.Linear(64, 16), nn.Tanh(), nn.Linear(16, 10))
    for weights in model.parameters():
        nn.init.normal_(weights, std=1e-4)

    optimizer = torch.optim.SGD(model.parameters(), lr=STEP)
    diagnosis = polyak.torch.diagnose(model, LOSS, digits, optimizer, batch_size=BATCH)
    print(diagnosis, end="\n\n")
    way_out = diagnosis.exit
    if diagnosis.verdict != "H" or way_out is None:
        raise SystemExit("expected a strict saddle")

    runs = [train(copy.deepcopy(model), digits) for _ in range(RUNS)]
    exits = [int(np.argmax(np.array(distances) >= way_out.radius)) for _, distances in runs]
    draw(path, [losses for losses, _ in runs], exits, way_out)
    print(f"{RUNS} runs left after {sorted(exits)} steps. The figure is in {path}.")
    if not way_out.quantile(0.01) < np.median(exits) < way_out.quantile(0.99):
        raise SystemExit("the runs' median is not where the diagnosis put it")


if __name__ == "__main__":
    main(*sys.argv[1:])
