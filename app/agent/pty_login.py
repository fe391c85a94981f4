"""Makes standard input the controlling terminal, and becomes the command. It runs as a script.

Python cannot safely do this between fork and exec in a process that has threads.
"""

import os
import signal
import sys

if __name__ == "__main__":
    os.login_tty(0)
    # An ignored signal stays ignored in the command. Python ignores two, and nohup or `&` the others.
    for number in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[1], sys.argv[1:])
    except OSError as error:
        sys.exit(f"Cannot run {sys.argv[1]}: {error.strerror}.")
