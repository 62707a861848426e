import pytest


@pytest.fixture
def thesis(local):
    """A project's folder, on a laptop with the one setup `haas`, whose host is this machine."""
    local.setup_here("haas")
    return local.project("thesis", {"train.sh": 'mkdir -p results; echo "$@" >results/words\n'})
