"""The published methods, which draw their own splits and so ask for fits of their own."""
