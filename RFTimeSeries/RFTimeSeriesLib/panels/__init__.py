"""The sections of the module's panel. They hold no behaviour that the scene layer could."""
