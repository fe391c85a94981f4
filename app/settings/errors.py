class SettingsError(Exception):
    """The message names the file and the cause."""
