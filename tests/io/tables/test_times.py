import numpy as np
import pytest

from specstudio.engine.errors import InputError
from specstudio.io.tables import read_table, times_as_mjd


@pytest.fixture
def times(tmp_path):
    def read_times(heading, *cells):
        (tmp_path / "t.csv").write_text(f"{heading};rv\n" + "".join(f"{cell};1.5\n" for cell in cells))
        return times_as_mjd(read_table(tmp_path / "t.csv"))

    return read_times


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("MJD", "58779.75"),
        ("mjd", "2458780.25"),
        ("HJD", "2458780.25"),
        ("Time", "2458780.25"),
        ("JD", "58780.25"),
        ("HJD-2450000", "8780.25"),
        ("JD - 2400000.5", "58779.75"),
        ("BJD (-2457000)", "1780.25"),
        ("DATE-OBS", "2019-10-23T18:00:00"),
        ("date", "2019-10-23T20:00:00+02:00"),
        ("date", "2019-10-23 18:00 UT"),
        ("date", "23.10.2019 18:00"),
        ("date", "23/10/19 18:00"),
        ("date", "10/23/2019 6:00 PM"),
        ("date", "23 Oct 2019 18:00"),
        ("date", "2019 Oct 23.75"),
        ("date", "20191023.75"),
        ("date;UT", "2019-10-23;18:00"),
        ("date;UT", "2019-10-23;18.0"),
        ("date;Hour", "2019-10-23;18:00"),
        ("date;LST", "2019-10-23.75;03:10"),
        ("date;UT;exp time", "2019-10-23;6 PM;300"),
        ("date;UT start;UT mid", "2019-10-23;17:00;18:00"),
        ("date;UT start;UT end", "2019-10-23;11:00;01:00"),
        ("date;Time (UTC+2)", "2019-10-23;20:00"),
        ("date;UT-3", "2019-10-23;15:00"),
        ("date;Local time (UTC+10:30)", "2019-10-24;04:30"),
        ("Date (GMT-5)", "2019-10-23 13:00"),
        ("Date (UTC+2)", "2019-10-23T20:00+02:00"),
        ("date;U.T.", "2019-10-23;18:00"),
        ("date;Start;End", "2019-10-23;17:50;18:10"),
        ("date;start", "2019-10-23T18:00;4000"),
        ("date;UTh", "2019-10-23;18"),
        ("date;Mid-exposure (UT)", "2019-10-23;18.0"),
        ("date;Time of day [h]", "2019-10-23;18.0"),
        ("date;UT_h;UT_m;UT_s", "2019-10-23;17;59;60"),
        ("Year;Month;Day;Hour;Minute", "2019;10;23;17;60"),
        ("MJD;HJD", "58779;2458780.25"),
        ("MJD;UT", "58779;18:00"),
        ("50000+MJD", "8779.75"),
        ("MJD - 50 000", "8779.75"),
        ("MJD-5e4", "8779.75"),
        ("date;UT (hhmm)", "2019-10-23;1800"),
        ("JDhel-2400000", "58780.25"),
        ("T-2450000", "8780.25"),
        ("BJD UTC - 2 450 000", "8780.25"),
    ],
)
def test_every_spelling_of_one_moment(times, heading, cell):
    np.testing.assert_allclose(
        times(heading, cell, ";" * cell.count(";")), [58779.75, np.nan], atol=1e-8, rtol=0
    )


def test_other_rows_settle_the_order_of_day_and_month(times):
    assert times("date", "01/02/2019", "23/02/2019").tolist() == [58515, 58537]
    assert times("date", "01/02/2019", "02/23/2019").tolist() == [58485, 58537]


@pytest.mark.parametrize(
    ("heading", "cell", "reason"),
    [
        ("date", "01/02/2019", "day or the month first"),
        ("date", "Oct 2019", "not a date"),
        ("date", "2019-10-23 18:00 CEST", "not a date"),
        ("time", "58779.75", "no clear zero point"),
        ("HJD", "8780.25", "no clear zero point"),
        ("HJD", "10365.45", "no clear zero point"),
        ("date;time", "2019-10-23;18.5", "may hold exposure times"),
        ("date;UT", "2019-10-23;0.75", "may hold fractions of a day"),
        ("date;UT (hh.mm)", "2019-10-23;18.30", "may hold hours and minutes"),
        ("date;UT", "2019-10-23;1830", "1830, which is no time of day"),
        ("date;Time (CEST)", "2019-10-23;18:30", "CEST"),
        ("date;local time", "2019-10-23;18:30", "local time"),
        ("date (local)", "2019-10-23 18:30", "local"),
        ("date;Zeit", "2019-10-23;18:30", "may hold the time of day"),
        ("phase", "0.5", "No column is called"),
    ],
)
def test_ambiguous_times_are_refused(times, heading, cell, reason):
    with pytest.raises(InputError, match=reason):
        times(heading, cell)


def test_the_half_of_the_day_may_have_a_column_of_its_own(times):
    assert times("date;time;AM/PM", "2019-10-23;6:00;AM", "2019-10-23;6:00;PM").tolist() == [
        58779.25,
        58779.75,
    ]


def test_a_whole_mjd_stays_beside_what_may_be_an_exposure_time_or_an_epoch(times):
    assert times("MJD;JD_max", "58779;2458700.3", "58790;2458700.3").tolist() == [58779, 58790]
    assert times("MJD;time", "58779;12").tolist() == [58779]


def test_a_row_without_its_time_of_day_has_no_time(times):
    np.testing.assert_array_equal(times("date;UT", "2019-10-23;18:00", "2019-10-24;--"), [58779.75, np.nan])
