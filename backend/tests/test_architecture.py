"""The rules of docs/architecture.md."""

import ast
import re
import subprocess
import sys

from support import ROOT

PACKAGE = ROOT / "backend/voicebox"
MODULES = {
    path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")
}

BASICS = {
    "__init__", "chains", "chatting", "clock", "errors", "files", "folders", "hearing",
    "lifetime", "logs", "process", "settings", "utterance", "watched",
}  # fmt: skip
MAY_IMPORT = {
    "__main__": {"cli"},
    "cli": {"server", "commands", "worker"},
    "commands": {"speech", "library", "models", "text", "audio", "worker"},
    "server": {"app", "exchange", "library"},
    "app": {"api", "speech", "library", "models"},
    "api": {"exchange", "speech", "library", "models", "text", "audio"},
    "speech": {"library", "models", "text", "audio", "worker"},
    "exchange": {"speech", "library", "text", "audio"},
    "library": {"audio"},
    "worker": {"engines"},
    "engines": {"nn", "text", "audio"},
}
MUTATORS = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}


def test_imports_run_one_way():
    for path, tree in MODULES.items():
        layer = path.parts[0].removesuffix(".py")
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
        names = [getattr(node, "module", None) or node.names[0].name for node in imports]
        used = {name.split(".")[1] for name in names if name.startswith("voicebox.")}
        assert used <= BASICS | MAY_IMPORT.get(layer, set()) | {layer}, path


def test_nothing_in_the_server_process_imports_torch():
    modules = [
        ".".join(("voicebox", *path.with_suffix("").parts))
        for path in MODULES
        if path.parts[0] not in ("engines", "nn", "__main__.py")
    ]
    code = f"import sys, {', '.join(modules)}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_what_only_downloads_and_uploads_need_is_not_imported_at_start():
    modules = "voicebox.server, voicebox.commands.say, voicebox.commands.catalogue"
    code = f"import sys, {modules}; sys.exit(bool({{'av', 'httpx'}} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_modules_hold_constants_and_nothing_changes_them():
    for path, tree in MODULES.items():
        targets = [
            getattr(node, "targets", None) or [getattr(node, "target", None)] for node in tree.body
        ]
        names = {n.id for t in targets if t[0] for n in ast.walk(t[0]) if isinstance(n, ast.Name)}
        assert all(name[0].isupper() or name in ("log", "__version__") for name in names), path
        for node in ast.walk(tree):
            assert not isinstance(node, ast.Global), path
            if isinstance(node, ast.Attribute | ast.Subscript):
                changes = (
                    not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in MUTATORS
                )
                assert not (changes and getattr(node.value, "id", None) in names), path


def test_nothing_unpickles_a_file():
    for path, tree in MODULES.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not re.search(
                    r"pickle|joblib|shelve|torch.* import .*\bload\b", ast.unparse(node)
                ), path
            if isinstance(node, ast.Call):
                call = ast.unparse(node)
                assert "allow_pickle" not in call and not call.startswith("torch.jit.load("), path
                assert not call.startswith("torch.load(") or "weights_only=True" in call, path
