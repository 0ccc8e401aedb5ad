import pytest
from support.saas_service import KEY, SaasService


@pytest.fixture
def service(monkeypatch):
    """Every test also checks that nothing is left prepared."""
    monkeypatch.setenv("PLAYGROUND_API_KEY", KEY)
    with SaasService() as service:
        yield service
        service.faults.clear()
        service.ready.set()
        service.until(lambda: not service.runs)
