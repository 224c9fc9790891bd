import hashlib
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import tabrl

# numba's cache does not notice an edit to a callee in another file, so each version of the kernels has its own.
_sources = sorted((Path(tabrl.__file__).parent / "backends").rglob("*.py"))
_version = hashlib.sha256(b"".join(path.read_bytes() for path in _sources)).hexdigest()[:16]
os.environ["NUMBA_CACHE_DIR"] = str(Path(__file__).parent.parent / ".numba_cache" / _version)
os.environ["MPLBACKEND"] = "agg"

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(params=["cpp", "numba"])
def backend(request):
    if request.param == "cpp" and tabrl.backends.missing_core():
        pytest.skip(tabrl.backends.missing_core())
    return request.param
