"""A real GTK window with a name, a password and a button that reveals it. It writes what it was given to a file."""

import ctypes
from pathlib import Path

POINTER, TEXT = ctypes.c_void_p, ctypes.c_char_p
gtk = ctypes.CDLL("libgtk-3.so.0")


def call(name, *arguments, returns=POINTER):
    function = getattr(gtk, name)
    function.restype = returns
    result = function(*arguments)
    return POINTER(result) if returns is POINTER else result


@ctypes.CFUNCTYPE(None)
def reveal():
    call("gtk_entry_set_visibility", password, 1)
    Path("password.txt").write_bytes(call("gtk_entry_get_text", password, returns=TEXT))


call("g_set_prgname", b"sign-in")
call("gtk_init", None, None)
window, box = call("gtk_window_new", 0), call("gtk_box_new", 1, 8)
name, password, button = call("gtk_entry_new"), call("gtk_entry_new"), call("gtk_button_new_with_label", b"Reveal")
call("gtk_window_set_title", window, b"Sign in")
call("gtk_entry_set_visibility", password, 0)
call("g_signal_connect_data", button, b"clicked", reveal, None, None, 0)
for child in (name, password, button):
    call("gtk_container_add", box, child)
call("gtk_container_add", window, box)
call("gtk_widget_show_all", window)
call("gtk_main")
