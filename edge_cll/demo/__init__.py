"""`edge-cll demo`: the demo page with a store's bundle, served to this machine's browser."""
