"""The window killed a hundred times while it stores verdicts."""

from tests.gui import test_killing


def test_a_hundred_kills(tmp_path, report):
    test_killing.test_kills_during_vetting_lose_nothing(tmp_path, kills=100)
    report("Verdicts lost in 100 kills during vetting", "none", "", "none", True)
