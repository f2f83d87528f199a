import asyncio
from contextlib import closing

import pytest

from voicebox.errors import Busy
from voicebox.folders import find_folders
from voicebox.library.library import Library
from voicebox.library.profiles import ProfileDraft
from voicebox.settings import Limits
from voicebox.speech.jobs import Jobs
from voicebox.speech.pipeline import Pipeline
from voicebox.speech.plan import Plan


def test_a_cancel_that_meets_a_shutdown_is_not_acknowledged_in_vain(tmp_path):
    async def scenario(library):
        draft = ProfileDraft(name="A", language="en", voice_type="cloned")
        jobs = Jobs(library, Pipeline(find_folders(tmp_path), Limits()), max_queue=9)
        plan = Plan(text="Hi", language="en", engine="dummy")
        queued = await jobs.submit(library.profiles.create(draft).id, plan)
        (stop := asyncio.Event()).set()
        closing_down = asyncio.create_task(jobs.run_until(stop))
        for _ in range(2):
            await asyncio.sleep(0)
        with pytest.raises(Busy, match="stopping"):
            await jobs.cancel(queued.id)
        await closing_down

    with closing(Library(tmp_path)) as library:
        asyncio.run(scenario(library))
        assert len(library.generations.unfinished()) == 1
