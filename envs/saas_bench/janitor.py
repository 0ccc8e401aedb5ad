"""Releases a run that its episode could not. A `Lease` starts it with the URL, the request id and the run id or ''."""

import sys
import time

from resume.errors import Broken, UsageError

from .service import Failed, Service

PATIENCE = 2 * 3600.0
"""Seconds to keep trying. This outlasts the slowest preparation, during which the service refuses a release."""
GRACE = 60.0
"""Seconds for which a request that the service has not heard of may still be on its way."""


def release(service: Service, request_id: str, run_id: str) -> bool:
    """Keep trying to release the run. Returns True once it is released, or turns out never to have existed."""
    start, wait = time.monotonic(), 0.2
    while (waited := time.monotonic() - start) < PATIENCE:
        try:
            run_id = run_id or service.find(request_id).run_id
            service.release(run_id)
        except UsageError:
            return False
        except Broken as failure:
            if isinstance(failure, Failed) and failure.status == 404 and not run_id and waited > GRACE:
                return True
        else:
            return True
        time.sleep(wait)
        wait = min(1.5 * wait, 30)
    return False


if __name__ == "__main__":
    url, *ids = sys.argv[1:]
    sys.exit(0 if release(Service(url), *ids) else 1)
