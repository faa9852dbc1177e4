"""The CRF layer gives pytorch-crf's losses, gradients and tags."""

import copy
import pickle
from importlib import import_module
from types import SimpleNamespace

import pytest
from drop_in_modes import MODES, installed, using

pytestmark = pytest.mark.full
N_TAGS = 5


@pytest.fixture(scope="module", autouse=True)
def _import_torch():
    """Only when a test runs, since it takes seconds."""
    global torch, torchcrf, drop_in, assert_close
    torch, torchcrf = pytest.importorskip("torch"), pytest.importorskip("torchcrf")
    drop_in, assert_close = import_module("hmmfast.compat.torchcrf"), torch.testing.assert_close


def layers(batch_first=True, dtype=None, cls=None):
    torch.manual_seed(0)
    theirs = torchcrf.CRF(N_TAGS, batch_first)
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    ours = (cls or drop_in.CRF)(N_TAGS, batch_first)
    ours.load_state_dict(theirs.state_dict())
    return ours.to(dtype or torch.float64), theirs.to(dtype or torch.float64)


def batch(batch_first=True, dtype=None):
    torch.manual_seed(1)
    mask = torch.arange(7) < torch.tensor([7, 1, 4, 4])[:, None]
    parts = (
        torch.randn(4, 7, N_TAGS, dtype=dtype or torch.float64),
        torch.randint(N_TAGS, (4, 7)),
        mask,
    )
    return [part if batch_first else part.transpose(0, 1) for part in parts]


def results(crf, emissions, tags, mask, reduction="none"):
    emissions = emissions.clone().requires_grad_()
    value = crf(emissions, tags, mask, reduction)
    loss = value @ value.new_tensor([0.5, -2, 0, 0.5]) if reduction == "none" else -value
    gradients = torch.autograd.grad(loss, [emissions, *crf.parameters()])
    with torch.no_grad():
        return value, gradients, crf(emissions, tags, mask, reduction), crf.decode(emissions, mask)


@pytest.mark.filterwarnings("ignore:where received a uint8")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("has_mask", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_losses_gradients_and_tags_agree(
    mode, reduction, batch_first, has_mask, dtype, monkeypatch
):
    ours, theirs = layers(batch_first, getattr(torch, dtype))
    emissions, tags, mask = batch(batch_first, getattr(torch, dtype))
    arguments = emissions, tags, mask if has_mask else None, reduction
    expected = results(theirs, *arguments)
    monkeypatch.delattr(torch, "logsumexp")  # which pytorch-crf's own code needs
    with using(mode, drop_in, theirs, ours) as crf:
        assert_close(results(crf, *arguments), expected)


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("on_engine", [False, True])
def test_holes_are_skipped_and_never_read(batch_first, on_engine):
    class OwnStep(drop_in.CRF):
        def _compute_score(self, *arguments):
            calls.append(1)
            return super()._compute_score(*arguments)

    calls = []
    ours, theirs = layers(batch_first, cls=None if on_engine else OwnStep)
    emissions, tags, mask = batch(batch_first)
    expected = results(theirs, emissions, tags, mask)

    def spread(tensor, filling):
        """A hole before every step."""
        time = int(batch_first)
        return torch.stack([torch.full_like(tensor, filling), tensor], time + 1).flatten(
            time, time + 1
        )

    found = results(ours, spread(emissions, torch.nan), spread(tags, -100), spread(mask.long(), 0))
    gradients = spread(expected[1][0], 0), *expected[1][1:]
    assert_close(found, (expected[0], gradients, *expected[2:]))
    assert bool(calls) != on_engine


def test_forbidden_moves_and_half_precision():
    ours, theirs = layers(dtype=torch.float32)
    emissions, tags, mask = batch(dtype=torch.bfloat16)
    for crf in ours, theirs:
        crf.transitions.data[4, :4] = crf.start_transitions.data[4] = -1e4
    found, expected = (results(crf, emissions, tags % 4, mask) for crf in (ours, theirs))
    assert_close(found, expected)
    ours.transitions.data[4, :4] = -torch.inf
    assert_close(results(ours, emissions, tags % 4, mask), expected)


def test_second_derivatives_and_function_transforms():
    emissions, tags, mask = batch()

    def derivatives(crf):
        given = emissions.clone().requires_grad_()
        (gradient,) = torch.autograd.grad(crf(given, tags, mask), given, create_graph=True)
        second = torch.autograd.grad(gradient.square().sum(), [given, *crf.parameters()])
        return second, torch.func.grad(lambda scores: crf(scores, tags, mask))(emissions)

    assert_close(*map(derivatives, layers()))


@pytest.mark.filterwarnings("ignore")
def test_a_trace_holds_the_operations_and_not_their_result():
    ours, theirs = layers()
    emissions, tags, mask = batch()
    traced = torch.jit.trace(ours, (emissions, tags, mask))
    assert_close(traced(emissions * 2, tags, mask), theirs(emissions * 2, tags, mask))


@pytest.mark.filterwarnings("ignore")
def test_compiling_inference_mode_autocast_and_checkpoints():
    from torch.utils.checkpoint import checkpoint

    ours, theirs = layers(dtype=torch.float32)
    emissions, tags, mask = batch(dtype=torch.float32)
    expected = theirs(emissions, tags, mask)
    assert_close(torch.compile(ours, backend="eager")(emissions, tags, mask), expected)
    for mode in torch.inference_mode(), torch.autocast("cpu"):
        with mode:
            assert_close(ours(emissions.clone(), tags, mask), expected)
    checkpoint(ours, emissions, tags, mask, use_reentrant=False).backward()
    expected.backward()
    assert_close(ours.transitions.grad, theirs.transitions.grad)


def test_other_devices_get_the_peers_code():
    emissions, tags, _ = (part.to("meta") for part in batch())
    with pytest.raises(RuntimeError, match="meta") as error:  # Its asserts need real values.
        layers()[0].to("meta")(emissions, tags)
    assert any(
        entry.path.parent.name == "torchcrf" and entry.name == "_validate"
        for entry in error.traceback
    )


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [
        ("emissions", (2, 3, 1), float("nan"), r"emissions\[2, 3, 1\] is nan"),
        ("emissions", (2, 3), -float("inf"), "sequence 2 is impossible"),
        ("transitions", (1, 0), float("inf"), r"transitions\[1, 0\] is inf"),
        ("tags", (3, 2), -100, r"tags\[3, 2\] is -100"),
        ("tags", (3, 2), N_TAGS, "tags are 0 to 4"),
        ("mask", 2, False, "sequence 2 is wholly masked"),
    ],
)
def test_bad_values_are_named(name, place, value, message):
    crf, (emissions, tags, mask) = layers()[0], batch()
    given = SimpleNamespace(
        emissions=emissions, tags=tags, mask=mask, transitions=crf.transitions.data
    )
    getattr(given, name)[place] = value
    for has_gradients in False, True:
        with torch.set_grad_enabled(has_gradients), pytest.raises(ValueError, match=message):
            crf(emissions, tags, mask)


def test_bad_shapes_and_reductions():
    crf, (emissions, tags, mask) = layers()[0], batch()
    for arguments, message in [
        ((emissions[0], tags), "dimension of 3"),
        ((emissions[..., :2], tags), "last dimension"),
        ((emissions, tags.T), "emissions and tags"),
        ((emissions, tags, mask.T), "emissions and mask"),
        ((emissions, tags.float()), "integers"),
        ((emissions[:, :0], tags[:, :0]), "no steps"),
        ((emissions, tags, mask, "total"), "invalid reduction"),
    ]:
        with pytest.raises(ValueError, match=message):
            crf(*arguments)
    assert crf.decode(emissions[:0]) == [] and crf(emissions[:0], tags[:0]) == 0


def test_pickles():
    ours, theirs = layers()
    assert_close(pickle.loads(pickle.dumps(ours))(*batch()), ours(*batch()))
    with installed(drop_in):
        assert b"hmmfast" not in pickle.dumps(theirs)


def test_a_small_tagger_trains_to_the_same_losses():
    """A word's tag depends on the tag before it, so the transitions have to be learned."""
    torch.manual_seed(0)
    words = torch.randint(20, (32, 12))
    tags = (words % 2).cumsum(dim=1) % N_TAGS
    mask = torch.arange(12) < torch.randint(3, 13, (32, 1))
    embedding = torch.nn.Embedding(20, N_TAGS)

    def train(crf):
        encoder, losses = copy.deepcopy(embedding), []
        optimiser = torch.optim.Adam([*encoder.parameters(), *crf.parameters()], lr=0.1)
        for _ in range(60):
            optimiser.zero_grad()
            losses.append(-crf(encoder(words), tags, mask, "token_mean"))
            losses[-1].backward()
            optimiser.step()
        return torch.stack(losses), crf.decode(encoder(words), mask)

    ours, theirs = map(train, layers(dtype=torch.float32))
    assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
    assert ours[0][-1] < ours[0][0] / 2
