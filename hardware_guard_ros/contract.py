"""Names that the gateway and its clients agree on."""

DEFAULT_URL = "http://127.0.0.1:8750"
ACCESS_HEADER = "Hardware-Guard-Access"
TOKEN_VARIABLE = "HARDWARE_GUARD_TOKEN"
