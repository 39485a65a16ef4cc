"""Language models behind one small contract: remote providers and models run in this process."""
