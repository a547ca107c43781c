// Hooks of the waits for locks.
