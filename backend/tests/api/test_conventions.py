import pytest


def test_health(api):
    health = api.ok("GET", "/health")
    assert health["status"] == "healthy"
    assert isinstance(health["model_loaded"], bool) and health["gpu_available"] is False
    assert api.ok("GET", "/") == {"message": "voicebox API", "version": "0.5.0"}


def test_unknown_routes_and_methods_answer_in_json(api):
    missing, wrong = api.http.get("/nowhere"), api.http.put("/health")
    assert (missing.status_code, missing.json()) == (404, {"detail": "Not Found"})
    assert (wrong.status_code, wrong.json()) == (405, {"detail": "Method Not Allowed"})


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff\xfe", b'{"name": NaN}', rb'{"name": "\ud800"}', b"[" * 5000]
)
def test_a_malformed_body_is_a_validation_error(api, body):
    response = api.http.post("/profiles", content=body)
    assert response.status_code == 422
    (fault,) = response.json()["detail"]
    assert set(fault) == {"type", "loc", "msg", "input"}
    assert fault["loc"][0] == "body"


def test_a_body_without_a_declared_length_is_limited_too(api):
    response = api.http.post("/profiles", content=(bytes(2**20) for _ in range(13)))
    assert response.status_code == 413
