"""How often 95% intervals cover the probabilities that a softmax head predicts.

Run it with `python benches/softmax_coverage.py [RUNS]`. It needs polyak[torch]. Each run draws
1000 rows from a fixed network, refits its last layer, and predicts at 20 new inputs.
"""

import sys
import warnings

import numpy as np
import torch
from torch import Tensor, nn

import polyak.torch

ROWS, NEW = 1000, 20


def softmax(output: Tensor) -> Tensor:
    return output.softmax(1)


def coverage(runs: int) -> tuple[float, float, float]:
    """The share covered, its standard error, and the share for intervals 0.7 times as wide."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(6, 4), nn.Tanh(), nn.Linear(4, 3)).requires_grad_(False)
    model[2].get_parameter("weight").mul_(3)
    loss, shares = nn.CrossEntropyLoss(reduction="none"), []
    for seed in range(runs):
        x, new = (2 * torch.randn(ROWS + NEW, 6)).split([ROWS, NEW])
        y = torch.multinomial(softmax(model(x)), 1)[:, 0]
        with warnings.catch_warnings():
            # The weights of a softmax head are not determined, and each fit says so.
            warnings.simplefilter("ignore", polyak.FitWarning)
            head = polyak.torch.estimate(model, loss, (x, y), params=model[2], seed=seed)
        estimate, _, lower, upper = head.predict(new, transform=softmax)
        miss = softmax(model(new)).numpy() - estimate
        below, above = lower - estimate, upper - estimate
        shares.append([np.mean((it * below <= miss) & (miss <= it * above)) for it in (1, 0.7)])
    full, narrowed = np.transpose(shares)
    return float(full.mean()), float(full.std(ddof=1) / runs**0.5), float(narrowed.mean())


if __name__ == "__main__":
    share, error, narrowed = coverage(int(sys.argv[1]) if sys.argv[1:] else 300)
    print(f"Covered: {share:.3f} ± {error:.3f}. At 0.7 of the width: {narrowed:.3f}.")
