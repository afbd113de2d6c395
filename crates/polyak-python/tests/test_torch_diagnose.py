"""`polyak.torch.diagnose`, against dense Hessians and ordinary training loops."""

import copy
import pickle

import numpy as np
import pytest

import polyak

torch = pytest.importorskip("torch")
nn = torch.nn

LOSS = nn.CrossEntropyLoss(reduction="none")
QUICK = {"batch_size": 16, "samples": 400, "runs": 0}


@pytest.fixture
def rows():
    torch.manual_seed(0)
    x = torch.randn(240, 4)
    return torch.utils.data.TensorDataset(x, (x[:, :3] + 0.5 * torch.randn(240, 3)).argmax(1))


def network(activation=nn.Tanh, scale=0.01):
    model = nn.Sequential(nn.Linear(4, 5), activation(), nn.Linear(5, 3))
    for weights in model.parameters():
        nn.init.normal_(weights, std=scale)
    return model


def sgd(model, **options):
    return torch.optim.SGD(model.parameters(), lr=0.05, **options)


def hessian(model, rows):
    model = copy.deepcopy(model).double()
    x, y = rows.tensors
    parts = torch.autograd.grad(
        LOSS(model(x.double()), y).mean(), list(model.parameters()), create_graph=True
    )
    by_entry = (
        torch.autograd.grad(entry, list(model.parameters()), retain_graph=True)
        for entry in nn.utils.parameters_to_vector(parts)
    )
    return np.array([torch.cat([it.reshape(-1) for it in row]).numpy() for row in by_entry])


def steps(model, rows, optimizer):
    """Trains, and yields the parameters after each step."""
    while True:
        for x, y in torch.utils.data.DataLoader(rows, 16, shuffle=True):
            optimizer.zero_grad()
            LOSS(model(x), y).mean().backward()
            optimizer.step()
            yield nn.utils.parameters_to_vector(model.parameters()).detach()


@pytest.mark.parametrize(("activation", "decay"), [(nn.Tanh, 0), (nn.ReLU, 0), (nn.Tanh, 0.1)])
def test_the_curvatures_are_those_of_the_dense_hessian(rows, activation, decay):
    model = network(activation)
    found = polyak.torch.diagnose(model, LOSS, rows, sgd(model, weight_decay=decay), **QUICK)
    values = np.linalg.eigvalsh(hessian(model, rows)) + decay
    assert found.batch_curvature == pytest.approx(values[0], rel=1e-4)
    assert found.lowest_curvature.lower < values[0] < found.lowest_curvature.upper
    assert found.highest_curvature.lower < values[-1] < found.highest_curvature.upper
    assert found.has_kinks == (activation is nn.ReLU)
    assert set(list(found.layers)[:2]) == {"0.weight", "2.weight"}
    assert "The way out lies in" in str(found)
    assert pickle.loads(pickle.dumps(found)).layers == found.layers


def test_adams_state_and_each_groups_rate_scale_the_curvature(rows):
    model = network()
    groups = [{"params": model[2].parameters(), "lr": 1e-4}, {"params": model[0].parameters()}]
    optimizer = torch.optim.Adam(groups, lr=4e-4)
    list(zip(range(5), steps(model, rows, optimizer), strict=False))
    squares = torch.cat([optimizer.state[it]["exp_avg_sq"].ravel() for it in model.parameters()])
    scales = np.repeat([1, 0.25], [25, 18]) / (np.sqrt(squares.numpy() / (1 - 0.999**5)) + 1e-8)
    lowest = np.linalg.eigvalsh(np.sqrt(np.outer(scales, scales)) * hessian(model, rows))[0]
    found = polyak.torch.diagnose(model, LOSS, rows, optimizer, **QUICK)
    assert found.batch_curvature == pytest.approx(lowest, rel=1e-3)


@pytest.mark.parametrize(
    "make",
    [
        lambda it: torch.optim.SGD(it, lr=0.02, momentum=0.9, nesterov=True),
        lambda it: torch.optim.AdamW(it, lr=0.003),
        lambda it: torch.optim.RMSprop(it, lr=0.001),
    ],
)
def test_training_leaves_when_predicted_and_nothing_is_changed(rows, make):
    model = network()
    optimizer = make(model.parameters())
    start = next(steps(model, rows, optimizer))
    before = copy.deepcopy((model.state_dict(), optimizer.state_dict()["state"]))
    gradient, generator = model[0].weight.grad.clone(), torch.get_rng_state()
    way_out = polyak.torch.diagnose(model, LOSS, rows, optimizer, **QUICK | {"runs": 19}).exit
    after = model.state_dict(), optimizer.state_dict()["state"]
    torch.testing.assert_close(after, before, rtol=0, atol=0)
    assert torch.equal(model[0].weight.grad, gradient)
    assert torch.equal(torch.get_rng_state(), generator)

    def steps_to_leave():
        trained, trainer = copy.deepcopy((model, optimizer))
        path = enumerate(steps(trained, rows, trainer), 1)
        return next(k for k, theta in path if theta.dist(start) >= way_out.radius)

    measured = np.median([steps_to_leave() for _ in range(9)])
    assert way_out.quantile(0.05) - 1 <= measured <= way_out.quantile(0.95) + 1
    assert way_out.quantile(0.9) < 1.5 * way_out.quantile(0.1)


def test_only_the_trained_parameters_count_and_any_data_set_will_do(rows):
    model = network(scale=1)
    optimizer = torch.optim.SGD(model[2].parameters(), lr=0.05)
    with torch.no_grad():
        found, again = (
            polyak.torch.diagnose(model, LOSS, data, optimizer, **QUICK)
            for data in (rows, [(x, int(y)) for x, y in rows])
        )
    assert (len(found.direction), found.exit) == (18, None)
    assert str(found) == str(again)


class Centred(nn.Module):
    def forward(self, x):
        return x - x.mean(0)


@pytest.mark.parametrize(
    ("layer", "loss", "message"),
    [
        (nn.Tanh, nn.CrossEntropyLoss(), 'one number for a batch.*reduction="none"'),
        (nn.Tanh, lambda output, _: output, r"shape \(8, 3\) for 8 rows"),
        (lambda: nn.BatchNorm1d(5), LOSS, r"1 \(BatchNorm1d\) mixes.*model.eval"),
        (nn.Dropout, LOSS, r"1 \(Dropout\) is random.*model.eval"),
        (nn.RReLU, LOSS, "two different losses"),
        (Centred, LOSS, "depends on the other rows"),
    ],
)
def test_a_loss_that_is_not_of_single_rows_is_told_what_to_change(rows, layer, loss, message):
    model = network(layer, scale=1)
    with pytest.raises(ValueError, match=message):
        polyak.torch.diagnose(model, loss, rows, sgd(model), **QUICK)


def test_other_mistakes_are_named(rows):
    model = network()
    for data, optimizer, message in [
        (torch.utils.data.DataLoader(rows), sgd(model), "pass its `dataset`"),
        (rows.tensors[0], sgd(model), r"must be \(input, target\)"),
        (rows, sgd(network()), "not a parameter of the model"),
        (rows, torch.optim.LBFGS(model.parameters()), "optimizer is a LBFGS"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            polyak.torch.diagnose(model, LOSS, data, optimizer, **QUICK)
