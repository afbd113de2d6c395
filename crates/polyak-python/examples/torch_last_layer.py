"""Train a PyTorch classifier, and give intervals for the probabilities that it predicts.

It needs polyak[torch], and scikit-learn for Alpaydin and Kaynak's handwritten digits. The last
layer is refitted on rows that training never saw, so that the features owe nothing to their noise.
"""

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import polyak.torch

DECAY = 0.01
LOSS = nn.CrossEntropyLoss(reduction="none")


def main() -> None:
    """Print the likeliest digit of some new images, with its probability's 95% interval."""
    torch.manual_seed(0)
    images, labels = load_digits(return_X_y=True)
    order = torch.randperm(len(labels))
    digits = TensorDataset(torch.tensor(images / 16, dtype=torch.float32), torch.tensor(labels))
    training, fitting, new = (TensorDataset(*digits[it]) for it in order.split([700, 1085, 12]))

    model = nn.Sequential(nn.Linear(64, 12), nn.Tanh(), nn.Linear(12, 10))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay=DECAY)
    for _ in range(20):
        for x, y in DataLoader(training, 32, shuffle=True):
            optimizer.zero_grad()
            LOSS(model(x), y).mean().backward()
            optimizer.step()

    head = polyak.torch.estimate(model, LOSS, fitting, params=model[2], weight_decay=DECAY)
    print(f"Training left the last layer {head.start_gap:.1f} standard errors from its optimum.")
    print(f"On a copy, that gap is now {head.gap:.3f}.\n")

    x, y = new.tensors
    chances = head.predict(x, transform=lambda output: output.softmax(1))
    print("digit  predicted  probability  95% interval")
    for row, digit in enumerate(chances.estimate.argmax(1)):
        chance, _, lower, upper = (it[row, digit] for it in chances)
        print(f"{y[row]:5}  {digit:9}  {chance:11.3f}  {lower:.3f} to {upper:.3f}")


if __name__ == "__main__":
    main()
