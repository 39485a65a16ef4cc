"""Who may come in: keys, and the owner that the first start makes."""
