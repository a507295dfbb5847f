"""The public calls, which join the layers."""
