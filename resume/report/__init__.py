"""Results for people to read: printed tables, figures for a paper, and a run as pages that work offline."""

import lazy_loader

# The writers in `__init__.pyi` load matplotlib, which is slow and which printed tables never need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
