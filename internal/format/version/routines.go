package version

// UnnamedBoundCursors is the variable of a PL/pgSQL cursor starting as NULL, and not as its own name.
const UnnamedBoundCursors Feature = 16
