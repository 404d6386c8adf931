"""Getting to know the user: twelve questions, and what ordinary messages give away."""
