import pytest

pytest.register_assert_rewrite("support")

import support  # noqa: E402


@pytest.fixture
def frame():
    return support.simulate()
