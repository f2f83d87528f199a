"""Mixed load on a server, and the proof that it kept what it acknowledged."""
