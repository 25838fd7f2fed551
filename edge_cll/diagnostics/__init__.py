"""What a store holds, what the device can do, and how fast it does it."""
