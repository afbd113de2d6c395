"""`polyak.torch.estimate`, against Newton's method and the sandwich written out in NumPy."""

import pickle

import numpy as np
import pytest

import polyak

torch = pytest.importorskip("torch")
nn = torch.nn

LOSS = nn.CrossEntropyLoss(reduction="none")


def softmax(output):
    return output.softmax(1)


def simulate(seed, count=1000):
    """A model with fixed features, and rows that follow it."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(4, 3), nn.Tanh(), nn.Linear(3, 3))
    with torch.no_grad():
        model[2].weight.mul_(3)
        torch.manual_seed(seed)
        x = 2 * torch.randn(count, 4)
        return model, (x, torch.multinomial(softmax(model(x)), 1)[:, 0])


def exact(model, rows, decay, cluster=None):
    """The last layer's optimum and covariance, in the order weight, bias."""
    x = np.column_stack([model[:2](rows[0]).detach().double(), np.ones(len(rows[0]))])
    y, theta = np.eye(3)[rows[1]], np.zeros((3, 4))
    for _ in range(20):
        p = np.exp(x @ theta.T)
        p /= p.sum(1, keepdims=True)
        g = ((p - y)[:, :, None] * x[:, None] + decay * theta).reshape(-1, 12)
        w = p[:, :, None] * (np.eye(3) - p[:, None])
        hessian = np.einsum("nab,ni,nj->aibj", w, x, x).reshape(12, 12)
        influence = g @ np.linalg.pinv(hessian + decay * len(x) * np.eye(12), rcond=1e-10)
        theta -= influence.sum(0).reshape(3, 4)
    if cluster is not None:
        influence = np.array([influence[cluster == it].sum(0) for it in np.unique(cluster)])
    order = [0, 1, 2, 4, 5, 6, 8, 9, 10, 3, 7, 11]
    return theta.ravel()[order], (influence.T @ influence)[np.ix_(order, order)]


class Branching(nn.Module):
    """vmap cannot follow its branch, and its output is not a layer's own."""

    def forward(self, x):
        return x + 0 if x.sum() > 0 else x * 1


@pytest.mark.parametrize(
    ("tail", "count", "cluster"),
    [([], 1000, None), ([], 1000, np.arange(1000) // 4), ([Branching()], 150, None)],
)
def test_a_decayed_head_gets_the_exact_fit_and_errors(tail, count, cluster):
    model, rows = simulate(1, count)
    model.extend(tail)
    before = model[2].weight.clone()
    found = polyak.torch.estimate(model, LOSS, rows, params="2", weight_decay=0.01, cluster=cluster)
    theta, covariance = exact(model, rows, 0.01, cluster)
    errors = np.sqrt(np.diag(covariance))
    assert abs((found.params - theta) / errors).max() < 0.1
    np.testing.assert_allclose(found.bse, errors, rtol=0.05)
    assert found.start_gap > 1 > 10 * found.gap
    assert torch.equal(model[2].weight, before)
    np.testing.assert_allclose(found.model[2].bias.detach(), found.params[9:], rtol=1e-6)
    assert "The trained weights were" in repr(found)


def test_the_start_gap_is_in_standard_errors_and_blind_to_a_shift_of_all_classes():
    model, rows = simulate(1)
    theta, covariance = exact(model, rows, 0.01)
    # Moving by a column of the covariance over its error is a step of one standard error.
    start = theta + 2 * covariance[0] / np.sqrt(covariance[0, 0])
    start[9:] += 1
    nn.utils.vector_to_parameters(torch.tensor(start).float(), model[2].parameters())
    found = polyak.torch.estimate(model, LOSS, rows, params="2", weight_decay=0.01)
    assert found.start_gap == pytest.approx(2, rel=0.1)


def test_flat_directions_withhold_weights_and_logits_but_not_probabilities():
    model, rows = simulate(1)
    with pytest.warns(polyak.FitWarning):
        found = polyak.torch.estimate(model, LOSS, rows, params=model[2].parameters())
    assert [warning.code for warning in found.warnings] == ["flat"]
    new = rows[0][:2]
    assert np.isnan(found.bse).all()
    assert np.isnan(found.predict(new).lower).all()

    theta, covariance = exact(model, rows, 0)
    features = model[:2](new).detach().double()

    def chances(theta):
        return softmax(features @ theta[:9].view(3, 3).T + theta[9:]).ravel()

    slopes = torch.autograd.functional.jacobian(chances, torch.tensor(theta)).numpy()
    errors = np.sqrt(np.diag(slopes @ covariance @ slopes.T))
    predicted = found.predict(new, transform=softmax)
    assert (
        abs((predicted.estimate.ravel() - chances(torch.tensor(theta)).numpy()) / errors).max()
        < 0.1
    )
    np.testing.assert_allclose(predicted.std_error.ravel(), errors, rtol=0.1)


def test_functions_of_the_model_stand_in_for_the_weights():
    model, rows = simulate(1)
    new, options = rows[0][:1], {"params": model[2], "weight_decay": 0.01}
    functions = [lambda model: softmax(model(new))[0, 2]]
    chosen = polyak.torch.estimate(model, LOSS, rows, functions=functions, **options)
    whole = polyak.torch.estimate(model, LOSS, rows, **options).predict(new, transform=softmax)
    assert chosen.bse[0] == pytest.approx(whole.std_error[0, 2], rel=1e-3)
    with pytest.raises(ValueError, match="of its `functions` alone"):
        chosen.predict(new)


def test_mistakes_are_named():
    model, rows = simulate(1)
    with pytest.raises(ValueError, match=r"params names 'head', but the model has 0\.weight"):
        polyak.torch.estimate(model, LOSS, rows, params=["head"])
    with pytest.raises(ValueError, match='reduction="none"'):
        polyak.torch.estimate(model, nn.CrossEntropyLoss(), rows)
    with pytest.raises(ValueError, match="weight_decay is -1"):
        polyak.torch.estimate(model, LOSS, rows, weight_decay=-1)


def test_a_solution_pickles_without_its_model():
    model, rows = simulate(1, 300)
    found = polyak.torch.estimate(model, LOSS, rows, params="2", weight_decay=0.01)
    copy = pickle.loads(pickle.dumps(found))
    assert type(copy) is polyak.Solution
    np.testing.assert_array_equal(copy.replicas, found.replicas)
    np.testing.assert_array_equal(copy.conf_int(), found.conf_int())
