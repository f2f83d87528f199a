# The desktop app compares this with its own version before it launches a build.
__version__ = "0.5.0"

APP_NAME = "voicebox-server"
MB = 2**20
# The executable's launcher tells the server here which process its caller knows it by.
LAUNCHER_PID_VARIABLE = "VOICEBOX_LAUNCHER_PID"
# In a GPU build's folder. It marks the build as ours, and names its libraries.
BUILD_FILE = "voicebox-build.json"
NOTICES_FILE = "NOTICES.txt"
