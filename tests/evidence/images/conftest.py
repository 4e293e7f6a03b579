import pytest

from contrail.evidence.images import layers
from contrail.evidence.images.worker import _ERROR, _ITEM, ImageWorker, _answers, refused


@pytest.fixture
def in_process(monkeypatch):
    """Runs the libraries here: it is quicker, and a test can stand in for one."""

    def each(worker, function, *arguments, **named):
        for kind, value in _answers(function, arguments, named, worker.keys):
            if kind == _ERROR:
                raise refused(value)
            yield kind, value

    monkeypatch.setattr("sys.setswitchinterval", lambda _: None)
    monkeypatch.setattr(ImageWorker, "call", lambda *given: list(each(*given))[-1][1])
    monkeypatch.setattr(ImageWorker, "each", lambda *given: (item for kind, item in each(*given) if kind == _ITEM))
    yield
    for cached in (layers._stream, layers._files, layers._block_places, layers.streams._opened):
        cached.cache_clear()
