"""The demo: the sim, the gateway and a scripted agent."""
