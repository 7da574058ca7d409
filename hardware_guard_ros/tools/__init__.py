"""The one table of tools. Routes, schemas and the reference all derive from it."""
