"""The model loop, its tools and limits, and handoffs between agents."""
