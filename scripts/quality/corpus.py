"""What every voice says. Numbers are words, so that a transcript can be compared as it is."""

SENTENCES = (
    "The ferry left an hour late, and most passengers stayed on deck to watch the city lights.",
    "Would you mind telling me which of these keys opens the garden shed?",
    "He measured the shelf twice, cut the board once, and still found it a little too short.",
    "After the rain stopped, the children ran outside to jump in every puddle they could find.",
    "Please put the yellow folder back where you found it.",
    "Nothing in her letter explained why the whole family had moved away so suddenly that autumn.",
    "What a wonderful surprise it was to see you at the station this morning!",
    "The museum is closed on Mondays, but the library across the square stays open until dark.",
    "A thick fog rolled in from the sea, and the fishing boats turned slowly toward the shore.",
    "If the bread sounds hollow when you tap it, take it out of the oven and let it cool.",
    "We should have brought a better map.",
    "My uncle judges a restaurant by its soup, because he thinks nobody can hide a bad one.",
)
# A preset has no recording, so its clips are compared with its own reading of this.
ANCHOR = (
    "Every spring the river rises over the lower fields, and the farmers move their sheep up the "
    "hill. By summer the grass has grown back, thicker and greener than it was before."
)
