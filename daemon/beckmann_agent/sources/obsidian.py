"""What search takes from `storage/obsidian.py`."""

from beckmann_agent.storage.obsidian import TEMPLATE_SETTINGS, as_plain_markdown, templates_in

__all__ = ["TEMPLATE_SETTINGS", "as_plain_markdown", "templates_in"]
