class Problem(Exception):
    """Tripod cannot go on; the message names the cause, and the fix where there is one."""
