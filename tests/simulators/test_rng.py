import numpy as np
import pytest
from scipy import stats

import tabrl as tr
from tabrl.backends.structures import RANDOM
from tabrl.simulators.rng import Random


def stream():
    return Random(np.array([(*np.random.SFC64(5).random_raw(3), 1)], RANDOM)[0])


@pytest.mark.parametrize(
    ("method", "arguments", "law"),
    [
        ("random", (), stats.uniform()),
        ("uniform", (-1, 3), stats.uniform(-1, 4)),
        ("normal", (2, 3), stats.norm(2, 3)),
        ("exponential", (4,), stats.expon(0, 4)),
        ("integers", (7,), stats.randint(0, 7)),
        ("integers", (-5, 3 * 2**30), stats.randint(-5, 3 * 2**30)),
        ("integers", (0, 3 * 2**61), stats.uniform(0, 3 * 2.0**61)),
        *(("poisson", (lam,), stats.poisson(lam)) for lam in (0.3, 9.9, 10, 47.5, 1e6)),
        *(
            ("binomial", pair, stats.binom(*pair))
            for pair in ((5, 0.3), (20, 0.5), (1000, 0.995), (400, 0.8), (10**7, 0.3))
        ),
    ],
)
def test_draws_follow_their_law(method, arguments, law):
    drawn = getattr(stream(), method)(*arguments, size=60_000)
    edges = np.unique(law.ppf(np.linspace(0, 1, 41)[1:-1]))
    edges = edges[law.cdf(edges) < 1]
    counts = np.bincount(np.searchsorted(edges, drawn), minlength=len(edges) + 1)
    assert stats.chisquare(counts, len(drawn) * np.diff([0, *law.cdf(edges), 1])).pvalue > 1e-3


def test_compiled_and_plain_draw_the_same():
    def step(state, action, rng):
        state[:2] = rng.integers(1, 4, size=2, endpoint=True)
        counts = rng.poisson(lam=30) + rng.binomial(50, 0.4) + rng.integers(3) + rng.poisson(0) + state.sum()
        return rng.normal(scale=2) + rng.uniform(1, 2) + rng.exponential() + rng.random((2, 1))[1, 0] + counts, True

    simulator = tr.Simulator(lambda state, rng: None, step, 1, 2)
    compiled, plain = (
        tr.simulate(s, 0, episodes=300, gamma=1, seed=0).returns for s in (simulator, simulator.in_python())
    )
    assert compiled.tolist() == plain.tolist()
    assert compiled.mean() == pytest.approx(5 + 30 + 20 + 1 + 1.5 + 1 + 0.5, abs=1.5)
