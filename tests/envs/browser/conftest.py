import pytest
from support.web import Site


@pytest.fixture
def site():
    """Opens the HTML of a first page, or a dict of pages."""
    opened = []

    def open_site(pages=None, **options):
        env = Site({"/": pages} if isinstance(pages, str) else pages, **options)
        opened.append(env)
        env.reset(seed=0)
        return env

    yield open_site
    for env in opened:
        env.close()
