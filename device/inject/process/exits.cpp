// Hooks of the ways in which a process ends.
