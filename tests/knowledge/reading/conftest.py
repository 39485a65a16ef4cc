import pytest

from turnkeep.knowledge import reading
from turnkeep.workers import WorkerError


@pytest.fixture
def parts(tmp_path):
    def read(name, data):
        blob = tmp_path / "blob"
        blob.write_bytes(data.encode() if isinstance(data, str) else data)
        return list(reading.read(str(blob), name))

    return read


@pytest.fixture
def text(parts):
    return lambda name, data: "\n\n".join(part.text for part in parts(name, data))


@pytest.fixture
def refusal(parts, tmp_path):
    def code(name, data):
        with pytest.raises(WorkerError) as refused:
            parts(name, data)
        assert str(tmp_path) not in refused.value.message
        return refused.value.code

    return code


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setenv("PATH", "")
