import pytest


@pytest.fixture
def model(server, monkeypatch):
    """A priced model on the scripted server."""
    monkeypatch.delenv("THINKROOM_API_KEY", raising=False)
    return f"openai/m,base_url={server.url},price_in=1,price_out=2"
