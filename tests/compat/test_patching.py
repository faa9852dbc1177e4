import sys
from types import ModuleType

import pytest

from hmmfast.compat._patching import Patch
from hmmfast.errors import MissingExtraError


@pytest.fixture
def peer(monkeypatch):
    class Base:
        def inherited(self):
            return "peer"

    class Model(Base):
        @classmethod
        def own(cls):
            return cls

    module = ModuleType("some_peer")
    module.__version__, module.Model = "0.3.2", Model
    monkeypatch.setitem(sys.modules, "some_peer", module)
    return module


def test_installing_twice_is_undone_by_one_uninstall(peer):
    before = dict(vars(peer.Model))
    changes = [(peer.Model, "own", 1), (peer.Model, "inherited", 2)]
    patch = Patch("some_peer", ["0.3"], lambda: changes)
    patch.install()
    patch.install()
    assert (patch.installed, peer.Model.own, peer.Model.inherited) == (True, 1, 2)
    patch.uninstall()
    assert not patch.installed
    assert vars(peer.Model) == before
    patch.uninstall()


@pytest.mark.parametrize("version", ["0.30.1", "0.4", "1.0.3"])
def test_another_release_is_refused(peer, version):
    peer.__version__ = version
    with pytest.raises(ImportError, match=f"fits some_peer 0.3, but {version} is installed"):
        Patch("some_peer", ["0.3"], lambda: [(peer, "extra", 1)]).install()
    assert not hasattr(peer, "extra")


def test_a_missing_peer_gives_the_install_command():
    with pytest.raises(MissingExtraError, match="pip install"):
        Patch("absent_peer", ["1"], list).install()
