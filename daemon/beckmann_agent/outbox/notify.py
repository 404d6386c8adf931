"""Desktop notifications, where the desktop has a way."""

import html
import shutil
import subprocess

from loguru import logger

_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def notify_desktop(title: str, body: str) -> None:
    if program := shutil.which("notify-send"):
        command = [program, "--app-name=beckmann", "--", title, html.escape(body, quote=False)]
    elif program := shutil.which("osascript"):
        command = [program, *(part for line in _APPLESCRIPT for part in ("-e", line)), title, body]
    else:
        logger.warning("Notifications are on, but notify-send is not installed")
        return
    try:
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2, check=True)
    except (OSError, subprocess.SubprocessError) as error:
        logger.warning("The desktop notification failed: {}", type(error).__name__)
