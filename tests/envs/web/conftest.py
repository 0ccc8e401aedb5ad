import pytest


@pytest.fixture
def task_file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "tasks.yaml").write_bytes(text.encode(encoding))
        return str(tmp_path / "tasks.yaml")

    return write
