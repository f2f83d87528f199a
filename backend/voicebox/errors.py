"""Failures whose message is written for the user."""


class VoiceboxError(Exception):
    pass


class InvalidInput(VoiceboxError):
    pass


class NothingToSpeak(InvalidInput):
    pass


class NotFound(VoiceboxError):
    pass


class TooLarge(VoiceboxError):
    pass


class DownloadFailed(VoiceboxError):
    pass


class EngineFailed(VoiceboxError):
    pass
