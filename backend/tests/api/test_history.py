import random
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft

LETTERS = 'Éé声aA %_"*['
# The first letter is common enough to be found by a scan.
SHARES = [8, 8, *[1] * 9]


def test_paging_search_and_totals(api):
    profile_id = api.preset(name="Historian")
    first, second, third = (
        api.finish(profile_id, text) for text in ("100% Tea", "tea_pot", "Milk")
    )

    def ids(**query):
        page = api.ok("GET", "/history", params={"profile_id": profile_id, **query})
        return [item["id"] for item in page["items"]], page["total"]

    assert ids() == ([third, second, first], 3)
    assert ids(limit=1, offset=1) == ([second], 3)
    assert ids(search="TEA") == ([second, first], 2)
    assert ids(search="%") == ([first], 1)
    assert api.ok("GET", "/history/stats")["generations_by_profile"][profile_id] == 3
    assert api.ok("GET", f"/profiles/{profile_id}")["generation_count"] == 3

    assert api.ok("POST", f"/history/{first}/favorite") == {"is_favorited": True}
    item = api.ok("GET", f"/history/{first}")
    assert (item["profile_name"], item["is_favorited"]) == ("Historian", True)
    assert item["audio_path"] == f"generations/{first}.wav"
    assert "source" not in item


@pytest.mark.parametrize("query", ["limit=0", "limit=101", "offset=-1", f"offset={2**63}"])
def test_a_page_out_of_range_is_a_validation_error(api, query):
    response = api.http.get(f"/history?{query}")
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"] == ["query", query.split("=")[0]]


def test_deleting_removes_the_file_or_stops_the_job(api):
    profile_id = api.preset()
    done = api.finish(profile_id)
    running = api.submit(profile_id, options={"delay_seconds": 60})
    for generation_id in (done, running):
        api.ok("DELETE", f"/history/{generation_id}")
        assert api.outcome(generation_id)["status"] == "not_found"
        assert not (api.server.data_dir / f"generations/{generation_id}.wav").exists()
    assert api.http.delete(f"/history/{done}").json() == {"detail": "Generation not found"}


def test_clearing_failures_keeps_the_rest(api):
    profile_id = api.preset()
    api.submit(profile_id, options={"fault": "raise"})
    good = api.finish(profile_id)
    assert api.ok("DELETE", "/history/failed")["deleted"] >= 1
    items = api.ok("GET", "/history", params={"profile_id": profile_id})["items"]
    assert [item["id"] for item in items] == [good]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    chance = random.Random(0)
    texts = ["".join(chance.choices(LETTERS, SHARES, k=chance.randint(1, 24))) for _ in range(150)]
    with closing(Library(tmp_path_factory.mktemp("search"))) as library:
        with library.database.transaction():
            owner = library.profiles.create(
                ProfileDraft(name="A", language="en", voice_type="cloned")
            )
            made = [library.generations.create(owner.id, text, {}) for text in texts]
        for generation in made[100:]:
            library.generations.delete(generation.id)
        yield library, texts[:100]


@given(st.text(LETTERS, min_size=1, max_size=4))
def test_a_search_of_any_length_finds_just_the_texts_that_hold_it(texts, search):
    library, stored = texts
    page, total = library.generations.page(None, search, 100, 0)
    expected = [text for text in reversed(stored) if search.lower() in text.lower()]
    assert ([generation.text for generation in page], total) == (expected, len(expected))
