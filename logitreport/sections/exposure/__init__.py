"""The effect of one exposure: in rival models, along its dose, in subgroups, and as risks."""
