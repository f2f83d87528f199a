# Takes the place of the usual hook, which would add a 200 MB dictionary that is never opened.
hiddenimports = ["sudachipy.config", "sudachipy.errors"]
