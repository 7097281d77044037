"""The Slicer front of RFTimeSeries."""
