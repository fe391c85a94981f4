"""The fields of `Leg` by subject, each group with the types that it uses."""
