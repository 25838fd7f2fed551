"""From one state of a learner to the next, and to its answers. Nothing here touches a store."""
