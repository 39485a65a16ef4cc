"""Language models behind one small contract: remote providers and models on this machine."""
