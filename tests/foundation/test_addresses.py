import pytest

from beckmann_agent.storage.addresses import public_address


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("https://me:secret@example.org:8443/v1?key=secret#secret", "https://example.org:8443/v1"),
        ("https://me@work:sec@ret@example.org", "https://example.org"),
        ("https://me:sec/ret@example.org/v1", "https://example.org/v1"),
        ("https://me:sec?r#et@example.org/v1?key=secret", "https://example.org/v1"),
        ("https://example.org?key=sec@ret", "https://example.org"),
        ("https://secret@example.org/@owner/skill@2/graph.json", "https://example.org/@owner/skill@2/graph.json"),
        ("http://me:secret@[::1]:11434/v1", "http://[::1]:11434/v1"),
        ("http://me:secret@[::1/v1?secret", "http://[::1/v1"),
        ("notes/what?@home#1", "notes/what?@home#1"),
    ],
)
def test_only_the_place_is_shown(address, shown):
    assert public_address(address) == shown
