"""The home page."""

from ljweb.ui import widgets

widgets.heading("Compare", "A picture and its local jet, side by side.")
