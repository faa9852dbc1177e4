from math import exp

from pytest import approx

from hmmfast import HMM, MarkovChain


def test_three_boxes(boxes):
    seen = ["red", "white", "red"]
    assert exp(boxes.log_likelihood(seen)) == approx(0.1302)
    assert boxes.decode(seen).path == [3, 1, 3]
    assert exp(boxes.decode(seen).score) == approx(0.01225)
    best = boxes.nbest(seen, n=3)
    assert [decoding.path for decoding in best] == [[3, 1, 3], [2, 1, 3], [3, 2, 1]]
    assert [exp(score) for _, score in best] == approx([0.01225, 0.0093333, 0.0084], abs=1e-7)


def test_three_shops(shops):
    chain = MarkovChain(shops.start, shops.transition, states=shops.states)
    assert chain.after(1) == approx([0.54, 0.27, 0.19])
    assert chain.after(2) == approx([0.543, 0.284, 0.173])
    seen = ["scooter", "walk"]
    assert exp(shops.log_joint(seen, [1, 1])) == approx(0.056)
    assert exp(shops.log_likelihood(seen)) == approx(0.1272)
    assert shops.filter(seen).probabilities[-1] == approx([0.518868, 0.421384, 0.059748], abs=1e-6)
    assert shops.forecast(seen) == approx([0.549686, 0.260063, 0.190252], abs=1e-6)


def test_bmes():
    hmm = HMM.from_labelled([zip("小明是中国人", "BESBME", strict=True)], end=True)
    assert hmm.decode("小明是中国人").path == list("BESBME")
