"""Where the user's own tools come from. `gateway.devices` puts them all under the same rules."""
