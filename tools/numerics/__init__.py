"""Checks the machine code of every arithmetic operation against host arithmetic."""
