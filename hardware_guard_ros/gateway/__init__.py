"""The gateway, between its routes and the rules."""
