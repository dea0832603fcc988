"""The demo: three versions of one model, taken through the whole job in a folder of its own."""
