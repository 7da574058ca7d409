"""DeepSeek Harness: the patches that connect it, and the reader of its logs."""
