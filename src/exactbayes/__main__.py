"""Starts the command, and ends it cleanly whatever happens to its streams."""

import gc
import io
import os
import sys


def main() -> None:
    # A large model is many small objects in no cycles, which the default would scan over and over.
    gc.set_threshold(100_000)
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        from exactbayes.cli.main import commands

        commands(prog_name="exactbayes")
    except KeyboardInterrupt:
        sys.exit("Aborted!")
    except OSError as error:
        # Click deals with a closed pipe. This is any other failure to print, such as a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(f"error: cannot write the output: {error.strerror}")


if __name__ == "__main__":
    main()
