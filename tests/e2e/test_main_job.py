"""The real window under Xvfb, with a real GNOME keyring and the real embedded model."""

from tests.support._main_job import do_the_main_job


def test_chat_quit_click_the_chat_and_carry_on(x_server, gnome_keyring, chatdesk, tiny_model_file):
    do_the_main_job(chatdesk, x_server, gnome_keyring, tiny_model_file)
