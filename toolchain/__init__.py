"""How the build gets its tools."""
