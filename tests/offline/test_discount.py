import numpy as np
import pytest
from scipy.special import softmax
from support import model

import tabrl as tr

# At once 1 or 2, or 4 a step later.
OFFERS = model(
    *[(now, "take", 1, "later", now, True) for now in (1, 2)],
    *[(now, "wait", 1, "later", 0) for now in (1, 2)],
    ("later", "take", 1, "later", 4, True),
)


def choices(*counts):
    state, action = np.repeat([1, 1, 2, 2], counts), np.repeat(["take", "wait"] * 2, counts)
    return tr.Log(state=state, action=action, reward=np.zeros(len(state)))


def test_two_offers_give_the_discount_worked_by_hand():
    fit = tr.fit_discount(OFFERS, choices(250, 750, 750, 250))  # indifferent at 1.5, with log odds of ln 3 at 1
    assert (fit.gamma, fit.temperature) == pytest.approx((1.5 / 4, 0.5 / np.log(3)), abs=1e-4)
    assert fit.log_likelihood == pytest.approx(500 * np.log(0.25) + 1500 * np.log(0.75))
    assert fit.interval == pytest.approx((0.3634, 0.3866), abs=5e-4)  # by the delta method


def test_the_interval_is_wide_where_the_choices_cannot_tell():
    assert tr.fit_discount(OFFERS, choices(250, 750, 0, 0)).interval == pytest.approx((0.25, 1), abs=1e-3)
    assert tr.fit_discount(OFFERS, choices(50, 50, 50, 50))[1:3] == (np.inf, (0, 1))
    certain = tr.fit_discount(OFFERS, choices(0, 50, 50, 0))
    assert (certain.temperature, *certain.interval) == pytest.approx((0, 0.25, 0.5), abs=1e-3)


@pytest.mark.parametrize(("gamma", "temperature"), [(0.3, 0.2), (0.7, 0.5), (0.9, 0.3)])
def test_a_simulated_subjects_discount_is_recovered(gamma, temperature):
    mdp = tr.problems.garnet(20, 3, 2, seed=0)
    subject = softmax(tr.solve(mdp, gamma=gamma).q / temperature, axis=1)
    fit = tr.fit_discount(mdp, tr.collect(mdp, subject, steps=50_000, seed=0))
    assert gamma - 0.1 < fit.interval[0] < gamma < fit.interval[1] < gamma + 0.1
    assert fit.temperature == pytest.approx(temperature, rel=0.1)


def test_a_choice_that_the_model_lacks_is_refused_by_row():
    with pytest.raises(ValueError, match="row 1: the model has no action 'wait' in state 'later'"):
        tr.fit_discount(OFFERS, tr.Log(state=[1, "later"], action=["wait"] * 2, reward=[0, 0]))
