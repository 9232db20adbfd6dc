import pytest

from specstudio.engine.star_names import find_star, star_key

STARS = [
    ("del Cep", "delta_Cep", "δ Cephei", "V* del Cep", "DELTACEP", "Delta-Cep"),
    ("l Car", "ell Carinae", "l_Car"),
    ("V340 Nor", "V0340_Nor", "v340 Normae"),
    ("S Sge", "S Sagittae"),
    ("S Sgr", "S Sagittarii"),
    ("X Del", "X Delphini"),
    ("HV 822", "hv0822"),
    ("HV 8220",),
    ("BD+56 2806",),
    ("BD-56 2806",),
]


def test_spellings_of_one_star_share_a_key_that_no_other_has():
    keys = [{star_key(spelling) for spelling in spellings} for spellings in STARS]
    assert all(len(each) == 1 for each in keys)
    assert len(set.union(*keys)) == len(STARS)


@pytest.mark.parametrize(
    ("texts", "star"),
    [
        (("", "delCep0008-noh2o"), "del Cep"),
        (("HV 8220", "hv822_1"), "HV 8220"),
        (("hv822_1.fits",), "HV 822"),
        (("HV 82200",), None),
        (("RX Del",), None),
    ],
)
def test_a_star_is_found_at_the_start_of_a_name(texts, star):
    assert find_star(texts, [star_key(each[0]) for each in STARS]) == (star and star_key(star))
