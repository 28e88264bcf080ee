from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from ljweb.ui.links import Link

link = Link("test")
link.number("noise", 0, 0, 40)
link.number("sigma", 1.0, 0.5, 4.0)
link.choice("sample", "bark", ["bark", "a & b=é"])
link.choice("ring", 8, [8, 16, None])
link.choices("show", ["lbp"], ["lbp", "ljp", "gabor"])
link.flag("grey")
link.integers("region", 4, 999)

views = st.fixed_dictionaries(
    {
        "noise": st.integers(0, 40),
        "sigma": st.floats(0.5, 4.0),
        "sample": st.sampled_from(["bark", "a & b=é"]),
        "ring": st.sampled_from([8, 16, None]),
        "show": st.lists(st.sampled_from(["lbp", "ljp", "gabor"]), unique=True),
        "grey": st.booleans(),
        "region": st.none() | st.tuples(*[st.integers(0, 999)] * 4),
    }
)
defaults = {name: setting.default for name, setting in link.settings.items()}
quick = settings(derandomize=True, deadline=None)


@quick
@given(views)
def test_an_address_gives_back_its_view(view):
    values, bad = link.decode(dict(parse_qsl(urlencode(link.encode(view)), keep_blank_values=True)))
    assert (defaults | values, bad) == (view, [])


@quick
@given(st.dictionaries(st.sampled_from([*defaults, "other"]), st.text() | st.text("0123456789,.-e")))
def test_any_text_is_a_value_in_bounds_or_is_named_as_bad(query):
    values, bad = link.decode(query)
    assert sorted([*values, *bad]) == sorted(query.keys() - {"other"})
    assert 0 <= values.get("noise", 0) <= 40 and 0.5 <= values.get("sigma", 1) <= 4
    assert len(values.get("region", "four")) == 4


@pytest.mark.parametrize(
    "query",
    [{"sigma": "nan"}, {"sigma": "inf"}, {"noise": "1.5"}, {"noise": "9" * 5000}, {"region": "1,2,3,-4"}],
)
def test_bad_numbers(query):
    assert link.decode(query) == ({}, list(query))


def page():
    import streamlit as st

    from ljweb.ui import links

    link = links.Link("page")
    noise, zoom = link.number("noise", 0, 0, 40), link.number("zoom", 1, 1, 4)
    links.visit("page")
    link.open()
    if not st.toggle("Hide"):
        st.slider("Noise", 0, 40, **noise.bind())
    st.text(f"{noise.value} {zoom.value}")


def test_widget_and_address_follow_each_other_and_a_bad_value_gets_a_note():
    app = AppTest.from_function(page, default_timeout=60)
    app.query_params.update(noise="7", zoom="99")
    app.run()
    assert (app.slider[0].value, app.text[0].value) == (7, "7 1")
    assert "zoom" in app.info[0].value

    app.slider[0].set_value(9).run()
    app.toggle[0].set_value(True).run().toggle[0].set_value(False).run()
    assert app.slider[0].value == 9
    assert list(app.query_params) == ["noise"] and "9" in app.query_params["noise"]
