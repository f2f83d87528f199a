"""The long-lived objects that routes work with. The lifespan owns them."""

from dataclasses import dataclass

from starlette.requests import Request

from voicebox.library.library import Library
from voicebox.lifetime import Lifetime
from voicebox.speech.jobs import Jobs
from voicebox.speech.pipeline import Pipeline


@dataclass(frozen=True)
class Services:
    library: Library
    pipeline: Pipeline
    jobs: Jobs
    lifetime: Lifetime


def services(request: Request) -> Services:
    found: Services = request.state.services
    return found
