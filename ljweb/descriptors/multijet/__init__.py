"""`multijet`: statistics of the jet at six scales that rotation, mirroring and exposure leave unchanged."""

from ljweb.descriptors.multijet.descriptor import multijet, multijet_layout

__all__ = ["multijet", "multijet_layout"]
