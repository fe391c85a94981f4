"""Lets the wire say how an agent behaves."""
