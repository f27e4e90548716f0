import os
import subprocess

import pytest


@pytest.mark.parametrize("start", [subprocess.run, os.system])
def test_a_test_outside_the_system_tests_cannot_start_a_process(start):
    with pytest.raises(pytest.fail.Exception, match="belongs in tests/system"):
        start("true")
