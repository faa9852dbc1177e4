import re
from itertools import product

import array_references as reference
import numpy as np
import pytest

import hmmfast


@pytest.mark.parametrize(
    ("tags", "grammar"),
    [
        ("O B-x I-x B-y I-y", r"(O|B-x(I-x)*|B-y(I-y)*)+"),
        ("O B-x I-x E-x S-x B-y E-y", r"(O|S-x|B-x(I-x)*E-x|B-yE-y)+"),
        ("U_x B_x I_x L_x O", r"(O|U_x|B_x(I_x)*L_x)+"),
        ("B M E S", r"(S|BM*E)+"),
        ("B I S", r"(S|BI*)+"),
        ("b i o", r"(o|bi*)+"),
        ("B-a-b I-a-b I-a", r"(B-a-b(I-a-b)*)+"),
    ],
)
def test_constraints_allow_exactly_the_well_formed_sequences(tags, grammar):
    tags = tags.split()
    model = reference.Model(*hmmfast.tag_constraints(tags))
    for length in 1, 2, 4:
        for path in product(range(len(tags)), repeat=length):
            is_legal = re.fullmatch(grammar, "".join(tags[state] for state in path))
            score = reference.path_score(model, np.zeros((length, len(tags))), path)
            assert score == (0 if is_legal else -np.inf)


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (["O", "NOUN"], r"tags\[1\] is 'NOUN'"),
        (["O", "I-PER"], "no tag begins a span"),
        ([], "no tag begins a span"),
        ({"O": 0, "B": 2}, "must be 0 to 1, but no tag has 1"),
        ({"O": 1, "B": 1}, "no tag has 0"),
        ({"O": 0, "B": 1.0}, "the id of 'B' must be an integer"),
        ({"O", "B"}, "a set doesn't keep"),
        (["B", 1], r"tags\[1\] must be a string"),
    ],
)
def test_tags_of_no_scheme(tags, message):
    with pytest.raises(hmmfast.HmmfastError, match=message):
        hmmfast.tag_constraints(tags)


@pytest.mark.parametrize(
    "tags",
    [
        {"O": 2, "B-PER": 0, "I-PER": 1},
        {2: "O", 0: "B-PER", 1: "I-PER"},
        {"2": "O", "1": "I-PER", "0": "B-PER"},
    ],
)
def test_ids_decide_the_order_of_tags(tags):
    expected = hmmfast.tag_constraints(["B-PER", "I-PER", "O"])
    np.testing.assert_equal(hmmfast.tag_constraints(tags), expected)


@pytest.mark.parametrize("special", ["[PAD]", "[CLS]", "<s>", "</s>", "<pad>", "PAD", "START"])
def test_a_special_tag_is_never_chosen(special):
    start, trans, end = hmmfast.tag_constraints([special, "O", "B-PER", "I-PER"])
    scores = [[9, 0, 1, 0], [9, 0, 0, 1], [9, 1, 0, 0]]
    assert hmmfast.viterbi(start, trans, scores, log_end=end).path.tolist() == [2, 3, 1]
    assert max(start[0], end[0], *trans[0], *trans[:, 0]) == -np.inf


@pytest.mark.full
def test_agrees_with_pytorch_crf():
    torch, torchcrf = pytest.importorskip("torch"), pytest.importorskip("torchcrf")
    torch.manual_seed(0)
    crf = torchcrf.CRF(9, batch_first=True).double()
    scores = torch.randn(20, 6, 9, dtype=torch.float64, requires_grad=True).transpose(0, 1)
    lengths = torch.tensor([20, 3, 1, 20, 11, 7])
    mask = torch.arange(20) < lengths[:, None]
    arguments, end = (crf.start_transitions, crf.transitions, scores, lengths), crf.end_transitions

    path, score = hmmfast.viterbi(*arguments, log_end=end)
    assert [row[row >= 0].tolist() for row in path] == crf.decode(scores, mask)

    probabilities, log_partition = hmmfast.posteriors(*arguments, log_end=end)
    log_probability = crf(scores, torch.from_numpy(path).clamp(min=0), mask, reduction="none")
    np.testing.assert_allclose(score - log_partition, log_probability.detach().numpy())
    (gradient,) = torch.autograd.grad(log_probability.sum(), scores)
    np.testing.assert_allclose((path[..., None] == range(9)) - probabilities, gradient, atol=1e-12)

    for dtype in torch.float32, torch.float16, torch.bfloat16:
        narrow = scores.to(dtype)
        found = hmmfast.viterbi(*arguments[:2], narrow, lengths)
        assert (found.path == hmmfast.viterbi(*arguments[:2], narrow.double(), lengths).path).all()
