from voicebox.speech.piece import Piece

MAX_TITLE_CHARS = 200


class Chapters:
    """A chapter for each heading. Headings with no text between them share one."""

    def __init__(self, title: str) -> None:
        self._opening_title = title
        self.starts: list[tuple[str, float]] = []
        self._has_body = False

    def add(self, piece: Piece) -> None:
        if piece.heading:
            title, start = piece.heading
            if self.starts and not self._has_body:
                earlier, start = self.starts.pop()
                title = f"{earlier}: {title}"[-MAX_TITLE_CHARS:]
            self.starts.append((title, start if self.starts else 0))
            self._has_body = False
        elif piece.timings:
            self.starts = self.starts or [(self._opening_title, 0)]
            self._has_body = True
