"""`make mutants`: every small change to the rules must fail a test, or have a stated excuse."""
