import torch
from pytest import approx

from c2t.decoding import equations


def test_combine_scores_matches_table_3():
    # Scores from the paper's Table 3, which gives both terms only for «проходит». For the other two
    # tokens, one term is derived from the sum.
    causal_scores = torch.tensor([[12.531, 8.845, 12.648]])
    masked_scores = torch.tensor([[12.995, 13.692, 9.721]])
    sums = equations.combine_scores(causal_scores, masked_scores, torch.ones(3))
    assert sums[0].tolist() == approx([25.526, 22.537, 22.369])


def test_combine_scores_preserves_probability_of_token_missing_from_masked_lm():
    causal_scores = torch.tensor([[2.0, 1.0, 0.5, 0.0]])
    masked_scores = torch.tensor([[-3.0, 9.0, 77.0, 4.0]])
    scores = equations.combine_scores(
        causal_scores, masked_scores, torch.tensor([1.0, 1.0, 0.0, 1.0])
    )
    assert scores.softmax(-1)[0, 2].item() == approx(causal_scores.softmax(-1)[0, 2].item())


def compute_shifted_score(*values):
    return equations.shift_first_token_score(*map(torch.tensor, values)).item()


def test_shift_first_token_score_matches_equations_4_to_6():
    # α = (5 + 5) / (20 + 5) = 0.4 and Δ = 20 − 16 = 4, so 16 + 1.5 · 0.4 · 4.
    assert compute_shifted_score(5.0, -5.0, 20.0, 16.0, 1.5) == approx(18.4)


def test_shift_first_token_score_never_decreases_score():
    assert compute_shifted_score(19.0, -5.0, 20.0, 16.0, 0.1) == 19.0


def test_compute_shift_strength_matches_equation_7():
    assert equations.compute_shift_strength(0.3, step=12, previous_phrase_step=7) == approx(1.5)


def test_rescale_scores_maps_to_causal_lm_score_range():
    rescaled = equations.rescale_scores(
        torch.tensor([0.0, 1.0, 4.0]), torch.tensor([-6.308, 13.692, 0])
    )
    assert rescaled.tolist() == approx([-6.308, -1.308, 13.692])
