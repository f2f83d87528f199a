"""One run of the gate, from flags to exit code."""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx

from gate import RowFailure, SetupError, client
from gate.audio import check_audio, read_audio
from gate.options import Reference, find_binary, find_reference, parse_options, write_stand_ins
from gate.report import Report, Result
from gate.rows import LANGUAGE_ROWS, ROWS, SEED, Row, select
from gate.server import Server, new_user
from gate.words import check_words


class RowTimeout(RowFailure):
    pass


class Gate:
    def __init__(
        self,
        server: Server,
        options: argparse.Namespace,
        reference: Reference | None,
        stand_ins: set[str],
    ) -> None:
        self._stand_ins = stand_ins
        self._server, self._http, self._options = server, server.client, options
        self._presets: dict[tuple[str, str], str] = {}
        try:
            self._clone = reference and client.create_cloned_profile(self._http, reference)
        except (RowFailure, httpx.HTTPError) as error:
            raise SetupError(f"Could not create the cloned profile: {error}") from error

    def run(self, row: Row) -> Result:
        result = Result(row.label)
        try:
            self._attempt(row, result)
        # Whatever a broken server sends back must cost one row and no more.
        except Exception as error:
            result.result = "timeout" if isinstance(error, RowTimeout) else "failed"
            result.error = str(error) if isinstance(error, RowFailure) else repr(error)
            result.log_tail = self._server.log_tail()
        else:
            result.result = "stand-in" if row.model in self._stand_ins else "passed"
        return result

    def _attempt(self, row: Row, result: Result) -> None:
        result.cached = row.model is None or client.is_downloaded(self._http, row.model)
        timeout = self._options.timeout_cached if result.cached else self._options.timeout_download
        body = {
            "profile_id": self._profile(row),
            "text": row.text,
            "language": row.language,
            "engine": row.engine,
            "seed": SEED,
            "normalize": True,
            **({"model_size": row.size} if row.size else {}),
            **({"options": row.options} if row.options else {}),
        }
        started = time.monotonic()
        try:
            generation_id = self._generate(body, timeout)
        finally:
            result.elapsed_seconds = time.monotonic() - started
        audio = client.checked(self._http.get(f"/audio/{generation_id}")).content
        item = client.checked(self._http.get(f"/history/{generation_id}")).json()
        if (self._server.data_dir / item["audio_path"]).read_bytes() != audio:
            raise RowFailure("The file at audio_path is not the audio that the server sends")
        if row.model in self._stand_ins:
            _, result.audio_seconds = read_audio(audio)
            return
        result.audio_seconds = check_audio(audio)
        result.speed = result.audio_seconds / result.elapsed_seconds
        if self._options.check_words and row.model:
            result.heard = client.transcribe(self._http, audio, row.language, self._options.whisper)
            check_words(row.text, result.heard)

    def _generate(self, body: dict, timeout: float) -> str:
        generation_id = client.checked(self._http.post("/generate", json=body)).json()["id"]
        outcome = client.await_outcome(self._http, generation_id, timeout)
        if outcome is None:
            # Left running, it would hold the queue against the remaining rows.
            with suppress(httpx.HTTPError):
                self._http.post(f"/generate/{generation_id}/cancel")
            raise RowTimeout(f"Not finished within {timeout:g} s")
        if outcome["status"] != "completed":
            raise RowFailure(outcome.get("error") or outcome["status"])
        return generation_id

    def _profile(self, row: Row) -> str:
        if row.clones:
            return self._clone
        if row.design:
            return client.create_designed_profile(self._http, row.design)
        key = (row.engine, row.preset)
        if key not in self._presets:
            self._presets[key] = client.create_preset_profile(self._http, *key)
        return self._presets[key]


def main(argv: list[str] | None = None, rows: Sequence[Row] = ROWS) -> int:
    options = parse_options(argv)
    try:
        rows = select([*rows, *LANGUAGE_ROWS * options.all_languages], options.only, options.skip)
        reference = find_reference(options) if any(row.clones for row in rows) else None
        binary = find_binary(options)
        options.output_dir.mkdir(parents=True, exist_ok=True)
    except (SetupError, OSError) as error:
        print(f"Set-up error: {error}", file=sys.stderr)
        return 2
    report = Report(str(binary), datetime.now(UTC).strftime("%Y%m%d-%H%M%S"))
    data_dir = Path(tempfile.mkdtemp(prefix="voicebox-gate-"))
    # With a space and an accent, as people's own have.
    home = Path(tempfile.mkdtemp(prefix="voicebox hôme-"))
    try:
        log = options.output_dir / f"server-{report.timestamp}.log"
        variables, stand_ins = new_user(home), set()
        if options.stand_in_weights:
            variables["VOICEBOX_MODELS_DIR"] = str(home / "models")
            stand_ins = write_stand_ins(home / "models")
        server = Server(binary, data_dir, log, options.port, variables)
        _drive(server, options, rows, reference, stand_ins, report)
    except (SetupError, OSError) as error:
        report.setup_error = str(error)
        print(f"Set-up error: {error}", file=sys.stderr)
    finally:
        shutil.rmtree(home, ignore_errors=True)
        if options.keep_data_dir:
            print(f"Data folder kept: {data_dir}")
        else:
            shutil.rmtree(data_dir, ignore_errors=True)
    if report.port_freed is False:
        print("The port was still in use after the server stopped", file=sys.stderr)
    print(f"Report: {report.write(options.output_dir)}\n{report.summary}")
    return report.exit_code


def _drive(
    server: Server,
    options: argparse.Namespace,
    rows: Sequence[Row],
    reference: Reference | None,
    stand_ins: set[str],
    report: Report,
) -> None:
    try:
        server.wait_until_healthy()
        gate = Gate(server, options, reference, stand_ins)
        for row in rows:
            result = gate.run(row)
            report.rows.append(result)
            detail = (
                result.error or f"{result.audio_seconds:.1f} s in {result.elapsed_seconds:.1f} s"
            )
            print(f"{result.result:10}{result.row:24}{detail}", flush=True)
    finally:
        report.port_freed = server.stop()
