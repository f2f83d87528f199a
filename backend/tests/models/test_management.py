"""Loading, deleting and moving models, and installing GPU builds."""

import hashlib
import io
import shutil
import tarfile

import pytest

from support import Api, serving
from voicebox import BUILD_FILE
from voicebox.models.qwen import QWEN
from voicebox.models.store import ModelStore

MODEL = QWEN.model("0.6B")


@pytest.fixture
def store(stand_in_models, tmp_path):
    """One of our models, a file of it linked as the hub's client does, and another program's."""
    store = ModelStore(tmp_path / "models")
    shutil.copytree(ModelStore(stand_in_models).repository(MODEL), store.repository(MODEL))
    (store.repository(MODEL) / "blobs").mkdir()
    (config := store.snapshot(MODEL) / "config.json").rename(store.repository(MODEL) / "blobs/c")
    config.symlink_to("../../blobs/c")
    (store.root / "models--someone--else").mkdir()
    return store


def test_a_move_takes_only_our_models_and_they_work_where_they_arrive(start_api, store, tmp_path):
    api, target = start_api(VOICEBOX_MODELS_DIR=store.root), tmp_path / "new place"
    for bad in (store.root, store.root / "inside", "relative"):
        assert api.refusal("POST", "/models/migrate", json={"destination": str(bad)})[0] == 400
    assert "moved" not in api.ok("POST", "/models/migrate", json={"destination": str(target)})
    for _ in range(2):  # The desktop app may subscribe after the end.
        assert list(api.events("/models/migrate/progress"))[-1]["status"] == "complete"
    assert [path.name for path in store.root.iterdir()] == ["models--someone--else"]
    assert api.ok("GET", "/models/cache-dir") == {"path": str(target)}
    api.ok("POST", "/models/load?model_size=0.6B")
    assert api.model(MODEL.name)["loaded"]
    api.ok("DELETE", f"/models/{MODEL.name}")
    assert not api.workers() and not [path for path in target.rglob("*") if path.is_file()]
    assert api.refusal("DELETE", f"/models/{MODEL.name}")[0] == 404


def test_a_move_to_another_disk_that_fills_it_changes_nothing(start_api, sandbox, store, tmp_path):
    small, large = (sandbox.mount_disk(tmp_path / f"{size}", megabytes=size) for size in (1, 200))
    api = start_api(program=sandbox.program, VOICEBOX_MODELS_DIR=store.root)

    def move(name):
        api.ok("POST", "/models/migrate", json={"destination": str(tmp_path / name)})
        return list(api.events("/models/migrate/progress"))[-1]

    weights = (store.snapshot(MODEL) / "model.safetensors").read_bytes()
    assert "disk is full" in move("1")["error"] and store.is_downloaded(MODEL)
    assert not [path for path in small.rglob("*") if path.is_file()]
    assert move("200")["status"] == "complete" and api.model(MODEL.name)["downloaded"]
    assert (ModelStore(large).snapshot(MODEL) / "model.safetensors").read_bytes() == weights


def build(version="0.5.0", extra=BUILD_FILE):
    members = {
        "voicebox-server-cuda": f"#!/bin/sh\necho voicebox-server {version}\n",
        extra: '{"libraries": "cu130"}',
    }
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, text in members.items():
            info = tarfile.TarInfo(name)
            info.size, info.mode = len(text), 0o755
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


def offered(hub, content, digest_of=None):
    hub.files[f"{hub.prefix}/cuda.tar.gz"] = content
    digest = hashlib.sha256(digest_of or content).hexdigest()
    return {"VOICEBOX_CUDA_BUILD": f"{hub.url}/cuda.tar.gz#sha256={digest}"}


@pytest.mark.frozen
def test_a_gpu_build_appears_whole_and_can_be_deleted(start_api, hub):
    api = start_api(**offered(hub, build()))
    status, detail = api.refusal("POST", "/backend/download-rocm")
    assert status == 400 and "VOICEBOX_ROCM_BUILD" in detail
    hub.flowing.clear()
    assert api.ok("POST", "/backend/download-cuda")["progress_key"] == "cuda-backend"
    assert api.refusal("POST", "/backend/download-cuda")[0] == 409
    during = api.ok("GET", "/backend/cuda-status")
    assert during["downloading"] and not during["available"]
    hub.flowing.set()
    assert list(api.events("/backend/cuda-progress"))[-1]["status"] == "complete"
    after, backends = api.ok("GET", "/backend/cuda-status"), api.server.data_dir / "backends"
    assert after["binary_path"] == str(backends / "cuda/voicebox-server-cuda")
    assert (after["cuda_libs_version"], after["active"]) == ("cu130", False)
    assert "already downloaded" in api.refusal("POST", "/backend/download-cuda")[1]
    api.ok("DELETE", "/backend/cuda")
    assert not list(backends.iterdir()) and api.refusal("DELETE", "/backend/cuda")[0] == 404


@pytest.mark.parametrize(
    ("content", "pinned", "cause"),
    [
        (build(), b"another", "checksum is wrong"),
        (build("0.4.0"), None, "--version"),
        (build(extra="../../escaped"), None, "outside the destination"),
    ],
    ids=["checksum", "version", "path"],
)
def test_a_wrong_gpu_build_leaves_nothing(start_api, hub, content, pinned, cause):
    api = start_api(**offered(hub, content, pinned))
    api.ok("POST", "/backend/download-cuda")
    assert cause in list(api.events("/backend/cuda-progress"))[-1]["error"]
    assert not list((api.server.data_dir / "backends").iterdir())


def test_voicebox_s_own_gpu_build_is_warned_of_and_a_running_one_is_not_deleted(tmp_path):
    (folder := tmp_path / "data/backends/cuda").mkdir(parents=True)
    (folder / "voicebox-server-cuda").touch()
    with serving(Api(tmp_path, VOICEBOX_BACKEND_VARIANT="cuda")) as api:
        assert api.ok("GET", "/health")["backend_variant"] == "cuda"
        assert api.refusal("DELETE", "/backend/cuda")[0] == 409
    assert "launches that in place of this server" in (tmp_path / "server.log").read_text()
