"""Pastes among keys, however the terminal's reads divide them."""

import pytest

from matcha_tui.ui.prompt.driver import InputReader

TYPED = "a\x1b[200~one\rtwo é\x1b[201~\x1b[Ab\x1b[200~x\x1b[201~\r"


def read(*pieces):
    reader = InputReader()
    return [getattr(event, "key", None) or event.text for piece in pieces for event in reader.feed(piece)]


@pytest.mark.parametrize("cut", range(len(TYPED)))
def test_keys_and_pastes_keep_their_order(cut):
    assert read(TYPED[:cut], TYPED[cut:]) == ["a", "one\rtwo é", "up", "b", "x", "enter"]


def test_escape_codes_in_a_paste_press_no_keys():
    assert read("\x1b[200~", *"\x1b[31mred\x1b[0m\0\x1b[201~") == ["\x1b[31mred\x1b[0m"]
